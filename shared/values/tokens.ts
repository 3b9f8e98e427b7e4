/**
 * Tokens, which stand in a value's text for what cannot be copied, such as a function. The codecs only carry them:
 * whoever supplies the two hooks gives them their meaning, and without a hook a token is refused.
 * @module
 */
import { PeerwardError } from '../errors.js';
import { BYTES_KEY } from './format.js';

/** Is offered functions, and objects other than arrays. It gives a short text, or nothing to leave the value to the encoder. */
export type TokenFor = (value: object) => string | undefined;

/** Gives the value that a token stands for, or throws. The other side chose the token. */
export type FromToken = (token: string) => unknown;

/** In characters. */
const MAX_TOKEN_LENGTH = 1024;

/** Its text has no comma outside a string, so a decoder that cuts at commas always sees it whole. */
export function writeToken(token: string): object {
  return { [BYTES_KEY]: { token } };
}

/** `content` is the value of a bytes key. */
export function isToken(content: unknown): content is { token: string } {
  if (typeof content !== 'object' || content === null || !Object.hasOwn(content, 'token')) return false;
  const { token } = content as { token: unknown };
  return typeof token === 'string' && token.length <= MAX_TOKEN_LENGTH;
}

export function readToken(token: string, subject: string, fromToken: FromToken | undefined): unknown {
  if (fromToken) return fromToken(token);
  throw new PeerwardError('ERR_VALUE', `${subject} holds a token, which stands for nothing here`);
}
