/**
 * Replaces a built-in method with one that looks the same.
 * @module
 */

const { defineProperty, get } = Reflect;

export function replaceMethod(owner: object, name: string, method: (...inputs: never[]) => unknown): void {
  const { length } = get(owner, name) as () => unknown;
  defineProperty(method, 'name', { value: name });
  defineProperty(method, 'length', { value: length });
  defineProperty(owner, name, { value: method });
}
