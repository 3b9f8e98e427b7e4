/**
 * Key agreement: `diffieHellman` for key objects, and the older `ECDH` for bare points.
 * @module
 */
import type { Buffer } from 'buffer';
import { ask } from '../crypto/worker.js';
import { checkObject, checkType, coded, invalidValue } from '../node/errors.js';
import { asBuffer, callBack, readCallback, toBytes, toOutput, type Output } from './arguments.js';
import { readCurve } from './generation.js';
import { readAsymmetricKey } from './key-objects.js';

export function diffieHellman(options: unknown, callback?: unknown): Buffer | undefined {
  checkObject(options, 'options');
  for (const name of ['privateKey', 'publicKey']) {
    if (!options[name]) throw invalidValue(`options.${name}`, options[name]);
  }
  const mine = readAsymmetricKey(options.privateKey, true);
  const theirs = readAsymmetricKey(options.publicKey, false);
  const agree = (): Buffer => asBuffer(ask('agree', mine.der, theirs.der));
  if (callback === undefined) return agree();
  callBack(readCallback(callback), () => [agree()]);
  return undefined;
}

function convertPoint(curve: string, point: Uint8Array, encoding: unknown, format: unknown): Output {
  const form = format || 'uncompressed';
  if (form !== 'compressed' && form !== 'uncompressed' && form !== 'hybrid') {
    throw coded(TypeError, 'ERR_CRYPTO_ECDH_INVALID_FORMAT', `Invalid ECDH format: ${format as string}`);
  }
  return toOutput(ask('convertPoint', curve, point, form), encoding);
}

export class ECDH {
  readonly #curve: string;
  #keys: { scalar: Uint8Array; point: Uint8Array } | undefined;

  constructor(curve: unknown) {
    checkType(curve, 'curve', 'string');
    this.#curve = readCurve(curve as string);
  }

  static convertKey(key: unknown, curve: unknown, from?: unknown, to?: unknown, format?: unknown): Output {
    return convertPoint(new ECDH(curve).#curve, toBytes(key, 'key', from), to, format);
  }

  generateKeys(encoding?: unknown, format?: unknown): Output {
    return this.setPrivateKey(ask('newScalar', this.#curve)).getPublicKey(encoding, format);
  }

  setPrivateKey(key: unknown, encoding?: unknown): this {
    const bytes = toBytes(key, 'key', encoding);
    const point = ask('publicPoint', this.#curve, bytes);
    // Node gives the number back without its leading zeros.
    this.#keys = { scalar: new Uint8Array(bytes.subarray(bytes.findIndex((byte) => byte !== 0))), point };
    return this;
  }

  getPrivateKey(encoding?: unknown): Output {
    return toOutput(this.#keysFor('private').scalar.slice(), encoding);
  }

  getPublicKey(encoding?: unknown, format?: unknown): Output {
    return convertPoint(this.#curve, this.#keysFor('public').point, encoding, format);
  }

  computeSecret(key: unknown, from?: unknown, to?: unknown): Output {
    const point = toBytes(key, 'key', from);
    if (!this.#keys) throw coded(RangeError, 'ERR_CRYPTO_INVALID_KEYPAIR', 'Invalid key pair');
    return toOutput(ask('sharedSecret', this.#curve, this.#keys.scalar, point), to);
  }

  #keysFor(part: string): { scalar: Uint8Array; point: Uint8Array } {
    if (!this.#keys) throw coded(Error, 'ERR_CRYPTO_OPERATION_FAILED', `Failed to get ECDH ${part} key`);
    return this.#keys;
  }
}
