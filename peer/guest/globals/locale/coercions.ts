/**
 * The language's coercions, with the messages that V8 gives when they fail.
 * @module
 */
import { writePrimitive, type Primitive, type Written } from './primitives.js';

const { apply } = Reflect;

export function isObject(value: unknown): value is Record<PropertyKey, unknown> {
  return typeof value === 'object' ? value !== null : typeof value === 'function';
}

function toPrimitive(value: Record<PropertyKey, unknown>, hint: 'number' | 'string'): Primitive {
  const exotic = value[Symbol.toPrimitive] as ((hint: string) => unknown) | null | undefined;
  if (exotic !== undefined && exotic !== null) {
    const result: unknown = apply(exotic, value, [hint]);
    if (!isObject(result)) return result as Primitive;
  } else {
    for (const name of hint === 'number' ? ['valueOf', 'toString'] : ['toString', 'valueOf']) {
      const method = value[name];
      const result: unknown = typeof method === 'function' ? apply(method, value, []) : value;
      if (!isObject(result)) return result as Primitive;
    }
  }
  throw new TypeError('Cannot convert object to primitive value');
}

export function toText(value: unknown): string {
  if (typeof value === 'string') return value;
  const primitive = isObject(value) ? toPrimitive(value, 'string') : (value as Primitive);
  if (typeof primitive === 'symbol') throw new TypeError('Cannot convert a Symbol value to a string');
  return `${primitive}`;
}

/** For a value that Node will read as a number. An object never stands for a missing argument. */
export function writeNumeric(value: unknown): Written {
  if (!isObject(value)) return writePrimitive(value as Primitive);
  const primitive = toPrimitive(value, 'number');
  return writePrimitive(primitive === undefined ? NaN : primitive);
}

/** For a value that Node will read as a string. */
export function writeText(value: unknown): Written {
  return writePrimitive(isObject(value) ? toText(value) : (value as Primitive));
}
