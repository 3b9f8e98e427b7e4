/**
 * The bridged functions behind `TextEncoder`, `TextDecoder`, `atob` and `btoa`.
 *
 * The worker keeps no decoder between two parts of a stream. It hands back a carry instead: a few bytes that
 * put a new decoder in the same state, such as the start of an unfinished character.
 * @module
 */
import { MAX_BASE64_STEP } from '../../guest/globals/text/base64.js';
import { MAX_TEXT_STEP } from '../../guest/globals/text/utf8.js';
import type { BridgedFunction } from '../lazy-modules/definition.js';
import { bytesOf, textOf } from './inputs.js';

const MAX_LABEL_LENGTH = 1024;

/** In hexadecimal digits. */
const MAX_CARRY_LENGTH = 32;

/** No encoding has a character, or an escape sequence, of more than four bytes. */
const MAX_UNFINISHED_BYTES = 3;

/** The one encoding with modes, and the escape sequences that choose them. */
const MODAL_ENCODING = 'iso-2022-jp';
// eslint-disable-next-line no-control-regex -- the escape character
const MODE_SEQUENCE = /\x1b(?:\([BHIJ]|\$[@B])/g;

const MORE_TO_COME = { stream: true };

/** The guest drops the byte order mark, since only it knows where a stream starts. */
function decoderFor(encoding: string, fatal = false): TextDecoder {
  return new TextDecoder(encoding, { fatal, ignoreBOM: encoding.startsWith('utf-') });
}

/** Bytes that leave a decoder in the mode that `finished` leaves it in. */
function modeAfter(encoding: string, finished: Buffer): Buffer {
  if (encoding !== MODAL_ENCODING) return Buffer.alloc(0);
  const text = finished.toString('latin1');
  const sequence = text.match(MODE_SEQUENCE)?.at(-1);
  if (sequence === undefined) return Buffer.alloc(0);
  const since = text.slice(text.lastIndexOf(sequence) + sequence.length);
  // Two sequences in a row are an error, and a line's end may leave the mode. `!!` is valid in every mode.
  const sample = since === '' ? '' : (/[\r\n]/.exec(since)?.[0] ?? '!!');
  return Buffer.from(sequence + sample, 'latin1');
}

/** The unfinished bytes are the fewest without which `bytes` end cleanly, and still give `text`. */
function carryAfter(encoding: string, bytes: Buffer, text: string): Buffer {
  for (let count = 0; count <= Math.min(MAX_UNFINISHED_BYTES, bytes.length); count++) {
    const finished = bytes.subarray(0, bytes.length - count);
    if (encoding.startsWith('utf-16') && finished.length % 2 === 1) continue;
    const decoder = decoderFor(encoding);
    if (decoder.decode(finished, MORE_TO_COME) + decoder.decode() !== text) continue;
    return Buffer.concat([modeAfter(encoding, finished), bytes.subarray(finished.length)]);
  }
  return modeAfter(encoding, bytes);
}

/** Gives the carry in hexadecimal, a colon, and the text. `isWhole` says that the peer is not streaming. */
const decode: BridgedFunction = (_run, label, input, givenCarry, isFatal, isLast, isWhole) => {
  const encoding = textOf(label, MAX_LABEL_LENGTH, 'an encoding');
  const bytes = bytesOf(input, MAX_TEXT_STEP, 'a part to decode');
  const carry = Buffer.from(textOf(givenCarry, MAX_CARRY_LENGTH, 'a carry'), 'hex');
  const decoder = decoderFor(encoding, isFatal === true);
  // Some versions of Node read this encoding as Latin-1 unless they are streaming. It needs no carry.
  if (isWhole && decoder.encoding === 'windows-1252') return `:${decoder.decode(bytes)}`;

  const all = Buffer.concat([carry, bytes]);
  const text = decoder.decode(all, isLast ? undefined : MORE_TO_COME);
  const repeatedLength = carry.length > 0 ? decoderFor(encoding).decode(carry, MORE_TO_COME).length : 0;
  const nextCarry = isLast ? '' : carryAfter(encoding, all, text).toString('hex');
  return `${nextCarry}:${text.slice(repeatedLength)}`;
};

export const TEXT_FUNCTIONS: Record<string, BridgedFunction> = {
  encode: (_run, text) => Buffer.from(textOf(text, MAX_TEXT_STEP, 'a part to encode')),
  encodingOf: (_run, label) => new TextDecoder(textOf(label, MAX_LABEL_LENGTH, 'an encoding')).encoding,
  decode,
};

export const BASE64_FUNCTIONS: Record<string, BridgedFunction> = {
  atob: (_run, text) => atob(textOf(text, MAX_BASE64_STEP, 'a part to decode')),
  btoa: (_run, text) => btoa(textOf(text, MAX_BASE64_STEP, 'a part to encode')),
};
