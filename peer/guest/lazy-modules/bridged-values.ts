/**
 * The text in which the arguments and the answer of a bridged function cross. Both sides use this file.
 *
 * Each argument is one line: the text of a value, or a mark and base64 if it is a `Uint8Array`. The answer is one
 * such line, or another mark and the error as JSON.
 * @module
 */
import { decodeValue } from '../../../shared/values/decode.js';
import { encodeValue } from '../../../shared/values/encode.js';
import type { Base64 } from '../../../shared/values/format.js';

export const BYTES_MARK = '#';
export const ERROR_MARK = '!';

/** What the guest learns of an error. */
export interface BridgedError {
  name: string;
  message: string;
  code?: string | number | undefined;
  isDomException?: boolean;
  /** Of zlib's errors. */
  errno?: number | undefined;
}

// Taken now, because a peer may replace them later.
const { parse, stringify } = JSON;
const NativeUint8Array = Uint8Array;

export function writeLine(value: unknown, base64: Base64): string {
  if (typeof value === 'string') return stringify(value);
  if (value instanceof NativeUint8Array) return BYTES_MARK + base64.encode(value);
  return encodeValue(value, 'an argument', base64);
}

export function readLine(line: string, base64: Base64): unknown {
  if (line[0] === '"') return parse(line);
  return line[0] === BYTES_MARK ? base64.decode(line.slice(1)) : decodeValue(line, 'an argument', base64);
}
