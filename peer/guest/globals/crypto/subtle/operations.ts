/**
 * What Web Crypto does with a key: encrypting, signing and deriving. The caller has checked the key's algorithm
 * and usages.
 * @module
 */
import { cipherNamed, type CipherInfo } from '../../../../../shared/crypto/algorithms.js';
import { joinBytes } from '../../web-idl/web-idl.js';
import { RunningCipher } from '../cipher.js';
import { areEqual, checkMessageLength, Digest } from '../digest.js';
import { derive } from '../slow-work.js';
import {
  ask,
  MAX_GCM_IV_BYTES,
  preparePrivateKey,
  RSA_CONSTANTS,
  type KeyData,
  type SignatureSettings,
} from '../worker.js';
import { domError, plainHashName, type Algorithm } from './algorithms.js';
import { readKey, typeOf, type Key } from './crypto-key.js';
import { attempt, failed } from './failures.js';
import { firstBits } from './keys.js';

type Output = Uint8Array<ArrayBuffer>;

const AES_BLOCK_BYTES = 16;
const MIN_GCM_IV_BYTES = 12;
const GCM_TAG_BITS = [32, 64, 96, 104, 112, 120, 128];

/** The default IV of RFC 3394. */
const KEY_WRAP_IV = new Uint8Array(8).fill(0xa6);

function check(condition: boolean, message: string): void {
  if (!condition) throw domError('OperationError', message);
}

function hashOf({ algorithm }: Key): string | undefined {
  return algorithm.hash && plainHashName(algorithm.hash.name);
}

function derOf({ material }: Key): Uint8Array {
  const key = material as KeyData;
  return key.type === 'private' ? preparePrivateKey(key) : key.der;
}

/** Checks the parameters of an AES mode, and gives its IV. */
function ivOf({ name, iv, counter, length = 0, tagLength = 128 }: Algorithm, dataBytes: number): Uint8Array {
  if (name === 'AES-KW') {
    check(dataBytes > 0, 'AES-KW needs data');
    return KEY_WRAP_IV;
  }
  if (name === 'AES-CTR') {
    check(counter.length === AES_BLOCK_BYTES, 'algorithm.counter must contain exactly 16 bytes');
    check(length > 0 && length <= 128, 'AES-CTR algorithm.length must be between 1 and 128');
    check(dataBytes <= AES_BLOCK_BYTES * 2 ** length, 'The counter would repeat; raise algorithm.length');
    return counter;
  }
  if (name === 'AES-CBC') {
    check(iv.length === AES_BLOCK_BYTES, 'algorithm.iv must contain exactly 16 bytes');
    return iv;
  }
  check(GCM_TAG_BITS.includes(tagLength), `${tagLength} is not a valid AES-GCM tag length`);
  check(
    iv.length >= MIN_GCM_IV_BYTES && iv.length <= MAX_GCM_IV_BYTES,
    'algorithm.iv must contain 12 to 128 bytes',
  );
  return iv;
}

function runGcm(
  cipher: RunningCipher,
  algorithm: Algorithm,
  isEncrypting: boolean,
  data: Uint8Array,
): Output {
  const { additionalData, tagLength = 128 } = algorithm;
  const tagBytes = tagLength / 8;
  if (additionalData) cipher.addAad(additionalData);
  if (isEncrypting) return joinBytes([cipher.update(data), cipher.tag(tagBytes)]);
  const plain = cipher.update(data.subarray(0, -tagBytes));
  if (!areEqual(cipher.tag(tagBytes), data.subarray(-tagBytes))) throw new Error('Cipher job failed');
  return plain;
}

export function runCipher(algorithm: Algorithm, key: Key, isEncrypting: boolean, data: Uint8Array): Output {
  const { name, label, length: counterBits } = algorithm;
  if (name === 'RSA-OAEP') {
    const settings = { padding: RSA_CONSTANTS.RSA_PKCS1_OAEP_PADDING, oaepHash: hashOf(key) };
    const operation = isEncrypting ? 'publicEncrypt' : 'privateDecrypt';
    return attempt('OperationError', () => ask('runRsa', operation, derOf(key), data, settings, label));
  }
  const iv = ivOf(algorithm, data.length);
  const mode = name === 'AES-KW' ? 'wrap' : name.slice('AES-'.length);
  const info = cipherNamed(`aes-${key.algorithm.length}-${mode}`) as CipherInfo;
  const cipher = new RunningCipher(info, { key: key.material as Uint8Array, iv, isEncrypting, counterBits });
  return attempt('OperationError', () => {
    if (name === 'AES-GCM') return runGcm(cipher, algorithm, isEncrypting, data);
    return name === 'AES-CBC' ? joinBytes([cipher.update(data), cipher.final()]) : cipher.update(data);
  });
}

function signatureSettings({ name, saltLength, context }: Algorithm): SignatureSettings {
  if (context?.length) throw domError('NotSupportedError', 'Ed448 takes no context in a peer');
  if (name === 'RSA-PSS') return { padding: RSA_CONSTANTS.RSA_PKCS1_PSS_PADDING, saltLength };
  return name === 'ECDSA' ? { dsaEncoding: 'ieee-p1363' } : {};
}

function signatureHash({ name, hash }: Algorithm, key: Key): string | undefined {
  return name === 'ECDSA' ? plainHashName(hash) : hashOf(key);
}

export function sign(algorithm: Algorithm, key: Key, data: Uint8Array): Output {
  const settings = signatureSettings(algorithm);
  const hash = signatureHash(algorithm, key);
  return attempt('OperationError', () => {
    if (algorithm.name === 'HMAC')
      return new Digest(hash as string, key.material as Uint8Array).update(data).finish();
    checkMessageLength(data.length, hash, algorithm.name);
    return ask('sign', derOf(key), hash, data, settings);
  });
}

export function verify(algorithm: Algorithm, key: Key, signature: Uint8Array, data: Uint8Array): boolean {
  if (algorithm.name === 'HMAC') return areEqual(sign(algorithm, key, data), signature);
  const settings = signatureSettings(algorithm);
  const hash = signatureHash(algorithm, key);
  return attempt('OperationError', () => {
    checkMessageLength(data.length, hash, algorithm.name);
    return ask('verify', derOf(key), hash, data, settings, signature);
  });
}

function agree(algorithm: Algorithm, key: Key, bits: number | undefined): Output {
  const other = readKey(algorithm.public);
  if (typeOf(other.material) !== 'public')
    throw domError('InvalidAccessError', 'algorithm.public must be a public key');
  if (other.algorithm.name !== algorithm.name || other.algorithm.namedCurve !== key.algorithm.namedCurve) {
    throw domError('InvalidAccessError', 'The public and private keys must be of the same type');
  }
  const secret = attempt('OperationError', () => ask('agree', derOf(key), derOf(other)));
  check((bits ?? 0) <= secret.length * 8, 'derived bit length is too small');
  return bits === undefined ? secret : firstBits(secret, bits);
}

export async function deriveBits(algorithm: Algorithm, key: Key, bits: number | undefined): Promise<Output> {
  if (algorithm.family !== 'derivation') return agree(algorithm, key, bits);
  const { name, salt, info, iterations } = algorithm;
  check(iterations !== 0, 'iterations cannot be zero');
  check(bits !== undefined, 'length cannot be null');
  const length = (bits as number) / 8;
  check(Number.isInteger(length), 'length must be a multiple of 8');
  if (length === 0) return new Uint8Array(0);
  const hash = plainHashName(algorithm.hash);
  const password = key.material as Uint8Array;
  try {
    if (name === 'HKDF') return ask('hkdf', hash, password, salt, info, length);
    return await derive({ name: 'pbkdf2', input: { password, salt, iterations, length, hash } });
  } catch (thrown) {
    throw failed('OperationError', thrown);
  }
}
