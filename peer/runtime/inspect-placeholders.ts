/**
 * Builds placeholders: objects that Node's inspector prints as it would print the peer's own.
 * @module
 */
import { inspect, types } from 'node:util';
import type { ObjectDescription } from '../guest/globals/console/description.js';

/** What an entry of a map or a set counts as. That is more than it takes, because adding entries is slow. */
const ENTRY_BYTES = 320;

const TYPED_ARRAYS = new Map(
  [
    Int8Array,
    Uint8Array,
    Uint8ClampedArray,
    Int16Array,
    Uint16Array,
    Int32Array,
    Uint32Array,
    Float32Array,
    Float64Array,
    BigInt64Array,
    BigUint64Array,
  ].map((TypedArray) => [TypedArray.name, TypedArray]),
);

/** Node tells these from other functions by asking V8, so each needs a real one. */
const SPECIAL_FUNCTIONS = new Map<unknown, () => object>([
  ['AsyncFunction', () => async () => {}],
  ['GeneratorFunction', () => function* () {}],
  ['AsyncGeneratorFunction', () => async function* () {}],
]);

function defineHidden<Owner extends object>(owner: Owner, key: PropertyKey, value: unknown): Owner {
  return Object.defineProperty(owner, key, { value, configurable: true, writable: true });
}

/** Prints as `text`, without quotes. */
export function verbatim(text: string): object {
  return { [inspect.custom]: () => text };
}

// Taken now: in a process the peer shares these classes, so they lose their hooks.
const URL_HOOK: unknown = Reflect.get(URL.prototype, inspect.custom);
const PARAMS_HOOK: unknown = Reflect.get(URLSearchParams.prototype, inspect.custom);

export function printableParams(params: URLSearchParams): object {
  return defineHidden(params, inspect.custom, PARAMS_HOOK);
}

export function printableUrl(url: URL): object {
  printableParams(url.searchParams);
  return defineHidden(url, inspect.custom, URL_HOOK);
}

/** The memory that a placeholder of this size takes. An array's holes take none. */
export function bytesNeeded(kind: string, size: number): number {
  if (kind === 'Map' || kind === 'Set') return size * ENTRY_BYTES;
  return kind === 'Array' ? 0 : size * (TYPED_ARRAYS.get(kind)?.BYTES_PER_ELEMENT ?? 1);
}

/** `items` are a set's members, or a map's keys and values, alternating. */
export function fillCollection(collection: object, items: unknown[], size: number): void {
  const isMap = types.isMap(collection);
  const add = (key: unknown, value?: unknown): unknown =>
    isMap ? Map.prototype.set.call(collection, key, value) : Set.prototype.add.call(collection, key);
  const step = isMap ? 2 : 1;
  for (let index = 0; index < items.length; index += step) add(items[index], items[index + 1]);
  for (let count = items.length / step; count < size; count++) add(Symbol());
}

function newArray(length: number): unknown[] {
  // Past its longest dense length, V8 stores only the elements that exist.
  const array: unknown[] = [];
  array.length = 2 ** 32 - 1;
  array.length = length;
  return array;
}

function newFunction({ kind, tag }: ObjectDescription, [name, parent]: unknown[]): object {
  if (kind === 'class') {
    const placeholder = defineHidden(class {}, 'name', name);
    return parent
      ? (Object.setPrototypeOf(placeholder, defineHidden(class {}, 'name', parent)) as object)
      : placeholder;
  }
  const special = SPECIAL_FUNCTIONS.get(tag)?.();
  if (!special) return defineHidden(kind === 'arrow' ? () => {} : function () {}, 'name', name);
  return defineHidden(special, 'name', name);
}

function newBuiltIn({ kind, size = 0 }: ObjectDescription, parts: unknown[]): object {
  switch (kind) {
    case 'Array':
      return newArray(size);
    case 'Map':
      return new Map();
    case 'Set':
      return new Set();
    case 'WeakMap':
      return new WeakMap();
    case 'WeakSet':
      return new WeakSet();
    case 'Date':
      return new Date(Number(parts[0]));
    case 'RegExp':
      return /(?:)/;
    case 'Error':
      return defineHidden(new Error(), 'stack', String(parts[0]));
    case 'boxed':
      return Object(parts[0]) as object;
    case 'ArrayBuffer': {
      const bytes = new Uint8Array(size);
      bytes.set(parts.map((part) => (typeof part === 'number' ? part : 0)));
      return bytes.buffer;
    }
    default: {
      const TypedArray = TYPED_ARRAYS.get(kind);
      return TypedArray ? new TypedArray(size) : {};
    }
  }
}

/** A prototype that carries the names of the peer's class. */
function prototypeFor({ kind, className, tag }: ObjectDescription, parts: unknown[], base: object): object {
  const maker = defineHidden(function () {}, 'name', String(className));
  const prototype = Object.setPrototypeOf(maker.prototype, base) as object;
  const inherited: Record<PropertyKey, unknown> = {
    [Symbol.toStringTag]: tag,
    ...(kind === 'Error' && { name: String(parts[1]) }),
    // The pattern is shown, and never compiled.
    ...(kind === 'RegExp' && { source: String(parts[0]), flags: String(parts[1]) }),
  };
  // With `showHidden`, Node lists what the nearest prototypes hold, up to the first that has a built-in's name.
  const holder = Object.create(base) as object;
  defineHidden(holder, 'constructor', Object);
  for (const key of Reflect.ownKeys(inherited)) defineHidden(holder, key, inherited[key]);
  // Node turns some properties into text, and a long array must not be joined for that.
  if (kind === 'Array') defineHidden(holder, Symbol.toPrimitive, () => '');
  return Object.setPrototypeOf(prototype, holder) as object;
}

const PLAIN_ARRAY = prototypeFor(
  { kind: 'Array', className: 'Array', parts: [], properties: [] },
  [],
  Array.prototype,
);

export function newPlaceholder(description: ObjectDescription, parts: unknown[]): object {
  const { kind, className, tag } = description;
  if (kind === 'class' || kind === 'function' || kind === 'arrow') return newFunction(description, parts);
  const placeholder = newBuiltIn(description, parts);
  if (kind === 'Object' && className === 'Object' && tag === undefined) return placeholder;
  if (kind === 'Array' && className === 'Array' && tag === undefined) {
    return Object.setPrototypeOf(placeholder, PLAIN_ARRAY) as object;
  }
  const base = Object.getPrototypeOf(placeholder) as object;
  const prototype = className === null ? null : prototypeFor(description, parts, base);
  return Object.setPrototypeOf(placeholder, prototype) as object;
}
