/**
 * `util.format` for a peer. Conversions that may run the peer's code happen here; objects are laid out
 * by the worker.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';
import type { InspectOptions } from './description.js';
import { createInspect, type Inspect } from './inspect.js';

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

function json(value: unknown): string {
  try {
    return String(JSON.stringify(value));
  } catch (error) {
    if (error instanceof TypeError && error.message.includes('circular')) return '[Circular]';
    throw error;
  }
}

function formatWith(inspect: Inspect, options: Partial<InspectOptions>, values: unknown[]): string {
  function numberText(value: number | bigint): string {
    if (options.numericSeparator) return inspect(value, { numericSeparator: true });
    if (typeof value === 'bigint') return `${value}n`;
    return Object.is(value, -0) ? '-0' : String(value);
  }

  function numeric(value: unknown, convert: (text: string) => number): string {
    return typeof value === 'symbol' ? 'NaN' : numberText(convert(value as string));
  }

  function text(value: unknown): string {
    if (typeof value === 'number' || typeof value === 'bigint') return numberText(value);
    const isInspected = typeof value === 'object' && value !== null && !hasOwnWording(value);
    return isInspected ? inspect(value, { ...options, depth: 0, colors: false, compact: 3 }) : String(value);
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
        return inspect(value, { ...options, depth: DETAILED_DEPTH, showHidden: true });
      case '%O':
        return inspect(value, options);
      default:
        return '';
    }
  }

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
  for (const value of values.slice(next))
    pieces.push(typeof value === 'string' ? value : inspect(value, options));
  return pieces.join(' ');
}

export const install: Install = ({ callWorker }) => {
  const inspect = createInspect((...inputs) => callWorker('format.inspect', ...inputs) as string);
  return {
    inspect,
    format: (values: unknown[]) => formatWith(inspect, {}, values),
    formatWithOptions: (options: Partial<InspectOptions>, values: unknown[]) =>
      formatWith(inspect, options, values),
  };
};
