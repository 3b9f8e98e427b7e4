/**
 * `util.format` for QuickJS. Conversions that may run the peer's code happen here; objects are laid out
 * by the worker.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';
import type { Format } from './console.js';
import { Describer } from './describe.js';
import { MAX_DESCRIPTION_LENGTH, UNREADABLE, type Inspect } from './description.js';

const DEFAULT_DEPTH = 2;
const DETAILED_DEPTH = 4;
const SPECIFIER = /%[sdifjoOc%]/g;

/** `%s` inspects an object that has its `toString` from one of these, and calls any other. */
const BUILT_INS = [Object, Array, Error, Date, RegExp, Number, String, Boolean, BigInt, Symbol];

function hasOwnWording(value: object): boolean {
  if (Symbol.toPrimitive in value && !(value instanceof Date || value instanceof Symbol)) return true;
  const { toString } = value as { toString: unknown };
  if (typeof toString !== 'function') return false;
  return ArrayBuffer.isView(value) || BUILT_INS.every(({ prototype }) => prototype.toString !== toString);
}

function numberText(value: number | bigint): string {
  if (typeof value === 'bigint') return `${value}n`;
  return Object.is(value, -0) ? '-0' : String(value);
}

function numeric(value: unknown, convert: (text: string) => number): string {
  return typeof value === 'symbol' ? 'NaN' : numberText(convert(value as string));
}

function json(value: unknown): string {
  try {
    return String(JSON.stringify(value));
  } catch (error) {
    if (error instanceof TypeError && error.message.includes('circular')) return '[Circular]';
    throw error;
  }
}

export function createFormat(layOut: Inspect): Format {
  function inspect(value: unknown, depth = DEFAULT_DEPTH, showsHidden = false): string {
    const describer = new Describer(depth, showsHidden, (inner) => inspect(inner));
    const description = JSON.stringify(describer.describe(value));
    return description.length > MAX_DESCRIPTION_LENGTH ? UNREADABLE : layOut(description, depth, showsHidden);
  }

  function text(value: unknown): string {
    if (typeof value === 'number' || typeof value === 'bigint') return numberText(value);
    const isInspected = typeof value === 'object' && value !== null && !hasOwnWording(value);
    return isInspected ? inspect(value, 0) : String(value);
  }

  function convert(specifier: string, value: unknown): string {
    switch (specifier) {
      case '%s':
        return text(value);
      case '%d':
        return typeof value === 'bigint' ? numberText(value) : numeric(value, Number);
      case '%i':
        return typeof value === 'bigint' ? numberText(value) : numeric(value, parseInt);
      case '%f':
        return numeric(value, parseFloat);
      case '%j':
        return json(value);
      case '%o':
        return inspect(value, DETAILED_DEPTH, true);
      case '%O':
        return inspect(value);
      default:
        return '';
    }
  }

  return (values) => {
    const [template] = values;
    const pieces: string[] = [];
    let next = 0;
    if (typeof template === 'string' && values.length > 1) {
      next = 1;
      const filled = template.replace(SPECIFIER, (specifier) => {
        if (specifier === '%%') return '%';
        return next < values.length ? convert(specifier, values[next++]) : specifier;
      });
      pieces.push(filled);
    }
    for (const value of values.slice(next)) pieces.push(typeof value === 'string' ? value : inspect(value));
    return pieces.join(' ');
  };
}

export const install: Install = ({ callWorker }) => ({
  format: createFormat((...inputs) => callWorker('format.inspect', ...inputs) as string),
});
