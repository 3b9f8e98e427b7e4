/**
 * The key material in a JSON Web Key (RFC 7517), for Web Crypto and `node:crypto` alike.
 * @module
 */
import { ask, type KeyData } from './worker.js';

const FIELDS = new Map([
  ['RSA', { public: ['n', 'e'], private: ['d', 'p', 'q', 'dp', 'dq', 'qi'] }],
  ['EC', { public: ['crv', 'x', 'y'], private: ['d'] }],
  ['OKP', { public: ['crv', 'x'], private: ['d'] }],
]);

/** Sends only the fields that make up the key, since the others may hold anything. The worker names a missing one. */
export function importJwk(jwk: Record<string, unknown>, wantsPrivate: boolean): KeyData {
  const fields = FIELDS.get(jwk.kty as string);
  const names = ['kty', ...(fields?.public ?? []), ...((wantsPrivate && fields?.private) || [])];
  const pairs = names.map((name) => [name, jwk[name]]).filter(([, value]) => typeof value === 'string');
  return ask('importJwk', Object.fromEntries(pairs) as Record<string, string>, wantsPrivate);
}

export function exportJwk({ der }: KeyData): JsonWebKey {
  return ask('exportKey', der, { format: 'jwk' }) as JsonWebKey;
}

export function toBase64Url(bytes: Uint8Array): string {
  const binary = Array.from(bytes, (byte) => String.fromCharCode(byte)).join('');
  return btoa(binary).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
}

/** As Node does, it skips whatever is not base64. */
export function fromBase64Url(text: string): Uint8Array {
  const [unpadded = ''] = text.split('=');
  const digits = unpadded
    .replaceAll('-', '+')
    .replaceAll('_', '/')
    .replace(/[^A-Za-z\d+/]/g, '');
  const binary = atob(digits.length % 4 === 1 ? digits.slice(0, -1) : digits);
  return Uint8Array.from(binary, (character) => character.charCodeAt(0));
}
