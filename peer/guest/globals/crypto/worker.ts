/**
 * What guest code may ask of the worker's cryptography, which is in `peer/runtime/crypto/`.
 * Each lazy module that imports this gets its own copy, and connects it when it is installed.
 * @module
 */
import { BYTES_PER_MB } from '../../../../shared/limits.js';
import type { ModuleScope } from '../../lazy-modules/scope.js';

/** The web's quota for one request. */
export const MAX_RANDOM_BYTES = 65_536;

/** These hashes are fast, and the worker can also compute them in parts. */
export const COMMON_HASH = /^(md5|sha1|sha224|sha256|sha384|sha512)$/;

/** The most that OpenSSL hashes, signs or verifies at once. With the slowest hash of each group, that takes 25 ms. */
export function maxMessageBytes(hash = 'sha512'): number {
  return (COMMON_HASH.test(hash) ? 8 : 4) * BYTES_PER_MB;
}

/** Of each part of a longer job. It is a whole number of blocks for every hash and cipher. */
export const PART_BYTES = 256 * 1024;

/** OpenSSL's own limit. */
export const MAX_GCM_IV_BYTES = 128;

export const RSA_CONSTANTS = {
  RSA_PKCS1_PADDING: 1,
  RSA_NO_PADDING: 3,
  RSA_PKCS1_OAEP_PADDING: 4,
  RSA_X931_PADDING: 5,
  RSA_PKCS1_PSS_PADDING: 6,
  RSA_PSS_SALTLEN_DIGEST: -1,
  RSA_PSS_SALTLEN_MAX_SIGN: -2,
  RSA_PSS_SALTLEN_AUTO: -2,
} as const;

export interface CipherSettings {
  name: string;
  key: Uint8Array;
  iv: Uint8Array;
  isEncrypting: boolean;
  /** How many bits of AES-CTR's counter block count. */
  counterBits?: number;
}

/** An asymmetric key, as a peer holds it. */
export interface KeyData {
  type: 'public' | 'private';
  /** Node's `asymmetricKeyType`. */
  keyType: string;
  /** Node's `asymmetricKeyDetails`, with the exponent in decimal. */
  details: { modulusLength?: number; publicExponent?: string; namedCurve?: string };
  /** SPKI or PKCS #8. */
  der: Uint8Array;
}

export interface KeyForm {
  format: string;
  type?: string;
  cipher?: string;
  passphrase?: Uint8Array;
}

export interface SignatureSettings {
  padding?: number;
  saltLength?: number;
  dsaEncoding?: string;
}

export type RsaOperation = 'publicEncrypt' | 'privateDecrypt' | 'privateEncrypt' | 'publicDecrypt';

type Bytes = Uint8Array;
type Fresh = Uint8Array<ArrayBuffer>;

interface WorkerFunctions {
  randomBytes(count: number): Fresh;
  listHashes(): string[];
  listCiphers(): string[];
  describeCipher(name: string): object | undefined;
  /** The name of the error for exporting a key that is not extractable. Node 26 changed it to the standard's. */
  nameExportRefusal(): string;

  digest(hash: string, data: Bytes, hmacKey: Bytes | undefined, length: number): Fresh;
  /** Gives the state after these whole blocks. */
  absorb(hash: string, blocks: Bytes, hmacKey: Bytes | undefined, state: Bytes | undefined): Fresh;
  finishDigest(hash: string, tail: Bytes, hmacKey: Bytes | undefined, state: Bytes): Fresh;
  hkdf(hash: string, key: Bytes, salt: Bytes, info: Bytes, length: number): Fresh;
  /** This and `scrypt` give nothing if the work needs a slow task. */
  pbkdf2(password: Bytes, salt: Bytes, otherInputs: object): Fresh | undefined;
  scrypt(password: Bytes, salt: Bytes, otherInputs: object): Fresh | undefined;

  runCipher(
    settings: CipherSettings,
    chain: Bytes,
    offset: number,
    data: Bytes,
  ): [output: Fresh, chain: Fresh];
  authenticate(settings: CipherSettings, chain: Bytes, data: Bytes): Fresh;
  finishTag(settings: CipherSettings, chain: Bytes, tail: Bytes, aadBytes: number, textBytes: number): Fresh;

  newScalar(curve: string): Fresh;
  publicPoint(curve: string, scalar: Bytes): Fresh;
  sharedSecret(curve: string, scalar: Bytes, point: Bytes): Fresh;
  convertPoint(curve: string, point: Bytes, format: string): Fresh;

  /** `type` is `pem`, or Node's name for a form of DER. A private key gives its public part unless it is wanted. */
  importKey(file: Bytes, type: string, wantsPrivate: boolean, passphrase?: Bytes): KeyData;
  importJwk(jwk: Record<string, string>, wantsPrivate: boolean): KeyData;
  /** `kind` is OpenSSL's name for a curve, or a key type such as `ed25519`. */
  importRawKey(kind: string, key: Bytes): KeyData;
  generateKey(kind: string): KeyData;
  exportKey(der: Bytes, form: KeyForm): string | Fresh | JsonWebKey;
  exportRawKey(der: Bytes): Fresh;
  publicKeyOf(der: Bytes): KeyData;
  agree(privateDer: Bytes, publicDer: Bytes): Fresh;

  sign(der: Bytes, hash: string | undefined, data: Bytes, settings: SignatureSettings): Fresh;
  verify(
    der: Bytes,
    hash: string | undefined,
    data: Bytes,
    settings: SignatureSettings,
    signature: Bytes,
  ): boolean;
  checkFirstFactor(der: Bytes): void;
  runRsa(
    operation: RsaOperation,
    der: Bytes,
    data: Bytes,
    settings: { padding: number; oaepHash?: string },
    label?: Bytes,
  ): Fresh;
}

export let scope: ModuleScope;

export function connect(given: ModuleScope): void {
  scope = given;
}

export function ask<Name extends keyof WorkerFunctions>(
  name: Name,
  ...inputs: Parameters<WorkerFunctions[Name]>
): ReturnType<WorkerFunctions[Name]> {
  return scope.callWorker(`crypto.${name}`, ...inputs) as ReturnType<WorkerFunctions[Name]>;
}

/** Up to this size, the worker can test both factors of an RSA key within the call that uses it. */
const QUICKLY_CHECKED_BITS = 2048;

/** Gives a key for an operation with its private part. The worker's check of a large one takes two calls. */
export function preparePrivateKey({ der, details: { modulusLength = 0 } }: KeyData): Uint8Array {
  if (modulusLength > QUICKLY_CHECKED_BITS) ask('checkFirstFactor', der);
  return der;
}

export function* partsOf(bytes: Uint8Array, partBytes = PART_BYTES): Generator<Uint8Array> {
  for (let start = 0; start < bytes.length; start += partBytes)
    yield bytes.subarray(start, start + partBytes);
}

/** Fills `bytes` from the run's random stream. */
export function fillRandomly<Filled extends Uint8Array>(bytes: Filled): Filled {
  for (const part of partsOf(bytes, MAX_RANDOM_BYTES)) part.set(ask('randomBytes', part.length));
  return bytes;
}
