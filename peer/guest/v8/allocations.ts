/**
 * Wraps every built-in that allocates a buffer, as this module loads.
 *
 * When V8's heap is full the process dies, but when a buffer cannot be had V8 throws an error that a peer could
 * catch. The wrappers make that fatal too, so that running out of memory is always `ERR_MEMORY`. Where the operating
 * system sets no limit, they also report each buffer to `peer/process/memory-count.ts`. A peer can change any
 * built-in, so they use only what was taken before it ran.
 * @module
 */
import { natives } from './natives.js';

type Constructor = new (first?: unknown, second?: unknown, third?: unknown) => object;
type Method = (this: unknown, ...inputs: unknown[]) => unknown;

const BUFFER_CLASS = /^((Shared)?ArrayBuffer|(Big)?(Int|Uint|Float)\d+(Clamped)?Array)$/;

/** The methods that can allocate without calling a wrapped constructor. */
const TYPED_ARRAY_METHODS = ['slice', 'map', 'filter', 'toReversed', 'toSorted', 'with'];

/** The smallest page of memory on any platform. */
const PAGE_BYTES = 4096;

const { apply, construct, defineProperty, getOwnPropertyDescriptor, getPrototypeOf, ownKeys } = Reflect;
const isView = Reflect.get(ArrayBuffer, 'isView');
const { isArray } = Array;
const { hasOwn } = Object;
const NativeUint8Array = Uint8Array;
const TYPED_ARRAY_PROTOTYPE = getPrototypeOf(Uint8Array.prototype) as object;
const isCounting = natives.countsMemory();

function getterOf<Value>(prototype: object, name: string): (owner: unknown) => Value {
  const get = getOwnPropertyDescriptor(prototype, name)?.get as () => Value;
  return (owner) => apply(get, owner, []);
}

/** A built-in getter as a function. A peer's subclass could report anything in its place. */
export function typedArrayGetter<Value>(name: string): (array: unknown) => Value {
  return getterOf(TYPED_ARRAY_PROTOTYPE, name);
}

const elementsOf = typedArrayGetter<number>('length');
const arrayBytesOf = typedArrayGetter<number>('byteLength');
const bufferBytesOf = getterOf<number>(ArrayBuffer.prototype, 'byteLength');
const sharedBytesOf = getterOf<number>(SharedArrayBuffer.prototype, 'byteLength');

type Measure = (owner: unknown) => number;

/** Gives nothing for a value of another kind. */
function tryToMeasure(measure: Measure, value: unknown): number | undefined {
  try {
    return measure(value);
  } catch {
    return undefined;
  }
}

function ownValue(owner: unknown, name: string): unknown {
  if (owner === null || (typeof owner !== 'object' && typeof owner !== 'function')) return undefined;
  const descriptor = getOwnPropertyDescriptor(owner, name);
  return descriptor && hasOwn(descriptor, 'value') ? descriptor.value : undefined;
}

function dieIfRefused(thrown: unknown): unknown {
  const message = ownValue(thrown, 'message');
  if (typeof message === 'string') natives.checkRefusal(message);
  return thrown;
}

/** A typed array shares a buffer that it is given, and copies any other object. Says whether it will allocate. */
function checkSource(source: object, elementBytes: number): boolean {
  const length = isView(source) ? tryToMeasure(elementsOf, source) : ownValue(source, 'length');
  if (typeof length === 'number') natives.checkRoomFor(length * elementBytes);
  // The test below is slow for anything but a buffer, since it throws.
  if (isView(source) || isArray(source)) return true;
  return (tryToMeasure(bufferBytesOf, source) ?? tryToMeasure(sharedBytesOf, source)) === undefined;
}

function nameLike<Copy extends object>(copy: Copy, { name, length }: Method | Constructor): Copy {
  defineProperty(copy, 'name', { value: name });
  defineProperty(copy, 'length', { value: length });
  return copy;
}

/** `run` stands in for the method, if this version of V8 has it. */
function wrapMethod(
  owner: object,
  name: string,
  run: (native: Method, self: unknown, inputs: unknown[]) => unknown,
): void {
  const native = ownValue(owner, name) as Method | undefined;
  if (!native) return;
  const wrapped: Record<string, Method> = {
    [name](...inputs) {
      try {
        return run(native, this, inputs);
      } catch (thrown) {
        throw dieIfRefused(thrown);
      }
    },
  };
  defineProperty(owner, name, { value: nameLike(wrapped[name] as Method, native) });
}

function countResult(owner: object, name: string, measure: Measure): void {
  wrapMethod(owner, name, (native, self, inputs) => {
    const result = apply(native, self, inputs);
    if (isCounting) natives.countBytes(measure(result));
    return result;
  });
}

function countTransfer(name: string): void {
  wrapMethod(ArrayBuffer.prototype, name, (native, self, inputs) => {
    const newLength = inputs[0];
    if (isCounting && typeof newLength === 'number') natives.checkRoomFor(newLength - bufferBytesOf(self));
    const result = apply(native, self, inputs);
    if (isCounting) natives.countBytes(bufferBytesOf(result));
    return result;
  });
}

/**
 * V8 counts neither a shared buffer nor, before Node 24, what a buffer grows by. Writing to each new page, which holds
 * only zeros, makes it part of the resident size at once.
 */
function countPages(buffer: unknown, start: number, end: number): void {
  const bytes = new NativeUint8Array(buffer as ArrayBuffer);
  for (let offset = start; offset < end; offset += PAGE_BYTES) {
    bytes[offset] = 0;
    natives.countBytes(PAGE_BYTES);
  }
}

function countGrowth(owner: object, name: string, measure: Measure): void {
  wrapMethod(owner, name, (native, self, inputs) => {
    const oldLength = isCounting ? measure(self) : 0;
    apply(native, self, inputs);
    if (isCounting) countPages(self, oldLength, measure(self));
  });
}

/** A plain function, since a Proxy would slow every allocation. */
function wrapClass(Native: Constructor, measure: Measure): Constructor {
  const elementBytes = ownValue(Native, 'BYTES_PER_ELEMENT') as number | undefined;

  function Wrapped(first: unknown, second: unknown, third: unknown): object {
    if (!new.target) return apply(Native, undefined, []) as never;
    let isCounted = isCounting;
    if (isCounting && elementBytes && typeof first === 'object' && first !== null) {
      isCounted = checkSource(first, elementBytes);
    }
    try {
      const made =
        new.target === Wrapped
          ? new Native(first, second, third)
          : (construct(Native, [first, second, third], new.target) as object);
      if (isCounted && measure === sharedBytesOf) countPages(made, 0, measure(made));
      else if (isCounted) natives.countBytes(measure(made));
      return made;
    } catch (thrown) {
      throw dieIfRefused(thrown);
    }
  }
  return standIn(Wrapped, Native) as unknown as Constructor;
}

/** Gives `Copy` the name, statics and prototype of `Native`, and makes it that prototype's `constructor`. */
export function standIn<Copy extends object>(Copy: Copy, Native: object): Copy {
  for (const key of ownKeys(Native)) {
    defineProperty(Copy, key, getOwnPropertyDescriptor(Native, key) as PropertyDescriptor);
  }
  Reflect.setPrototypeOf(Copy, getPrototypeOf(Native));
  defineProperty(ownValue(Native, 'prototype') as object, 'constructor', { value: Copy });
  return Copy;
}

for (const name of TYPED_ARRAY_METHODS) countResult(TYPED_ARRAY_PROTOTYPE, name, arrayBytesOf);
countResult(Uint8Array, 'fromBase64', arrayBytesOf);
countResult(Uint8Array, 'fromHex', arrayBytesOf);
countResult(ArrayBuffer.prototype, 'slice', bufferBytesOf);
countResult(SharedArrayBuffer.prototype, 'slice', sharedBytesOf);
countGrowth(ArrayBuffer.prototype, 'resize', bufferBytesOf);
countGrowth(SharedArrayBuffer.prototype, 'grow', sharedBytesOf);
countTransfer('transfer');
countTransfer('transferToFixedLength');

const globals = globalThis as unknown as Record<string, Constructor>;
const MEASURES: Partial<Record<string, Measure>> = {
  ArrayBuffer: bufferBytesOf,
  SharedArrayBuffer: sharedBytesOf,
};
for (const name of Object.getOwnPropertyNames(globals)) {
  if (BUFFER_CLASS.test(name))
    globals[name] = wrapClass(globals[name] as Constructor, MEASURES[name] ?? arrayBytesOf);
}
