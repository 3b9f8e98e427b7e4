/**
 * The hashes, ciphers and curves that a peer may use. Guest code, the worker and the host all go by these lists.
 * @module
 */

export interface HashInfo {
  digestBytes: number;
  /** The time of one round of PBKDF2, where SHA-256 takes 1. */
  roundCost: number;
}

function hash(digestBytes: number, roundCost: number): HashInfo {
  return { digestBytes, roundCost };
}

export const HASHES: ReadonlyMap<string, HashInfo> = new Map([
  ['md5', hash(16, 1.5)],
  ['md5-sha1', hash(36, 3)],
  ['ripemd160', hash(20, 2)],
  ['sha1', hash(20, 1)],
  ['sha224', hash(28, 1)],
  ['sha256', hash(32, 1)],
  ['sha384', hash(48, 2)],
  ['sha512', hash(64, 2)],
  ['sha512-224', hash(28, 2)],
  ['sha512-256', hash(32, 2)],
  ['sha3-224', hash(28, 4)],
  ['sha3-256', hash(32, 4)],
  ['sha3-384', hash(48, 4)],
  ['sha3-512', hash(64, 4)],
  ['shake128', hash(16, 4)],
  ['shake256', hash(32, 4)],
  ['blake2b512', hash(64, 4)],
  ['blake2s256', hash(32, 4)],
  ['sm3', hash(32, 3)],
]);

/** The name in `HASHES` for any of OpenSSL's spellings, such as `RSA-SHA256` or `SHA-256`. */
export function hashNamed(spelling: string): string | undefined {
  if (HASHES.has(spelling)) return spelling;
  const name = spelling
    .toLowerCase()
    .replace(/^(rsa|ssl3|id-rsassa-pkcs1-v1_5-with)-|withrsa(encryption)?$/g, '')
    .replace(/^sha2?-/, 'sha')
    .replace(/^(shake|blake2.)-/, '$1')
    .replace(/^(rmd160|ripemd(-160)?)$/, 'ripemd160')
    .replace(/^sha1-2$/, 'sha1')
    .replace('/', '-');
  return HASHES.has(name) ? name : undefined;
}

export type CipherMode = 'ecb' | 'cbc' | 'cfb' | 'ofb' | 'ctr' | 'gcm' | 'poly1305' | 'wrap';

export interface CipherInfo {
  name: string;
  mode: CipherMode;
  keyBytes: number;
  /** The usual length, for a mode that takes several. */
  ivBytes: number;
  /** Of the underlying cipher, also in a mode that pads nothing. */
  blockBytes: number;
}

const AES_IV_BYTES = { ecb: 0, cbc: 16, cfb: 16, ofb: 16, ctr: 16, gcm: 12, wrap: 8 };

function aesCiphers(bits: number): CipherInfo[] {
  return Object.entries(AES_IV_BYTES).map(([mode, ivBytes]) => ({
    name: mode === 'wrap' ? `id-aes${bits}-wrap` : `aes-${bits}-${mode}`,
    mode: mode as CipherMode,
    keyBytes: bits / 8,
    ivBytes,
    blockBytes: mode === 'wrap' ? 8 : 16,
  }));
}

const CIPHERS: CipherInfo[] = [
  ...[128, 192, 256].flatMap(aesCiphers),
  { name: 'chacha20-poly1305', mode: 'poly1305', keyBytes: 32, ivBytes: 12, blockBytes: 64 },
  { name: 'des-ede3', mode: 'ecb', keyBytes: 24, ivBytes: 0, blockBytes: 8 },
  { name: 'des-ede3-cbc', mode: 'cbc', keyBytes: 24, ivBytes: 8, blockBytes: 8 },
];

export function cipherNamed(spelling: string): CipherInfo | undefined {
  const name = spelling
    .toLowerCase()
    .replace(/^aes(\d+)$/, 'aes-$1-cbc')
    .replace(/^id-aes(\d+)-gcm$/, 'aes-$1-gcm')
    .replace(/^aes-?(\d+)-wrap$/, 'id-aes$1-wrap')
    .replace(/^des3$/, 'des-ede3-cbc')
    .replace(/^des-ede3-ecb$/, 'des-ede3');
  return CIPHERS.find((cipher) => cipher.name === name);
}

/** OpenSSL's names for the curves, by the names that Web Crypto and JWK use. */
export const CURVE_NAMES: ReadonlyMap<string, string> = new Map([
  ['P-256', 'prime256v1'],
  ['P-384', 'secp384r1'],
  ['P-521', 'secp521r1'],
  ['secp256k1', 'secp256k1'],
]);

/** Node's code for what it cannot do. In a peer it also marks what is left out, and what is past a limit. */
export const UNSUPPORTED = 'ERR_CRYPTO_UNSUPPORTED_OPERATION';

export function leftOut(subject: string, advice?: string): Error {
  const message = `${subject} is not available in a peer${advice ? `; ${advice}` : ''}`;
  return Object.assign(new Error(message), { code: UNSUPPORTED });
}

export function pastLimit(message: string): RangeError {
  return Object.assign(new RangeError(message), { code: UNSUPPORTED });
}
