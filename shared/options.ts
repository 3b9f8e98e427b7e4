/**
 * Checks an options object against a table of rules. It fails closed: an unknown field is refused.
 * @module
 */
import { closest, distance } from 'fastest-levenshtein';
import { PeerwardError } from './errors.js';
import { boundReason } from './reason.js';

export interface Rule {
  accepts(value: unknown): boolean;
  /** Completes the sentence "… must be". */
  expected: string;
}

export type Rules<Options> = Record<keyof Options, Rule>;

/** A name in a message is cut to this many bytes, which leaves room for the advice after it. */
const MAX_QUOTED_BYTES = 64;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export const anything: Rule = { accepts: () => true, expected: 'anything' };
export const aRecord: Rule = { accepts: isRecord, expected: 'an object' };
export const aFunction: Rule = { accepts: (value) => typeof value === 'function', expected: 'a function' };
export const aString: Rule = {
  accepts: (value) => typeof value === 'string' && value !== '',
  expected: 'a string that is not empty',
};

export const aBoolean: Rule = { accepts: (value) => typeof value === 'boolean', expected: 'true or false' };

export function isPlace(value: unknown): value is string | URL {
  return value instanceof URL || aString.accepts(value);
}

export const aPlace: Rule = { accepts: isPlace, expected: 'a path or a file URL' };

export function aText(maxLength: number): Rule {
  return {
    accepts: (value) => typeof value === 'string' && value !== '' && value.length <= maxLength,
    expected: `a string of 1 to ${maxLength} characters`,
  };
}

export function aListOf(item: Rule, maxItems: number): Rule {
  return {
    accepts: (value) =>
      Array.isArray(value) &&
      value.length <= maxItems &&
      Array.from(value).every((each) => item.accepts(each)),
    expected: `a list of at most ${maxItems}, each ${item.expected}`,
  };
}

export function anInteger(min: number, max: number): Rule {
  return {
    accepts: (value) => typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max,
    expected: `a whole number from ${min} to ${max}`,
  };
}

export function oneOf(words: readonly string[]): Rule {
  return {
    accepts: (value) => typeof value === 'string' && words.includes(value),
    expected: `one of ${words.join(', ')}`,
  };
}

/** `fields` with those of `over` in their place. A field set to `undefined` counts as left out. */
export function overlay<Fields extends object>(fields: Fields, over: Partial<Fields> = {}): Fields {
  const stated = Object.entries(over).filter(([, value]) => value !== undefined);
  return { ...fields, ...Object.fromEntries(stated) };
}

/** A user's name for something, short and escaped, to stand in a message. */
export function quote(name: string): string {
  return JSON.stringify(boundReason(name, MAX_QUOTED_BYTES));
}

/** Advice for a name that is not among `known`: the nearest one if it is near, or else all of them. */
export function suggest(name: string, known: readonly string[]): string {
  if (known.length === 0) return 'there are none';
  const typed = name.slice(0, MAX_QUOTED_BYTES).toLowerCase();
  const candidates = known.map((candidate) => candidate.toLowerCase());
  const nearest = closest(typed, candidates);
  const isNear = distance(typed, nearest) <= Math.max(2, typed.length / 2);
  if (!isNear) return `use one of ${known.join(', ')}`;
  return `did you mean ${quote(known[candidates.indexOf(nearest)] ?? nearest)}?`;
}

/**
 * Throws `ERR_OPTIONS` unless every field of `options` is known and meets its rule. A field set to
 * `undefined` counts as left out. `subject` names the call in messages, such as `host.load`.
 */
export function checkOptions<Options extends object>(
  options: Options,
  rules: Rules<Options>,
  subject: string,
): void {
  if (!isRecord(options)) throw new PeerwardError('ERR_OPTIONS', `${subject}: the options must be an object`);
  for (const field of Object.keys(options)) {
    if (!Object.hasOwn(rules, field)) {
      const advice = suggest(field, Object.keys(rules));
      throw new PeerwardError('ERR_OPTIONS', `${subject}: unknown option ${quote(field)}; ${advice}`);
    }
    const rule = rules[field as keyof Options];
    if (options[field] !== undefined && !rule.accepts(options[field])) {
      throw new PeerwardError('ERR_OPTIONS', `${subject}: ${field} must be ${rule.expected}`);
    }
  }
}
