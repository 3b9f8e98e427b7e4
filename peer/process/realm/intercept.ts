/**
 * Wraps built-ins, to see what they throw and to count the memory that they return.
 * @module
 */
import { types } from 'node:util';
import { checkRoomFor, countResult, isCounting, lengthOf } from './memory-count.js';

/** Returns what to throw instead. */
type OnThrow = (thrown: unknown) => unknown;

export type Constructor = new (first?: unknown, second?: unknown, third?: unknown) => object;

export type Method = (this: unknown, ...inputs: never[]) => unknown;

export function nameLike<Copy extends object>(copy: Copy, { name, length }: Method | Constructor): Copy {
  return Object.defineProperties(copy, { name: { value: name }, length: { value: length } });
}

export function interceptFunction(native: Method, onThrow: OnThrow): Method {
  function intercepted(this: unknown, ...inputs: never[]): unknown {
    try {
      return countResult(native.apply(this, inputs));
    } catch (thrown) {
      throw onThrow(thrown);
    }
  }
  return nameLike(intercepted, native);
}

/** Replaces the methods and accessors of `owner` that have one of these `names`. */
export function interceptMembers(owner: object, names: PropertyKey[], onThrow: OnThrow): void {
  for (const name of names) {
    const descriptor = Object.getOwnPropertyDescriptor(owner, name) as Record<string, unknown> | undefined;
    if (!descriptor || name === 'constructor') continue;
    for (const [part, member] of Object.entries(descriptor)) {
      if (typeof member === 'function') descriptor[part] = interceptFunction(member as Method, onThrow);
    }
    Object.defineProperty(owner, name, descriptor);
  }
}

/**
 * A constructor with the prototype of `Native` and those of its `statics` that exist. It takes its place as
 * that prototype's `constructor`. A plain function, since a Proxy would slow every allocation.
 */
export function interceptClass(Native: Constructor, statics: PropertyKey[], onThrow: OnThrow): Constructor {
  const elementBytes = (Reflect.get(Native, 'BYTES_PER_ELEMENT') as number | undefined) ?? 0;

  function Intercepted(first: unknown, second: unknown, third: unknown): object {
    if (!new.target) throw new TypeError(`Constructor ${Native.name} requires 'new'`);
    let isView = false;
    if (isCounting() && elementBytes > 0 && typeof first === 'object' && first !== null) {
      // A typed array shares a buffer that it is given, and copies any other object.
      isView = types.isArrayBuffer(first);
      if (!isView) checkRoomFor(lengthOf(first) * elementBytes);
    }
    try {
      const made =
        new.target === Intercepted
          ? new Native(first, second, third)
          : (Reflect.construct(Native, [first, second, third], new.target) as object);
      return isView ? made : countResult(made);
    } catch (thrown) {
      throw onThrow(thrown);
    }
  }
  for (const name of ['prototype', ...statics]) {
    const descriptor = Object.getOwnPropertyDescriptor(Native, name);
    if (descriptor) Object.defineProperty(Intercepted, name, descriptor);
  }
  interceptMembers(Intercepted, statics, onThrow);
  Object.setPrototypeOf(Intercepted, Object.getPrototypeOf(Native) as object);
  Object.defineProperty(Native.prototype, 'constructor', { value: Intercepted });
  return nameLike(Intercepted, Native) as unknown as Constructor;
}
