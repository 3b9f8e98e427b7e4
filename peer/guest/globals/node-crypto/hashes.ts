/**
 * `Hash`, `Hmac` and `hash`.
 * @module
 */
import { Buffer } from 'buffer';
import { hashNamed } from '../../../../shared/crypto/algorithms.js';
import { digestBytesOf } from '../../../../shared/crypto/inputs.js';
import { Digest } from '../crypto/digest.js';
import { checkInteger, checkType, coded, invalidValue } from '../node/errors.js';
import { asBuffer, readHash, toData, toOutput, type Options, type Output } from './arguments.js';
import { readSecret } from './key-objects.js';
import { LazyTransform, type Done } from './lazy-transform.js';

function finalized(): Error {
  return coded(Error, 'ERR_CRYPTO_HASH_FINALIZED', 'Digest already called');
}

function startDigest(algorithm: unknown): Digest {
  checkType(algorithm, 'algorithm', 'string');
  const hash = hashNamed(algorithm as string);
  if (!hash) throw new Error('Digest method not supported');
  return new Digest(hash);
}

function readOutputLength({ hash }: Digest, options: Options | undefined): number | undefined {
  const length = options?.outputLength;
  if (length === undefined) return undefined;
  checkInteger(length, 'options.outputLength', 0, 2 ** 32 - 1);
  if (hash.startsWith('shake') || length === digestBytesOf(hash)) return length as number;
  const message = 'error:030000B2:digital envelope routines::not XOF or invalid length';
  throw coded(Error, 'ERR_OSSL_EVP_NOT_XOF_OR_INVALID_LENGTH', message);
}

export class Hash extends LazyTransform {
  readonly #digest: Digest;
  readonly #length: number | undefined;
  #isFinalized = false;

  constructor(algorithm: unknown, options?: Options) {
    super(options);
    this.#digest = algorithm instanceof Digest ? algorithm : startDigest(algorithm);
    this.#length = readOutputLength(this.#digest, options);
  }

  copy(options?: Options): Hash {
    if (this.#isFinalized) throw finalized();
    return new Hash(this.#digest.copy(), options);
  }

  update(data: unknown, encoding?: unknown): this {
    if (this.#isFinalized) throw finalized();
    this.#digest.update(toData(data, 'data', encoding));
    return this;
  }

  digest(encoding?: unknown): Output {
    if (this.#isFinalized) throw finalized();
    this.#isFinalized = true;
    return toOutput(this.#digest.finish(this.#length), encoding);
  }

  _transform(chunk: unknown, encoding: string, done: Done): void {
    this.#digest.update(toData(chunk, 'chunk', encoding));
    done();
  }

  _flush(done: Done): void {
    this.push(asBuffer(this.#digest.finish(this.#length)));
    done();
  }
}

export class Hmac extends LazyTransform {
  readonly #digest: Digest;
  #isFinalized = false;

  constructor(algorithm: unknown, key: unknown, options?: Options) {
    super(options);
    checkType(algorithm, 'hmac', 'string');
    const secret = new Uint8Array(readSecret(key, 'key', options?.encoding));
    this.#digest = new Digest(readHash(algorithm, 'hmac'), secret);
  }

  update(data: unknown, encoding?: unknown): this {
    if (this.#isFinalized) throw finalized();
    this.#digest.update(toData(data, 'data', encoding));
    return this;
  }

  /** As on Node, a second digest is empty. */
  digest(encoding?: unknown): Output {
    const bytes = this.#isFinalized ? new Uint8Array(0) : this.#digest.finish();
    this.#isFinalized = true;
    return toOutput(bytes, encoding);
  }

  _transform(chunk: unknown, encoding: string, done: Done): void {
    this.#digest.update(toData(chunk, 'chunk', encoding));
    done();
  }

  _flush(done: Done): void {
    this.push(this.digest());
    done();
  }
}

export function hash(algorithm: unknown, data: unknown, options: string | Options = 'hex'): Output {
  const settings = typeof options === 'object' ? options : { outputEncoding: options };
  const { outputEncoding = 'hex' } = settings;
  checkType(outputEncoding, 'outputEncoding', 'string');
  if (outputEncoding !== 'buffer' && !Buffer.isEncoding(outputEncoding as string)) {
    throw invalidValue('outputEncoding', outputEncoding);
  }
  const digest = startDigest(algorithm).update(toData(data, 'input'));
  return toOutput(digest.finish(readOutputLength(digest, settings)), outputEncoding);
}
