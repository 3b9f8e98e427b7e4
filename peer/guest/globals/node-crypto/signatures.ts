/**
 * What `node:crypto` does with an asymmetric key: signing, verifying and RSA encryption.
 * @module
 */
import type { Buffer } from 'buffer';
import { ByteList, checkMessageLength } from '../crypto/digest.js';
import {
  ask,
  preparePrivateKey,
  RSA_CONSTANTS,
  type RsaOperation,
  type SignatureSettings,
} from '../crypto/worker.js';
import { coded, invalidValue } from '../node/errors.js';
import {
  asBuffer,
  callBack,
  readCallback,
  readHash,
  toBytes,
  toData,
  toOutput,
  type Options,
  type Output,
} from './arguments.js';
import { readAsymmetricKey } from './key-objects.js';
import { LazyWritable, type Done } from './lazy-transform.js';

function readInteger(options: Options, name: string): number | undefined {
  const value = options[name];
  if (value === undefined || value === Number(value) >> 0) return value;
  throw invalidValue(`options.${name}`, value);
}

/** The settings are given beside the key. */
function readSettings(key: unknown): SignatureSettings {
  const options = Object(key) as Options;
  const { dsaEncoding = 'der' } = options;
  if (dsaEncoding !== 'der' && dsaEncoding !== 'ieee-p1363')
    throw invalidValue('options.dsaEncoding', dsaEncoding);
  return {
    padding: readInteger(options, 'padding'),
    saltLength: readInteger(options, 'saltLength'),
    dsaEncoding,
  };
}

/** Checks the arguments, and gives the work that remains. */
function prepareSigning(hash: string | undefined, message: Uint8Array, key: unknown): () => Buffer {
  if (!key) throw coded(Error, 'ERR_CRYPTO_SIGN_KEY_REQUIRED', 'No key provided to sign');
  checkMessageLength(message.length, hash, 'A signature');
  const settings = readSettings(key);
  const privateKey = readAsymmetricKey(key, true);
  return () => asBuffer(ask('sign', preparePrivateKey(privateKey), hash, message, settings));
}

function prepareVerifying(
  hash: string | undefined,
  message: Uint8Array,
  key: unknown,
  signature: Uint8Array,
): () => boolean {
  checkMessageLength(message.length, hash, 'A signature');
  const settings = readSettings(key);
  const { der } = readAsymmetricKey(key, false);
  return () => ask('verify', der, hash, message, settings, signature);
}

function optionalHash(algorithm: unknown): string | undefined {
  return algorithm === undefined || algorithm === null ? undefined : readHash(algorithm, 'algorithm');
}

function finish<Result>(work: () => Result, callback: unknown): Result | undefined {
  if (callback === undefined) return work();
  callBack(readCallback(callback), () => [work()]);
  return undefined;
}

export function sign(
  algorithm: unknown,
  data: unknown,
  key: unknown,
  callback?: unknown,
): Buffer | undefined {
  return finish(prepareSigning(optionalHash(algorithm), toBytes(data, 'data'), key), callback);
}

export function verify(
  algorithm: unknown,
  data: unknown,
  key: unknown,
  signature: unknown,
  callback?: unknown,
): boolean | undefined {
  const signed = toBytes(signature, 'signature');
  return finish(prepareVerifying(optionalHash(algorithm), toBytes(data, 'data'), key, signed), callback);
}

/** Collects a message, since the worker needs all of it at once. */
class Message {
  readonly hash: string;
  #bytes: ByteList | undefined = new ByteList();

  constructor(algorithm: unknown) {
    this.hash = readHash(algorithm, 'algorithm');
  }

  add(data: unknown, encoding: unknown): void {
    const added = toData(data, 'data', encoding);
    const bytes = this.#open();
    checkMessageLength(bytes.length + added.length, this.hash, 'A signature');
    bytes.add(added);
  }

  take(): Uint8Array {
    const { bytes } = this.#open();
    this.#bytes = undefined;
    return bytes;
  }

  #open(): ByteList {
    if (!this.#bytes) throw coded(Error, 'ERR_CRYPTO_INVALID_STATE', 'Not initialised');
    return this.#bytes;
  }
}

const messages = new WeakMap<object, Message>();

class MessageWriter extends LazyWritable {
  constructor(algorithm: unknown, options?: Options) {
    super(options);
    messages.set(this, new Message(algorithm));
  }

  update(data: unknown, encoding?: unknown): this {
    (messages.get(this) as Message).add(data, encoding);
    return this;
  }

  _write(chunk: unknown, encoding: string, done: Done): void {
    this.update(chunk, encoding);
    done();
  }
}

export class Sign extends MessageWriter {
  sign(key: unknown, encoding?: unknown): Output {
    const message = messages.get(this) as Message;
    return toOutput(prepareSigning(message.hash, message.take(), key)(), encoding);
  }
}

export class Verify extends MessageWriter {
  verify(key: unknown, signature: unknown, encoding?: unknown): boolean {
    const message = messages.get(this) as Message;
    return prepareVerifying(message.hash, message.take(), key, toBytes(signature, 'signature', encoding))();
  }
}

export function rsaFunction(operation: RsaOperation): (key: unknown, data: unknown) => Buffer {
  const isEncryption = operation === 'publicEncrypt' || operation === 'privateDecrypt';
  const usualPadding = isEncryption ? RSA_CONSTANTS.RSA_PKCS1_OAEP_PADDING : RSA_CONSTANTS.RSA_PKCS1_PADDING;
  return (key, data) => {
    const der = operation.startsWith('private')
      ? preparePrivateKey(readAsymmetricKey(key, true))
      : readAsymmetricKey(key, false).der;
    const { padding, oaepHash, oaepLabel, encoding } = Object(key) as Options;
    const settings = {
      padding: Number(padding) || usualPadding,
      oaepHash: oaepHash === undefined ? undefined : readHash(oaepHash, 'key.oaepHash'),
    };
    const label = oaepLabel === undefined ? undefined : toBytes(oaepLabel, 'key.oaepLabel', encoding);
    return asBuffer(ask('runRsa', operation, der, toBytes(data, 'buffer', encoding), settings, label));
  };
}
