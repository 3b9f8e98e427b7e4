/**
 * Refuses a value that is too large for its profile, and names the profile that would hold it.
 * @module
 */
import { Buffer } from 'node:buffer';
import { PeerwardError } from './errors.js';
import type { ProfileName } from './receipt.js';
import { fitsIn } from './wire/fields.js';
import { profiles } from './wire/profiles.js';

/** Towards the peer, or from it. */
export type Side = 'input' | 'output';

/** More than the fields around a value ever take in a message that peerward writes. */
const ENVELOPE_BYTES = 2048;

const MESSAGE_OF = { input: 'request', output: 'response' } as const;

/** JSON text holds no control character, so in a message only its quotes and backslashes grow. */
function countEscapes(text: string): number {
  let count = 0;
  for (let index = 0; index < text.length; index++) {
    if (text[index] === '"' || text[index] === '\\') count++;
  }
  return count;
}

function smallestProfileFor(text: string, side: Side, above: ProfileName): string | undefined {
  const bytes = Buffer.byteLength(text);
  const larger = Object.entries(profiles)
    .filter(([, profile]) => profile[side] >= bytes && profile[side] > profiles[above][side])
    .sort(([, first], [, second]) => first[side] - second[side]);
  if (larger.length === 0) return undefined;
  const encodedBytes = bytes + countEscapes(text) + ENVELOPE_BYTES;
  return larger.find(([, profile]) => profile[MESSAGE_OF[side]] >= encodedBytes)?.[0];
}

export function tooLarge(subject: string, text: string, side: Side, profile: ProfileName): PeerwardError {
  const fitting = smallestProfileFor(text, side, profile);
  const advice = fitting ? `the profile ${fitting} would hold it` : 'no profile would hold it, so split it';
  const size = `${subject} (${Buffer.byteLength(text)} bytes of JSON)`;
  return new PeerwardError(
    'ERR_LIMIT',
    `${size} does not fit a message of the profile ${profile}; ${advice}`,
  );
}

/** Throws unless a result fits the profile, alone and inside a response whose other fields take `envelopeBytes`. */
export function checkResultFit(text: string, profile: ProfileName, envelopeBytes: number): void {
  checkFit('the result', text, 'output', profile);
  const room = profiles[profile].response - envelopeBytes;
  // No character takes more than three bytes, escaped or not.
  if (3 * text.length <= room || Buffer.byteLength(text) + countEscapes(text) <= room) return;
  throw tooLarge('the result', text, 'output', profile);
}

/** Throws unless the text of a value is within the profile's ceiling for its side. */
export function checkFit(subject: string, text: string, side: Side, profile: ProfileName): void {
  if (!fitsIn(text, profiles[profile][side])) throw tooLarge(subject, text, side, profile);
}
