/**
 * Reads the text of a value. The text may come from a peer or from a frame, so nothing about it is trusted.
 * @module
 */
import { PeerwardError } from '../errors.js';
import { BYTES_KEY, MAX_VALUE_DEPTH, resemblesBytesKey, tooDeep, type Base64 } from './format.js';
import { isToken, readToken, type FromToken } from './tokens.js';

// Taken now, because a peer may replace it later.
const { parse } = JSON;

/** Whether any key in `text` could be the bytes key, written plainly or with escapes. */
export function mayHoldBytes(text: string): boolean {
  return text.includes(BYTES_KEY) || text.includes('\\u00');
}

/** Reads text that holds no bytes key, and whose depth needs no check. */
export function decodePlainValue(text: string, subject: string): unknown {
  if (text === '') return undefined;
  try {
    return parse(text);
  } catch (error) {
    // The parser's own error quotes the text, so it is not kept.
    if (error instanceof SyntaxError) throw new PeerwardError('ERR_VALUE', `${subject} is not JSON text`);
    throw error;
  }
}

export function decodeBytes(text: unknown, subject: string, base64: Base64): Uint8Array {
  try {
    if (typeof text === 'string') return base64.decode(text);
  } catch {
    // Reported below, without the text.
  }
  throw new PeerwardError('ERR_VALUE', `${subject} has a "${BYTES_KEY}" that is not base64 text`);
}

export function isEscapedKey(key: string): boolean {
  return key !== BYTES_KEY && resemblesBytesKey(key);
}

export interface Walk {
  subject: string;
  base64: Base64;
  /** The objects and arrays met so far. Each takes far more memory than its text. */
  objects: number;
  fromToken?: FromToken | undefined;
}

/** Turns parsed JSON into the value that it stands for. `depth` counts the objects and arrays around it. */
export function revive(value: object, depth: number, walk: Walk): unknown {
  const { subject, base64 } = walk;
  walk.objects++;
  const record = value as Record<string | number, unknown>;
  const keys = Array.isArray(value) ? undefined : Object.keys(value);
  if (keys?.length === 1 && keys[0] === BYTES_KEY) {
    const content = record[BYTES_KEY];
    return isToken(content)
      ? readToken(content.token, subject, walk.fromToken)
      : decodeBytes(content, subject, base64);
  }
  if (depth >= MAX_VALUE_DEPTH) throw tooDeep(subject);

  const count = keys ? keys.length : (value as unknown[]).length;
  for (let index = 0; index < count; index++) {
    const key = keys ? (keys[index] as string) : index;
    const member = record[key];
    if (typeof member !== 'object' || member === null) continue;
    const revived = revive(member, depth + 1, walk);
    if (revived !== member) record[key] = revived;
  }
  if (!keys?.some(isEscapedKey)) return value;
  return Object.fromEntries(keys.map((key) => [isEscapedKey(key) ? key.slice(1) : key, record[key]]));
}

export function decodeValue(text: string, subject: string, base64: Base64, fromToken?: FromToken): unknown {
  const value = decodePlainValue(text, subject);
  if (typeof value !== 'object' || value === null) return value;
  const mayBeTooDeep = text.length > 2 * MAX_VALUE_DEPTH;
  return mayBeTooDeep || mayHoldBytes(text)
    ? revive(value, 0, { subject, base64, objects: 0, fromToken })
    : value;
}
