/**
 * Reads from a peer's object what Node's inspector would read from it.
 * @module
 */
import { isTypedArray, unbox } from '../../built-ins.js';

/** Listing a longer array's keys would cost more memory than the array, so its named properties are left out. */
const MAX_LISTED_LENGTH = 10_000;

const INDEX = /^(0|[1-9]\d*)$/;

interface Contents {
  kind: string;
  size?: number;
  /** Printed whole. An object has either these or `items`. */
  texts?: string[];
  items?: unknown[];
}

export function classNameOf(value: object): string | null {
  for (let owner: unknown = value; owner !== null; owner = Object.getPrototypeOf(owner)) {
    const maker: unknown = Object.getOwnPropertyDescriptor(owner, 'constructor')?.value;
    if (typeof maker !== 'function' || !maker.name) continue;
    if (Object.prototype.isPrototypeOf.call(maker.prototype ?? {}, value)) return String(maker.name);
  }
  return null;
}

export function keysOf(value: object, maxItems: number): (string | symbol)[] {
  if (!Array.isArray(value) && !isTypedArray(value)) return Reflect.ownKeys(value);
  if (value.length > Math.max(MAX_LISTED_LENGTH, maxItems)) {
    // One more than is shown, because Node looks at that one to align its columns.
    const firstIndexes = Array.from({ length: maxItems + 1 }, (_, index) => String(index));
    if (firstIndexes.every((index) => index in value)) return firstIndexes;
  }
  return Reflect.ownKeys(value).filter(
    (key, position) => position <= maxItems || typeof key === 'symbol' || !INDEX.test(key),
  );
}

function stackOf(error: Error): string {
  const { stack } = error;
  return typeof stack === 'string' && stack !== '' ? stack : Error.prototype.toString.call(error);
}

/** Reading a function's source is slow in a thread, so a class is known by its fixed `prototype`, which built-ins have too. */
function functionContents(value: object & { name: unknown }): Contents {
  const name = typeof value.name === 'string' ? value.name : '';
  const isBuiltIn = Reflect.get(globalThis, name) === value;
  if (isBuiltIn || Object.getOwnPropertyDescriptor(value, 'prototype')?.writable !== false) {
    return { kind: Object.hasOwn(value, 'prototype') ? 'function' : 'arrow', texts: [name] };
  }
  const parent = Object.getPrototypeOf(value) as { name?: string } | null;
  return { kind: 'class', texts: [name, String(parent?.name ?? '')] };
}

function first<Item>(items: Iterable<Item>, count: number): Item[] {
  const taken: Item[] = [];
  for (const item of items) {
    if (taken.length === count) break;
    taken.push(item);
  }
  return taken;
}

export function contentsOf(value: object, maxItems: number): Contents {
  if (Array.isArray(value)) return { kind: 'Array', size: value.length };
  if (typeof value === 'function') return functionContents(value);
  if (isTypedArray(value)) return { kind: value[Symbol.toStringTag], size: value.length };
  if (value instanceof Error) return { kind: 'Error', texts: [stackOf(value), String(value.name)] };
  if (value instanceof Map) return { kind: 'Map', size: value.size, items: first(value, maxItems).flat() };
  if (value instanceof Set) return { kind: 'Set', size: value.size, items: first(value, maxItems) };
  if (value instanceof Date) return { kind: 'Date', items: [value.getTime()] };
  if (value instanceof RegExp) return { kind: 'RegExp', texts: [value.source, value.flags] };
  if (value instanceof WeakMap) return { kind: 'WeakMap' };
  if (value instanceof WeakSet) return { kind: 'WeakSet' };
  if (value instanceof ArrayBuffer) {
    return { kind: 'ArrayBuffer', size: value.byteLength, items: first(new Uint8Array(value), maxItems) };
  }
  const primitive = unbox(value);
  return primitive === undefined ? { kind: 'Object' } : { kind: 'boxed', items: [primitive] };
}
