/**
 * A deep copy of an input, for `ensures` to see after `run` has had the original. `structuredClone` would
 * refuse some of what a schema can make, and costs a sandbox far more.
 * @module
 */

type Copies = Map<object, unknown>;

const descriptorsOf: (owner: object) => PropertyDescriptorMap = Object.getOwnPropertyDescriptors;

function copyView(view: ArrayBufferView): unknown {
  if (!(view instanceof DataView)) return Uint8Array.prototype.slice.call(view);
  return new DataView(view.buffer.slice(0), view.byteOffset, view.byteLength);
}

function copyMembers(source: object, copy: object, copies: Copies): object {
  copies.set(source, copy);
  const members = copy as Record<string, unknown>;
  for (const key of Object.keys(copy)) {
    const member = members[key];
    if (typeof member === 'object') members[key] = copyOf(member, copies);
  }
  return copy;
}

function copyItems(source: unknown[], copies: Copies): unknown[] {
  const copy = source.slice();
  // A structured array may have named properties too.
  if (Object.values(source).length !== source.length) {
    return copyMembers(source, Object.defineProperties(copy, descriptorsOf(source)), copies) as unknown[];
  }
  copies.set(source, copy);
  for (let index = 0; index < copy.length; index++) {
    if (typeof copy[index] === 'object') copy[index] = copyOf(copy[index], copies);
  }
  return copy;
}

/** An instance of any other class may have private state, so it stays the same object. */
export function copyOf(value: unknown, copies: Copies = new Map()): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  if (Array.isArray(value)) return copyItems(value, copies);
  const prototype: unknown = Object.getPrototypeOf(value);
  if (prototype === Object.prototype) return copyMembers(value, { ...value }, copies);
  if (prototype === null) return copyMembers(value, { __proto__: null, ...value }, copies);
  if (ArrayBuffer.isView(value)) return copyView(value);
  if (value instanceof ArrayBuffer) return value.slice(0);
  if (value instanceof Date) return new Date(value);
  if (value instanceof Set) {
    const copy = new Set<unknown>();
    copies.set(value, copy);
    for (const member of value) copy.add(copyOf(member, copies));
    return copy;
  }
  if (value instanceof Map) {
    const copy = new Map<unknown, unknown>();
    copies.set(value, copy);
    for (const [key, member] of value) copy.set(copyOf(key, copies), copyOf(member, copies));
    return copy;
  }
  return value;
}
