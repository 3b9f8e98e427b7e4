/**
 * Checks what users pass to the wire's functions. A mistake here is `ERR_OPTIONS`, not a refused message.
 * @module
 */
import { types } from 'node:util';
import { PeerwardError } from '../errors.js';
import { isRecord, type Rule } from '../options.js';
import { KEY_BYTES } from './cipher.js';
import { MAX_U64 } from './fields.js';
import { type Profile, profiles } from './profiles.js';

const CEILINGS = ['input', 'output', 'request', 'response'] as const;

function findProfile(value: unknown): Profile | undefined {
  if (!isRecord(value) || Object.keys(value).length !== CEILINGS.length) return undefined;
  return Object.values(profiles).find((known) => CEILINGS.every((name) => value[name] === known[name]));
}

export const aProfile: Rule = {
  accepts: (value) => findProfile(value) !== undefined,
  expected: `a member of profiles: ${Object.keys(profiles).join(', ')}`,
};

/** The protocol's own frozen copy of a checked `profile` option. */
export function chosenProfile(option: Profile | undefined): Profile {
  return findProfile(option) ?? profiles.ordinary;
}

export const aClock: Rule = {
  accepts(value) {
    if (typeof value === 'bigint') return value >= 0n && value <= MAX_U64;
    return typeof value === 'number' && Number.isSafeInteger(value) && value >= 0;
  },
  expected: 'a whole number of Unix milliseconds, as a number or a bigint',
};

export const aKey: Rule = {
  accepts: (value) => types.isUint8Array(value) && value.length === KEY_BYTES,
  expected: `a Uint8Array of ${KEY_BYTES} bytes`,
};

export const bytes: Rule = { accepts: types.isUint8Array, expected: 'a Uint8Array' };

/** Checks an argument, or an option that may not be left out. */
export function checkRequired(value: unknown, rule: Rule, name: string, subject: string): void {
  if (rule.accepts(value)) return;
  throw new PeerwardError('ERR_OPTIONS', `${subject}: ${name} must be ${rule.expected}`);
}
