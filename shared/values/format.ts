/**
 * How a value is written as text: JSON, with `undefined` as empty text and bytes as `{"$bytes":"<base64>"}`.
 * A user's own key `$bytes`, with any number of dollar signs, travels with one more.
 * This folder also runs inside the sandbox, so it takes its base64 functions as a parameter.
 * @module
 */
import { PeerwardError } from '../errors.js';

export const VALUE_MODES = ['json', 'structured'] as const;

/** How a peer's values cross: as JSON, or as `structuredClone` would copy them. */
export type ValueMode = (typeof VALUE_MODES)[number];

export const BYTES_KEY = '$bytes';

/** Deepest nesting of a value. Code on both sides recurses over values, and must not overflow its stack. */
export const MAX_VALUE_DEPTH = 1000;

const BYTES_KEY_FAMILY = /^\$+bytes$/;

export function resemblesBytesKey(key: string): boolean {
  return key[0] === '$' && BYTES_KEY_FAMILY.test(key);
}

export interface Base64 {
  encode(bytes: Uint8Array): string;
  /** Throws unless `text` is base64. */
  decode(text: string): Uint8Array;
}

export function tooDeep(subject: string): PeerwardError {
  return new PeerwardError('ERR_LIMIT', `${subject} is nested more than ${MAX_VALUE_DEPTH} deep; flatten it`);
}
