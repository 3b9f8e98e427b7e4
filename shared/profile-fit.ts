/**
 * Refuses a value that is too large, and names the setting that would hold it.
 * @module
 */
import { Buffer } from 'node:buffer';
import { PeerwardError } from './errors.js';
import { BYTES_PER_MB, MAX_VALUE_MB } from './limits.js';
import type { ProfileName } from './receipt.js';
import { fitsIn } from './wire/fields.js';
import { profiles } from './wire/profiles.js';

/** Towards the peer, or from it. */
export type Side = 'input' | 'output';

/** What bounds the values of one call. With `valueMb`, the profile is one that holds any value of that size. */
export interface ValueBound {
  profile: ProfileName;
  valueMb?: number | undefined;
}

/** More than the fields around a value ever take in a message that peerward writes. */
const ENVELOPE_BYTES = 2048;

const MESSAGE_OF = { input: 'request', output: 'response' } as const;

/** In the order in which they hold more both ways. */
const BY_SIZE: ProfileName[] = ['ordinary', 'org_policy_verifier', 'artifact_author', 'artifact_reader'];

function bytesOf(valueMb: number): number {
  return Math.floor(valueMb * BYTES_PER_MB);
}

function holds(profile: ProfileName, side: Side, bytes: number, escapes: number): boolean {
  const ceilings = profiles[profile];
  return bytes <= ceilings[side] && bytes + escapes + ENVELOPE_BYTES <= ceilings[MESSAGE_OF[side]];
}

/** The smallest profile that holds a value of this size both ways, even if every character of it must be escaped. */
export function profileFor(valueMb: number): ProfileName {
  const bytes = bytesOf(valueMb);
  const fits = (name: ProfileName): boolean =>
    holds(name, 'input', bytes, bytes) && holds(name, 'output', bytes, bytes);
  return BY_SIZE.find(fits) as ProfileName;
}

export function maxValueBytes({ profile, valueMb }: ValueBound, side: Side): number {
  return valueMb === undefined ? profiles[profile][side] : bytesOf(valueMb);
}

/** JSON text holds no control character, so in a message only its quotes and backslashes grow. */
function countEscapes(text: string): number {
  let count = 0;
  for (let index = 0; index < text.length; index++) {
    if (text[index] === '"' || text[index] === '\\') count++;
  }
  return count;
}

function adviceFor(text: string, bytes: number, side: Side, { profile, valueMb }: ValueBound): string {
  const neededMb = Math.ceil(bytes / BYTES_PER_MB);
  const inPlace = valueMb === undefined && profile !== 'ordinary' ? ', in place of the profile' : '';
  if (neededMb <= MAX_VALUE_MB) return `set limits.valueMb to ${neededMb}${inPlace}`;
  const fitsLargest = holds('artifact_reader', side, bytes, countEscapes(text));
  const advice = `limits.valueMb is at most ${MAX_VALUE_MB}, so split or stream it`;
  return fitsLargest ? `${advice}, or use the profile artifact_reader` : advice;
}

export function tooLarge(subject: string, text: string, side: Side, bound: ValueBound): PeerwardError {
  const { profile, valueMb } = bound;
  const bytes = Buffer.byteLength(text);
  let problem = `is larger than the limit of ${valueMb} MiB`;
  if (valueMb === undefined) {
    const room = profile === 'ordinary' ? 'the default of 1 MiB' : `a message of the profile ${profile}`;
    const isEscaped = bytes <= profiles[profile][side];
    problem = `does not fit ${room}${isEscaped ? ', in which each quote counts twice' : ''}`;
  }
  const advice = adviceFor(text, bytes, side, bound);
  return new PeerwardError('ERR_LIMIT', `${subject} (${bytes} bytes of JSON) ${problem}; ${advice}`);
}

/** Throws unless a result fits, alone and inside a response whose other fields take `envelopeBytes`. */
export function checkResultFit(text: string, bound: ValueBound, envelopeBytes: number): void {
  checkFit('the result', text, 'output', bound);
  const room = profiles[bound.profile].response - envelopeBytes;
  // No character takes more than three bytes, escaped or not.
  if (3 * text.length <= room || Buffer.byteLength(text) + countEscapes(text) <= room) return;
  throw tooLarge('the result', text, 'output', bound);
}

/** Throws unless the text of a value is within the bound for its side. */
export function checkFit(subject: string, text: string, side: Side, bound: ValueBound): void {
  if (!fitsIn(text, maxValueBytes(bound, side))) throw tooLarge(subject, text, side, bound);
}
