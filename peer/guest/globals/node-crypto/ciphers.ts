/**
 * `Cipheriv` and `Decipheriv`.
 * @module
 */
import { Buffer } from 'buffer';
import type { StringDecoder } from 'string_decoder';
import { cipherNamed, leftOut, type CipherInfo } from '../../../../shared/crypto/algorithms.js';
import { RunningCipher } from '../crypto/cipher.js';
import { areEqual } from '../crypto/digest.js';
import { ask, MAX_GCM_IV_BYTES, scope } from '../crypto/worker.js';
import { checkType, coded, invalidValue } from '../node/errors.js';
import { asBuffer, toBytes, toData, type Options, type Output } from './arguments.js';
import { readSecret } from './key-objects.js';
import { LazyTransform, type Done } from './lazy-transform.js';

const FULL_TAG_BYTES = 16;
const GCM_TAG_BYTES = [4, 8, 12, 13, 14, 15, 16];

function readCipher(name: unknown): CipherInfo {
  checkType(name, 'cipher', 'string');
  const info = cipherNamed(name as string);
  if (info) return info;
  if (ask('describeCipher', name as string))
    throw leftOut(`The cipher ${name as string}`, 'see getCiphers()');
  throw coded(Error, 'ERR_CRYPTO_UNKNOWN_CIPHER', 'Unknown cipher');
}

function fitsIv({ mode, ivBytes }: CipherInfo, length: number): boolean {
  return mode === 'gcm' ? length > 0 && length <= MAX_GCM_IV_BYTES : length === ivBytes;
}

function fitsTag({ mode }: CipherInfo, length: number): boolean {
  return mode === 'gcm' ? GCM_TAG_BYTES.includes(length) : length > 0 && length <= FULL_TAG_BYTES;
}

function invalidTag(length: number): Error {
  return coded(TypeError, 'ERR_CRYPTO_INVALID_AUTH_TAG', `Invalid authentication tag length: ${length}`);
}

function invalidState(operation: string): Error {
  return coded(Error, 'ERR_CRYPTO_INVALID_STATE', `Invalid state for operation ${operation}`);
}

function newDecoder(encoding: unknown): StringDecoder {
  const decoders = scope.load('string-decoder')['node:string_decoder'] as {
    StringDecoder: typeof StringDecoder;
  };
  return new decoders.StringDecoder(encoding as BufferEncoding);
}

/** The tag of each cipher: the one that it made, or the one that it was given to check. */
const tags = new WeakMap<object, Uint8Array>();

/** Reads what the two classes keep private from each other. */
let stateOf: (cipher: CipherBase) => {
  cipher: RunningCipher;
  tagBytes: number | undefined;
  isFinal: boolean;
};

class CipherBase extends LazyTransform {
  readonly #cipher: RunningCipher;
  readonly #isEncrypting: boolean;
  readonly #tagBytes: number | undefined;
  #decoder: StringDecoder | undefined;
  #isFinal = false;

  static {
    stateOf = (base) => ({ cipher: base.#cipher, tagBytes: base.#tagBytes, isFinal: base.#isFinal });
  }

  constructor(isEncrypting: boolean, name: unknown, givenKey: unknown, givenIv: unknown, options?: Options) {
    super(options);
    checkType(name, 'cipher', 'string');
    const key = readSecret(givenKey, 'key', options?.encoding);
    const iv = givenIv === null ? new Uint8Array(0) : toBytes(givenIv, 'iv');
    const tagBytes = (options?.authTagLength ?? undefined) as number | undefined;
    if (tagBytes !== undefined && tagBytes !== tagBytes >>> 0)
      throw invalidValue('options.authTagLength', tagBytes);
    const info = readCipher(name);
    if (!fitsIv(info, iv.length))
      throw coded(TypeError, 'ERR_CRYPTO_INVALID_IV', 'Invalid initialization vector');
    this.#cipher = new RunningCipher(info, { key, iv, isEncrypting });
    if (this.#cipher.isAuthenticated && tagBytes !== undefined && !fitsTag(info, tagBytes))
      throw invalidTag(tagBytes);
    if (key.length !== info.keyBytes)
      throw coded(RangeError, 'ERR_CRYPTO_INVALID_KEYLEN', 'Invalid key length');
    this.#isEncrypting = isEncrypting;
    this.#tagBytes = tagBytes ?? (info.mode === 'poly1305' ? FULL_TAG_BYTES : undefined);
  }

  update(data: unknown, inputEncoding?: unknown, outputEncoding?: unknown): Output {
    const bytes = toData(data, 'data', inputEncoding);
    if (this.#isFinal) throw new Error('Trying to add data in unsupported state');
    const output = asBuffer(this.#cipher.update(bytes));
    return this.#decoderFor(outputEncoding)?.write(output) ?? output;
  }

  final(outputEncoding?: unknown): Output {
    if (this.#isFinal) throw coded(Error, 'ERR_CRYPTO_INVALID_STATE', 'Invalid state');
    this.#isFinal = true;
    const output = asBuffer(this.#cipher.final());
    if (this.#cipher.isAuthenticated) this.#authenticate();
    return this.#decoderFor(outputEncoding)?.end(output) ?? output;
  }

  setAutoPadding(isPadded?: unknown): this {
    if (this.#isFinal) throw invalidState('setAutoPadding');
    this.#cipher.isPadded = Boolean(isPadded);
    return this;
  }

  setAAD(data: unknown, options?: Options): this {
    const bytes = toBytes(data, 'aadbuf', options?.encoding);
    if (this.#isFinal || !this.#cipher.addAad(bytes)) throw invalidState('setAAD');
    return this;
  }

  _transform(chunk: unknown, encoding: string, done: Done): void {
    this.push(this.update(chunk, encoding));
    done();
  }

  _flush(done: Done): void {
    try {
      this.push(this.final());
    } catch (thrown) {
      return done(thrown);
    }
    done();
  }

  #authenticate(): void {
    const given = tags.get(this);
    if (this.#isEncrypting) tags.set(this, this.#cipher.tag(this.#tagBytes ?? FULL_TAG_BYTES));
    else if (!given || !areEqual(given, this.#cipher.tag(given.length))) {
      throw new Error('Unsupported state or unable to authenticate data');
    }
  }

  /** A character, or a group of base64, may be split between two outputs. */
  #decoderFor(encoding: unknown): StringDecoder | undefined {
    if (!encoding || encoding === 'buffer') return undefined;
    const decoder = newDecoder(encoding);
    this.#decoder ??= decoder;
    if (Reflect.get(decoder, 'encoding') !== Reflect.get(this.#decoder, 'encoding')) {
      throw invalidValue('outputEncoding', encoding, 'cannot be changed');
    }
    return this.#decoder;
  }
}

export class Cipheriv extends CipherBase {
  constructor(name: unknown, key: unknown, iv: unknown, options?: Options) {
    super(true, name, key, iv, options);
  }

  getAuthTag(): Buffer {
    const tag = tags.get(this);
    if (!tag) throw invalidState('getAuthTag');
    return Buffer.from(tag);
  }
}

export class Decipheriv extends CipherBase {
  constructor(name: unknown, key: unknown, iv: unknown, options?: Options) {
    super(false, name, key, iv, options);
  }

  setAuthTag(given: unknown, encoding?: unknown): this {
    const tag = toBytes(given, 'buffer', encoding);
    const { cipher, tagBytes = tag.length, isFinal } = stateOf(this);
    if (isFinal || !cipher.isAuthenticated || tags.has(this)) throw invalidState('setAuthTag');
    if (tag.length !== tagBytes || !fitsTag(cipher.info, tagBytes)) throw invalidTag(tag.length);
    tags.set(this, new Uint8Array(tag));
    return this;
  }
}

export function getCipherInfo(name: unknown, { keyLength, ivLength }: Options = {}): object | undefined {
  checkType(name, 'nameOrNid', 'string');
  const info = cipherNamed(name as string);
  if (!info || (keyLength ?? info.keyBytes) !== info.keyBytes) return undefined;
  const length = Number(ivLength ?? info.ivBytes);
  const description = fitsIv(info, length) ? ask('describeCipher', info.name) : undefined;
  return description && length > 0 ? { ...description, ivLength: length } : description;
}
