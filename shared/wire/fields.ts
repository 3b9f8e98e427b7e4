/**
 * The protocol's scalar types.
 * @module
 */
import { Buffer } from 'node:buffer';
import { isDigest } from '../digest.js';
import type { JsonReader } from './json-reader.js';
import { PROTOCOL_VERSION } from './messages.js';
import { type Field, mustBe } from './schema.js';

export const MAX_U64 = 2n ** 64n - 1n;
export const MAX_LEASE_BYTES = 16_384;
export const MAX_ID_BYTES = 256;
export const MAX_REF_BYTES = 1024;

const PLAIN_NAME = /^[!-~]+$/;
const CONTROL = /\p{Control}/u;
const NOT_BLANK = /[^ \u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]/;
const LABEL = /^[a-z0-9_-]+$/;
const LEASE = /^[A-Za-z0-9+/]+={0,2}$/;

const NUMERAL = '(?:0|[1-9][0-9]*)';
const PRE_PART = `(?:${NUMERAL}|[0-9]*[A-Za-z-][0-9A-Za-z-]*)`;
const BUILD_PART = '[0-9A-Za-z-]+';
const dotted = (part: string): string => `${part}(?:\\.${part})*`;
const SEMVER = new RegExp(
  `^${NUMERAL}\\.${NUMERAL}\\.${NUMERAL}(?:-${dotted(PRE_PART)})?(?:\\+${dotted(BUILD_PART)})?$`,
);

/** Whether `text` takes at most `maxBytes` of UTF-8. A UTF-16 unit takes 1 to 3, which mostly settles it. */
export function fitsIn(text: string, maxBytes: number): boolean {
  if (text.length * 3 <= maxBytes) return true;
  return text.length <= maxBytes && Buffer.byteLength(text) <= maxBytes;
}

function isName(text: string): boolean {
  return PLAIN_NAME.test(text) || (NOT_BLANK.test(text) && !CONTROL.test(text) && text.isWellFormed());
}

export function isId(value: unknown): value is string {
  return typeof value === 'string' && fitsIn(value, MAX_ID_BYTES) && isName(value);
}

/** `token` takes a value from text, and `convert` gives `undefined` for one that breaks the rule. */
function scalar<Value>(
  expected: string,
  token: (reader: JsonReader) => unknown,
  convert: (value: unknown) => Value | undefined,
): Field<Value> {
  function from(value: unknown, name: string): Value {
    const converted = convert(value);
    if (converted === undefined) throw mustBe(name, expected);
    return converted;
  }
  return { from, read: (reader, name) => from(token(reader), name) };
}

function text(maxBytes: number, accepts: (text: string) => boolean, expected: string): Field<string> {
  return scalar(
    expected,
    (reader) => reader.string(maxBytes),
    (value) => (typeof value === 'string' && fitsIn(value, maxBytes) && accepts(value) ? value : undefined),
  );
}

function name(maxBytes: number): Field<string> {
  return text(maxBytes, isName, `text of at most ${maxBytes} bytes, not blank, with no control character`);
}

function integer(min: bigint, max: bigint, expected: string): Field<bigint> {
  return scalar(
    expected,
    (reader) => reader.integer(),
    (value) => {
      const exact = Number.isSafeInteger(value) ? BigInt(value as number) : value;
      return typeof exact === 'bigint' && exact >= min && exact <= max ? exact : undefined;
    },
  );
}

export const u64 = integer(0n, MAX_U64, 'an exact whole number from 0 to 2^64 - 1');
export const positiveU64 = integer(1n, MAX_U64, 'an exact whole number from 1 to 2^64 - 1');
export const schemaVersion = integer(1n, 1n, '1');

export const id = name(MAX_ID_BYTES);
export const ref = name(MAX_REF_BYTES);
export const digest = text(71, isDigest, '"sha256:" and 64 lowercase hex digits');
export const semver = text(128, (value) => SEMVER.test(value), 'a version like 1.0.0, of at most 128 bytes');
export const label = text(64, (value) => LABEL.test(value), '1 to 64 characters of a-z, 0-9, _ and -');

export const protocolVersion = text(
  PROTOCOL_VERSION.length,
  (value) => value === PROTOCOL_VERSION,
  PROTOCOL_VERSION,
);

export const lease = text(
  MAX_LEASE_BYTES,
  (value) => value.length % 4 === 0 && LEASE.test(value),
  `padded base64 of 4 to ${MAX_LEASE_BYTES} characters`,
);

/** An input or output. Its ceiling depends on the profile, and is checked with its digest. */
export const content = text(Infinity, (value) => value.isWellFormed(), 'a string with no lone surrogate');

export const boolean = scalar(
  'true or false',
  (reader) => [true, false].find((value) => reader.take(String(value))),
  (value) => (typeof value === 'boolean' ? value : undefined),
);

export const hostOnly = scalar<never>(
  'absent: only a host may attach one',
  () => undefined,
  () => undefined,
);
