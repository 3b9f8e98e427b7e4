/**
 * Gives objects their members, with the attributes that built-ins have.
 * @module
 */
import { isObject } from '../locale/coercions.js';

const { defineProperty } = Object;

/** A function with its `this` first. No method of `Intl` takes more than two arguments. */
export type Body = (self: unknown, first: unknown, second: unknown) => unknown;

export function defineValue(owner: object, key: PropertyKey, value: unknown): void {
  defineProperty(owner, key, { value, writable: true, configurable: true });
}

export function defineTag(owner: object, tag: string): void {
  defineProperty(owner, Symbol.toStringTag, { value: tag, configurable: true });
}

export function named<Named extends object>(callable: Named, name: string, length: number): Named {
  defineProperty(callable, 'name', { value: name });
  return defineProperty(callable, 'length', { value: length });
}

/** Unlike a plain function, a method cannot be called with `new`. */
export function createMethod(name: string, length: number, body: Body): () => unknown {
  const holder = {
    method(this: unknown, first?: unknown, second?: unknown): unknown {
      return body(this, first, second);
    },
  };
  return named(Reflect.get(holder, 'method'), name, length);
}

export function defineMethod(owner: object, name: string, length: number, body: Body): void {
  defineValue(owner, name, createMethod(name, length, body));
}

export function defineGetter(owner: object, name: string, body: Body): void {
  defineProperty(owner, name, { get: createMethod(`get ${name}`, 0, body), configurable: true });
}

/** As V8 shows a value in a message. */
export function shown(value: unknown): string {
  if (!isObject(value)) return String(value);
  return `#<${(value.constructor as { name?: string } | undefined)?.name ?? 'Object'}>`;
}

export function wrongReceiver(method: string, self: unknown): TypeError {
  return new TypeError(`Method ${method} called on incompatible receiver ${shown(self)}`);
}
