/**
 * Generates keys. An RSA key comes from a slow task, and every other from the run's seed.
 * @module
 */
import { CURVE_NAMES, leftOut, pastLimit } from '../../../../shared/crypto/algorithms.js';
import type { RsaKeyInput } from '../../../../shared/crypto/inputs.js';
import { generateRsaKey } from '../crypto/slow-work.js';
import { ask, fillRandomly, type KeyData } from '../crypto/worker.js';
import { checkInteger, checkObject, checkType, invalidValue } from '../node/errors.js';
import { callBack, MAX_INT32, readCallback, readHash, type Options } from './arguments.js';
import { exportKey, keyObjectOf, readKeyForm, type KeyObject } from './key-objects.js';

const OCTET_KEY_TYPES = ['ed25519', 'ed448', 'x25519', 'x448'];
const MAX_UINT32 = 2 ** 32 - 1;

interface KeyPair {
  publicKey: unknown;
  privateKey: unknown;
}

function readRsaOptions(type: string, options: unknown): RsaKeyInput {
  checkObject(options, 'options');
  const {
    modulusLength,
    hashAlgorithm = options.hash,
    mgf1HashAlgorithm = options.mgf1Hash,
    saltLength,
  } = options;
  const publicExponent = options.publicExponent ?? 0x10001;
  checkInteger(modulusLength, 'options.modulusLength', 0, MAX_UINT32);
  checkInteger(publicExponent, 'options.publicExponent', 0, MAX_UINT32);
  const sizes = { modulusLength, publicExponent } as RsaKeyInput;
  if (type === 'rsa') return sizes;
  if (saltLength !== undefined) checkInteger(saltLength, 'options.saltLength', 0, MAX_INT32);
  const optional = (hash: unknown, name: string): string | undefined =>
    hash === undefined ? undefined : readHash(hash, `options.${name}`);
  const pss = {
    hashAlgorithm: optional(hashAlgorithm, 'hashAlgorithm'),
    mgf1HashAlgorithm: optional(mgf1HashAlgorithm, 'mgf1HashAlgorithm'),
    saltLength: saltLength as number | undefined,
  };
  return { ...sizes, pss };
}

function generateFromSeed(type: string, options: unknown): KeyData {
  if (OCTET_KEY_TYPES.includes(type)) return ask('generateKey', type);
  if (/^(dsa|dh|ml-.+|slh-.+)$/.test(type)) throw leftOut(`The key type ${type}`);
  if (type !== 'ec') throw invalidValue('type', type, 'must be a supported key type');
  checkObject(options, 'options');
  const { namedCurve, paramEncoding } = options;
  checkType(namedCurve, 'options.namedCurve', 'string');
  if ((paramEncoding ?? 'named') !== 'named') throw leftOut('A curve with explicit parameters');
  return ask('generateKey', readCurve(namedCurve as string));
}

/** OpenSSL's name for a curve. */
export function readCurve(spelling: string): string {
  const name = CURVE_NAMES.get(spelling) ?? spelling;
  if ([...CURVE_NAMES.values()].includes(name)) return name;
  throw leftOut(`The curve ${spelling}`, 'see getCurves()');
}

/** Checks the encodings that `options` asks for, and gives the function that applies them to a private key. */
function readEncodings(keyType: string, options: unknown = {}): (key: KeyData) => KeyPair {
  checkType(keyType, 'type', 'string');
  checkObject(options, 'options');
  const encoderOf = (type: KeyData['type']): ((key: KeyData) => unknown) => {
    const name = `${type}KeyEncoding`;
    if ((options[name] ?? undefined) === undefined) return keyObjectOf;
    const form = readKeyForm(options[name], `options.${name}`, { type, keyType });
    return (key) => exportKey(key, form);
  };
  const [encodePublic, encodePrivate] = [encoderOf('public'), encoderOf('private')];
  return (key) => ({ publicKey: encodePublic(ask('publicKeyOf', key.der)), privateKey: encodePrivate(key) });
}

function isRsa(type: string): boolean {
  return type === 'rsa' || type === 'rsa-pss';
}

export function generateKeyPairSync(type: string, options?: Options): KeyPair {
  const encode = readEncodings(type, options);
  if (!isRsa(type)) return encode(generateFromSeed(type, options));
  throw pastLimit(
    'crypto.generateKeyPairSync would take too long for RSA in a peer; use the asynchronous crypto.generateKeyPair',
  );
}

export function generateKeyPair(type: string, ...rest: unknown[]): void {
  const callback = readCallback(rest.pop());
  const [options] = rest;
  const encode = readEncodings(type, options);
  const key = isRsa(type) ? generateRsaKey(readRsaOptions(type, options)) : generateFromSeed(type, options);
  callBack(callback, async () => {
    const { publicKey, privateKey } = encode(await key);
    return [publicKey, privateKey];
  });
}

Object.defineProperty(generateKeyPair, Symbol.for('nodejs.util.promisify.custom'), {
  value: (type: string, options?: Options) =>
    new Promise<KeyPair>((resolve, reject) => {
      generateKeyPair(type, options, (error: Error | null, publicKey: unknown, privateKey: unknown) =>
        error ? reject(error) : resolve({ publicKey, privateKey }),
      );
    }),
});

export function generateKeySync(type: unknown, options: unknown): KeyObject {
  checkType(type, 'keyType', 'string');
  checkObject(options, 'options');
  const length = options.length as number;
  if (type === 'hmac') checkInteger(length, 'options.length', 8, MAX_INT32);
  else if (type !== 'aes') throw invalidValue('type', type, 'must be a supported key type');
  else if (![128, 192, 256].includes(length)) {
    throw invalidValue('options.length', length, 'must be one of: 128, 192, 256');
  }
  return keyObjectOf(fillRandomly(new Uint8Array(Math.floor(length / 8))));
}

export function generateKey(type: unknown, options: unknown, callback: unknown): void {
  const done = readCallback(callback);
  const key = generateKeySync(type, options);
  callBack(done, () => [key]);
}
