/**
 * `Object.freeze` marks a prototype's indexes as read-only, even if it has none. V8 then makes each store into
 * an array or a typed array that inherits from it search the chain, which is up to 25 times slower on Node 20.
 * Fixing each property and forbidding new ones is the same to the language, and leaves no such mark.
 *
 * `ses` keeps the `Object.freeze` that it finds as it loads, so this module must load first.
 * @module
 */

const nativeFreeze = Object.freeze;
const typedArrayPrototype = Object.getPrototypeOf(Uint8Array.prototype) as object;

function isInheritedByArrays(value: unknown): value is object {
  if (value === Object.prototype || value === Array.prototype || value === typedArrayPrototype) return true;
  if (typeof value !== 'object' || value === null) return false;
  return Object.getPrototypeOf(value) === typedArrayPrototype;
}

function quickFreeze(value: unknown): unknown {
  if (!isInheritedByArrays(value)) return nativeFreeze(value);
  for (const key of Reflect.ownKeys(value)) {
    const isData = Object.hasOwn(Object.getOwnPropertyDescriptor(value, key) as object, 'value');
    Object.defineProperty(value, key, { configurable: false, ...(isData && { writable: false }) });
  }
  return Object.preventExtensions(value);
}

Object.freeze = quickFreeze as typeof Object.freeze;

/** To be called once `ses` has loaded. */
export function restoreFreeze(): void {
  Object.freeze = nativeFreeze;
}
