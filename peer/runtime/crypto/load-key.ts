/**
 * Turns a peer's SPKI or PKCS #8 into one of Node's key objects. OpenSSL computes while it parses some keys, Node
 * aborts on others, and an inconsistent RSA key gives random answers. So each key is checked first.
 * @module
 */
import { Buffer } from 'node:buffer';
import { createPrivateKey, createPublicKey, type KeyObject } from 'node:crypto';
import { leftOut, pastLimit } from '../../../shared/crypto/algorithms.js';
import { MAX_PRIVATE_RSA_BITS, MIN_RSA_BITS, someBytes } from '../../../shared/crypto/inputs.js';
import { CURVES, ecdhWith, unknownCurve, type Curve } from './curves.js';
import * as der from './der.js';
import { asBuffer, bitLength, failure, toBytes, toNumber } from './numbers.js';

export const RSA_OID = '2a864886f70d010101';
export const EC_OID = '2a8648ce3d0201';
const RSA_PSS_OID = '2a864886f70d01010a';

/** The key types whose keys are plain strings of bytes, with the length of a private key. */
export const OCTET_KEY_TYPES = [
  { name: 'x25519', oid: '2b656e', bytes: 32 },
  { name: 'x448', oid: '2b656f', bytes: 56 },
  { name: 'ed25519', oid: '2b6570', bytes: 32 },
  { name: 'ed448', oid: '2b6571', bytes: 57 },
];

/** OpenSSL's own limits for large keys. At both, one verification takes about 10 ms. */
const MAX_PUBLIC_RSA_BITS = 16_384;
const MAX_EXPONENT_BITS = 64;

/** How much longer than half the modulus a prime may be. The time of a signature grows with its cube. */
const MAX_PRIME_EXCESS_BITS = 128;

/** It holds the largest RSA key that gets a clear refusal. */
export const MAX_KEY_BYTES = 16 * 1024;

/** Parsing a key takes ten times as long as a P-256 signature, so the latest ones are kept. */
const MAX_CACHED_KEYS = 64;

export interface LoadedKey {
  object: KeyObject;
  /** The key as OpenSSL writes it. */
  encoded: Buffer;
  /** Of a private key of the type `rsa-pss`: the same numbers as a plain RSA key, which allows raw operations. */
  plainRsa?: KeyObject;
  /** Of a private RSA key. They are not yet known to be prime. */
  factors?: bigint[];
  /** Of a private EC key. */
  ec?: { curve: Curve; scalar: Buffer };
}

export function writeSpki(algorithm: Uint8Array, key: Uint8Array): Buffer {
  return der.write(der.SEQUENCE, algorithm, der.write(der.BIT_STRING, Uint8Array.of(0), key));
}

export function writePkcs8(algorithm: Uint8Array, key: Uint8Array): Buffer {
  return der.write(der.SEQUENCE, der.writeInteger(0n), algorithm, der.write(der.OCTET_STRING, key));
}

export function rsaAlgorithm(): Buffer {
  return der.write(der.SEQUENCE, der.writeOid(RSA_OID), der.write(der.NULL));
}

export function invalidKey(reason: string): Error {
  return failure('ERR_OSSL_EVP_INVALID_KEY', `Invalid key: ${reason}`);
}

function checkRsaPublicPart(modulus: bigint, exponent: bigint, maxBits: number, type: string): void {
  const bits = bitLength(modulus);
  if (bits < MIN_RSA_BITS || bits > maxBits) {
    throw pastLimit(`A ${type} RSA key must have ${MIN_RSA_BITS} to ${maxBits} bits in a peer`);
  }
  if (bitLength(exponent) > MAX_EXPONENT_BITS) {
    throw pastLimit(`An RSA key's public exponent may have at most ${MAX_EXPONENT_BITS} bits in a peer`);
  }
  if (exponent === 0n) throw invalidKey('its public exponent is 0');
}

/** Gives the factors of the modulus. */
function checkRsaPrivateKey(key: Buffer): bigint[] {
  const numbers = der.membersOf(der.readElement(key));
  if (numbers.length > 9) throw leftOut('An RSA key with more than two primes');
  const at = (index: number): bigint => der.integerOf(numbers[index]);
  const [n, e, d, p, q, qInverse] = [at(1), at(2), at(3), at(4), at(5), at(8)];
  checkRsaPublicPart(n, e, MAX_PRIVATE_RSA_BITS, 'private');
  const fits = (prime: bigint, exponent: bigint): boolean =>
    bitLength(prime) <= bitLength(n) / 2 + MAX_PRIME_EXCESS_BITS &&
    exponent === d % (prime - 1n) &&
    (e * exponent) % (prime - 1n) === 1n;
  const isConsistent =
    p * q === n && p > 1n && q > 1n && d < n && fits(p, at(6)) && fits(q, at(7)) && qInverse < p;
  if (!isConsistent || (q * qInverse) % p !== 1n) throw invalidKey('its RSA parameters are inconsistent');
  return [p, q];
}

function curveIn(parameters: der.Element | undefined): Curve {
  const curve = parameters?.tag === der.OID && CURVES.find(({ oid }) => oid === der.oidOf(parameters));
  if (!curve) throw unknownCurve();
  return curve;
}

/** OpenSSL checks that a point is on the curve, but accepts the point at infinity, which is a single byte. */
function checkPoint(curve: Curve, point: Buffer): void {
  if (point.length <= curve.bytes) throw der.undecodable();
}

function checkEcPrivateKey(curve: Curve, key: Buffer): LoadedKey['ec'] {
  const [, secret, ...options] = der.membersOf(der.readElement(key));
  const scalar = der.contentOf(secret, der.OCTET_STRING);
  const ecdh = ecdhWith(curve, scalar);
  for (const { tag, content } of options) {
    const option = der.readElement(content);
    if (tag === der.FIRST_OPTION) {
      if (curveIn(option) !== curve) throw invalidKey('it names two curves');
      continue;
    }
    const point = der.contentOf(option, der.BIT_STRING).subarray(1);
    const expected = ecdh.getPublicKey(null, point.length > curve.bytes + 1 ? 'uncompressed' : 'compressed');
    if (!point.equals(expected)) throw invalidKey('its public key does not match its private key');
  }
  return { curve, scalar: toBytes(toNumber(scalar), curve.bytes) };
}

function checkOtherType(oid: string): void {
  if (OCTET_KEY_TYPES.some((type) => type.oid === oid)) return;
  throw leftOut('This type of key', 'use an RSA, EC, Ed25519, Ed448, X25519 or X448 key');
}

function loadPublicKey([algorithm, bits]: der.Element[]): LoadedKey {
  const [type, parameters] = der.membersOf(algorithm);
  const oid = der.oidOf(type);
  const key = der.contentOf(bits, der.BIT_STRING).subarray(1);
  if (oid === RSA_OID || oid === RSA_PSS_OID) {
    const [modulus, exponent] = der.membersOf(der.readElement(key));
    checkRsaPublicPart(der.integerOf(modulus), der.integerOf(exponent), MAX_PUBLIC_RSA_BITS, 'public');
  } else if (oid === EC_OID) checkPoint(curveIn(parameters), key);
  else checkOtherType(oid);
  const spki = writeSpki((algorithm as der.Element).encoded, key);
  const object = createPublicKey({ key: spki, format: 'der', type: 'spki' });
  return { object, encoded: object.export({ format: 'der', type: 'spki' }) };
}

function parsePkcs8(algorithm: Uint8Array, key: Uint8Array): KeyObject {
  return createPrivateKey({ key: writePkcs8(algorithm, key), format: 'der', type: 'pkcs8' });
}

function loadPrivateKey([, algorithm, octets]: der.Element[]): LoadedKey {
  const [type, parameters] = der.membersOf(algorithm);
  const oid = der.oidOf(type);
  const key = der.contentOf(octets, der.OCTET_STRING);
  const ec = oid === EC_OID ? checkEcPrivateKey(curveIn(parameters), key) : undefined;
  const factors = oid === RSA_OID || oid === RSA_PSS_OID ? checkRsaPrivateKey(key) : undefined;
  if (!ec && !factors) checkOtherType(oid);
  const object = parsePkcs8((algorithm as der.Element).encoded, key);
  const plainRsa = oid === RSA_PSS_OID ? parsePkcs8(rsaAlgorithm(), key) : undefined;
  return { object, encoded: object.export({ format: 'der', type: 'pkcs8' }), plainRsa, factors, ec };
}

const cache = new Map<string, LoadedKey>();

/** Takes SPKI or PKCS #8, and tells them apart by the version number that starts the second. */
export function loadKey(encoded: unknown): LoadedKey {
  const bytes = asBuffer(someBytes(encoded, 'A key', MAX_KEY_BYTES));
  const id = bytes.toString('latin1');
  let key = cache.get(id);
  if (key) return key;
  const members = der.membersOf(der.readElement(bytes));
  key = members[0]?.tag === der.INTEGER ? loadPrivateKey(members) : loadPublicKey(members);
  if (cache.size >= MAX_CACHED_KEYS) cache.clear();
  cache.set(id, key);
  return key;
}
