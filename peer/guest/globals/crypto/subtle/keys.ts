/**
 * Makes Web Crypto's keys, by generating or importing them, and exports them.
 * @module
 */
import { CURVE_NAMES, pastLimit } from '../../../../../shared/crypto/algorithms.js';
import { MAX_SECRET_BYTES } from '../../../../../shared/crypto/inputs.js';
import { exportJwk, fromBase64Url, importJwk, toBase64Url } from '../jwk.js';
import { generateRsaKey } from '../slow-work.js';
import { ask, fillRandomly, type KeyData } from '../worker.js';
import { domError, type Algorithm } from './algorithms.js';
import {
  createKey,
  typeOf,
  type CryptoKey,
  type Key,
  type KeyAlgorithm,
  type Material,
} from './crypto-key.js';
import { attempt, failed } from './failures.js';

const AES_BITS = [128, 192, 256];
const JWK_TYPES = { aes: 'oct', hmac: 'oct', derivation: 'oct', rsa: 'RSA', ec: 'EC', octet: 'OKP' };
const JWK_SIGNATURE_PREFIXES = new Map([
  ['HMAC', 'HS'],
  ['RSASSA-PKCS1-v1_5', 'RS'],
  ['RSA-PSS', 'PS'],
]);

/** What the caller asks of a new key. */
export type Rights = Pick<Key, 'extractable' | 'usages'>;

export type Jwk = Record<string, unknown>;

function dataError(message: string): DOMException {
  return domError('DataError', message);
}

function checkUsages({ name }: Algorithm, usages: KeyUsage[], allowed: KeyUsage[] = []): void {
  if (usages.every((usage) => allowed.includes(usage))) return;
  throw domError('SyntaxError', `Unsupported key usage for a ${name} key`);
}

/** The worker's name for the kind of key that an EC, EdDSA or XDH algorithm uses. */
function kindOf({ name, namedCurve }: Algorithm): string {
  return CURVE_NAMES.get(namedCurve) ?? name.toLowerCase();
}

function exponentBytes(decimal = '0'): Uint8Array {
  const bytes: number[] = [];
  for (let rest = BigInt(decimal); rest > 0n; rest >>= 8n) bytes.unshift(Number(rest & 0xffn));
  return Uint8Array.from(bytes);
}

/** Checks that the material suits the algorithm, and gives the key's `algorithm`. */
function describe(algorithm: Algorithm, material: Material): KeyAlgorithm {
  const { name, family, namedCurve } = algorithm;
  const hash = { name: algorithm.hash };
  if (material instanceof Uint8Array) {
    const length = material.length * 8;
    if (family === 'derivation') return { name };
    if (family === 'aes' && !AES_BITS.includes(length)) throw dataError('Invalid key length');
    if (family === 'aes') return { name, length };
    if (length === 0) throw dataError('Zero-length key is not supported');
    if (Math.ceil((algorithm.length ?? length) / 8) !== material.length)
      throw dataError('Invalid key length');
    return { name, hash, length: algorithm.length ?? length };
  }
  const { keyType, details } = material;
  if (keyType !== (family === 'octet' ? kindOf(algorithm) : family)) throw dataError('Invalid key type');
  if (family === 'octet') return { name };
  if (family === 'ec' && details.namedCurve !== kindOf(algorithm)) throw dataError('Named curve mismatch');
  if (family === 'ec') return { name, namedCurve };
  const { modulusLength, publicExponent } = details;
  return { name, modulusLength, publicExponent: exponentBytes(publicExponent), hash };
}

export function keyFrom(
  material: Material,
  algorithm: Algorithm,
  { extractable, usages }: Rights,
): CryptoKey {
  checkUsages(algorithm, usages, algorithm.usages[typeOf(material)]);
  if (algorithm.family === 'derivation' && extractable) {
    throw domError('SyntaxError', `${algorithm.name} keys are not extractable`);
  }
  return createKey({ material, algorithm: describe(algorithm, material), extractable, usages });
}

/** In bits. Gives nothing for a key that is only derived from, and so may have any length. */
export function secretLength({ family, hash, length }: Algorithm): number | undefined {
  if (family === 'aes' && !AES_BITS.includes(length as number)) {
    throw domError('OperationError', 'AES key length must be 128, 192, or 256 bits');
  }
  if (family !== 'hmac') return length;
  if (length === 0) throw domError('OperationError', 'Zero-length key is not supported');
  // The default is the hash's block size.
  return length ?? (hash === 'SHA-1' || hash === 'SHA-256' ? 512 : 1024);
}

/** The first `bits` of `bytes`, with any bits after them cleared. */
export function firstBits(bytes: Uint8Array, bits: number): Uint8Array<ArrayBuffer> {
  const first = bytes.slice(0, Math.ceil(bits / 8));
  if (bits % 8 !== 0) first[first.length - 1] = (first.at(-1) as number) & (0xff00 >> (bits % 8));
  return first;
}

function generatePrivateKey(algorithm: Algorithm): KeyData | Promise<KeyData> {
  if (algorithm.family !== 'rsa') return ask('generateKey', kindOf(algorithm));
  const publicExponent = algorithm.publicExponent.reduce((value, byte) => value * 256 + byte, 0);
  if (publicExponent >= 2 ** 32) throw domError('OperationError', 'The publicExponent must fit in 32 bits');
  return generateRsaKey({ modulusLength: algorithm.modulusLength, publicExponent }).catch(
    (thrown: unknown) => {
      throw failed('OperationError', thrown);
    },
  );
}

export async function generateKey(algorithm: Algorithm, rights: Rights): Promise<CryptoKey | CryptoKeyPair> {
  const { secret, private: ofPrivate = [], public: ofPublic = [] } = algorithm.usages;
  checkUsages(algorithm, rights.usages, secret ?? [...ofPrivate, ...ofPublic]);
  if (secret) {
    const bits = secretLength(algorithm) as number;
    if (bits > MAX_SECRET_BYTES * 8)
      throw failed('OperationError', pastLimit('A key may have at most 1 MiB in a peer'));
    return keyFrom(firstBits(fillRandomly(new Uint8Array(Math.ceil(bits / 8))), bits), algorithm, rights);
  }
  const among = (allowed: KeyUsage[]): KeyUsage[] => allowed.filter((usage) => rights.usages.includes(usage));
  const key = await generatePrivateKey(algorithm);
  return {
    publicKey: keyFrom(ask('publicKeyOf', key.der), algorithm, {
      extractable: true,
      usages: among(ofPublic),
    }),
    privateKey: keyFrom(key, algorithm, { ...rights, usages: among(ofPrivate) }),
  };
}

/** The `alg` that a JWK of this key has. */
function jwkAlgorithm({ name, hash, length }: KeyAlgorithm): string | undefined {
  const hashBits = hash?.name.slice('SHA-'.length);
  const prefix = JWK_SIGNATURE_PREFIXES.get(name);
  if (prefix) return `${prefix}${hashBits}`;
  if (name === 'RSA-OAEP') return hashBits === '1' ? name : `${name}-${hashBits}`;
  if (name.startsWith('AES-')) return `A${length}${name.slice('AES-'.length)}`;
  return name.startsWith('Ed') ? name : undefined;
}

function fitsJwkAlgorithm(alg: unknown, algorithm: KeyAlgorithm): boolean {
  const { name, namedCurve } = algorithm;
  if (name === 'ECDSA') return alg === `ES${namedCurve?.slice('P-'.length).replace('521', '512')}`;
  if (name.startsWith('Ed') && alg === 'EdDSA') return true;
  return alg === (jwkAlgorithm(algorithm) ?? alg);
}

function checkJwkRights(jwk: Jwk, algorithm: Algorithm, { extractable, usages }: Rights): void {
  const isForSigning = Object.values(algorithm.usages).some((allowed) => allowed.includes('sign'));
  if (usages.length > 0 && jwk.use !== undefined && jwk.use !== (isForSigning ? 'sig' : 'enc')) {
    throw dataError('Invalid JWK "use" Parameter');
  }
  if (jwk.key_ops !== undefined) {
    const listed = [...(jwk.key_ops as Iterable<unknown>)];
    if (new Set(listed).size < listed.length) throw dataError('Duplicate key operation');
    if (!usages.every((usage) => listed.includes(usage)))
      throw dataError('Key operations and usage mismatch');
  }
  if (jwk.ext !== undefined && !jwk.ext && extractable) {
    throw dataError('JWK "ext" Parameter and extractable mismatch');
  }
}

function readJwk(jwk: Jwk, algorithm: Algorithm, rights: Rights): Material {
  if (jwk.kty !== JWK_TYPES[algorithm.family]) throw dataError('Invalid JWK "kty" Parameter');
  checkJwkRights(jwk, algorithm, rights);
  if (jwk.kty === 'oct' && typeof jwk.k !== 'string') throw dataError('Invalid keyData');
  const material =
    jwk.kty === 'oct'
      ? fromBase64Url(jwk.k as string)
      : attempt('DataError', () => importJwk(jwk, jwk.d !== undefined));
  if (jwk.alg !== undefined && !fitsJwkAlgorithm(jwk.alg, describe(algorithm, material))) {
    throw dataError('JWK "alg" does not match the requested algorithm');
  }
  return material;
}

function readBytes(format: KeyFormat, bytes: Uint8Array, algorithm: Algorithm): Material {
  if (algorithm.usages.secret) return new Uint8Array(bytes);
  return attempt('DataError', () =>
    format === 'raw'
      ? ask('importRawKey', kindOf(algorithm), bytes)
      : ask('importKey', bytes, format, format === 'pkcs8'),
  );
}

export function importKey(
  format: KeyFormat,
  data: Uint8Array | Jwk,
  algorithm: Algorithm,
  rights: Rights,
): CryptoKey {
  const { name, family, usages } = algorithm;
  const isPrivate = format === 'jwk' ? (data as Jwk).d !== undefined : format === 'pkcs8';
  checkUsages(algorithm, rights.usages, usages.secret ?? (isPrivate ? usages.private : usages.public));
  const isSupported = {
    raw: family !== 'rsa',
    jwk: family !== 'derivation',
    spki: !usages.secret,
    pkcs8: !usages.secret,
  }[format];
  if (!isSupported) throw domError('NotSupportedError', `Unable to import ${name} key with format ${format}`);
  const material =
    format === 'jwk'
      ? readJwk(data as Jwk, algorithm, rights)
      : readBytes(format, data as Uint8Array, algorithm);
  return keyFrom(material, algorithm, rights);
}

/** Web Crypto always writes the point of an EC key uncompressed, as a JWK has it. */
function uncompressed(key: KeyData): KeyData {
  return key.keyType === 'ec' ? importJwk({ ...exportJwk(key) }, key.type === 'private') : key;
}

export function exportKey(format: KeyFormat, key: Key): Uint8Array<ArrayBuffer> | JsonWebKey {
  const { material, algorithm, extractable, usages } = key;
  if (!extractable) throw domError(ask('nameExportRefusal'), 'key is not extractable');
  const isSecret = material instanceof Uint8Array;
  if (format === 'jwk') {
    const alg = jwkAlgorithm(algorithm);
    const fields = isSecret ? { kty: 'oct', k: toBase64Url(material) } : exportJwk(material);
    return { key_ops: [...usages], ext: true, ...fields, ...(alg && { alg }) };
  }
  if (isSecret) {
    if (format === 'raw') return material.slice();
  } else if (format === (material.type === 'private' ? 'pkcs8' : 'spki')) {
    return uncompressed(material).der.slice();
  } else if (format === 'raw' && material.type === 'public' && material.keyType !== 'rsa') {
    return ask('exportRawKey', uncompressed(material).der);
  }
  const message = `Unable to export ${algorithm.name} ${typeOf(material)} key using ${format} format`;
  const hasFormat = !isSecret && (format !== 'raw' || material.keyType !== 'rsa');
  throw domError(hasFormat ? 'InvalidAccessError' : 'NotSupportedError', message);
}
