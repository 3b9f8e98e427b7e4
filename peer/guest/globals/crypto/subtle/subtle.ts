/**
 * `crypto.subtle`: reads each method's arguments, and enforces a key's algorithm and usages.
 * @module
 */
import type { Install } from '../../../lazy-modules/scope.js';
import {
  defineInterface,
  illegalConstructor,
  isObject,
  requireArguments,
  toText,
} from '../../web-idl/web-idl.js';
import { Digest } from '../digest.js';
import { connect } from '../worker.js';
import {
  domError,
  plainHashName,
  readAlgorithm,
  readHash,
  toBytes,
  typeError,
  type Algorithm,
} from './algorithms.js';
import { CryptoKey, findKey, readKey, readUsages, type Key, type Material } from './crypto-key.js';
import { attempt } from './failures.js';
import { exportKey, generateKey, importKey, keyFrom, secretLength, type Jwk, type Rights } from './keys.js';
import { deriveBits, runCipher, sign, verify } from './operations.js';

const FORMATS = ['raw', 'spki', 'pkcs8', 'jwk'];

/** AES-KW takes a whole number of these. */
const KEY_WRAP_BLOCK_BYTES = 8;

function readFormat(given: unknown): KeyFormat {
  const format = toText(given);
  if (FORMATS.includes(format)) return format as KeyFormat;
  throw typeError('ERR_INVALID_ARG_VALUE', `'${format}' is not a valid enum value of type KeyFormat.`);
}

function readRights(extractable: unknown, usages: unknown): Rights {
  return { extractable: Boolean(extractable), usages: readUsages(usages) };
}

function readJwk(given: unknown): Jwk {
  if (isObject(given) || given === undefined || given === null) return { ...given };
  throw typeError('ERR_INVALID_ARG_TYPE', 'The key data can not be converted to a dictionary');
}

/** Reads an algorithm and a key, which must be meant for it and for this use. */
function readUse(identifier: unknown, cryptoKey: unknown, usage: KeyUsage): [Algorithm, Key] {
  const key = readKey(cryptoKey);
  const algorithm = readAlgorithm(identifier, usage);
  if (key.algorithm.name !== algorithm.name || !key.usages.includes(usage)) {
    throw domError('InvalidAccessError', `Unable to use this key to ${usage} with ${algorithm.name}`);
  }
  return [algorithm, key];
}

function jwkText(jwk: JsonWebKey, { name }: Algorithm): Uint8Array {
  const text = JSON.stringify(jwk);
  const blocks = Math.ceil(text.length / KEY_WRAP_BLOCK_BYTES);
  return new TextEncoder().encode(name === 'AES-KW' ? text.padEnd(blocks * KEY_WRAP_BLOCK_BYTES) : text);
}

/** Each method checks how many arguments it got, and so takes them as a list. */
class SubtleCrypto {
  constructor() {
    throw illegalConstructor();
  }

  encrypt(...given: unknown[]): Promise<ArrayBuffer> {
    return promising(given, ['algorithm', 'key', 'data'], (algorithm, key, data) => {
      const bytes = toBytes(data, 'The data');
      return runCipher(...readUse(algorithm, key, 'encrypt'), true, bytes).buffer;
    });
  }

  decrypt(...given: unknown[]): Promise<ArrayBuffer> {
    return promising(given, ['algorithm', 'key', 'data'], (algorithm, key, data) => {
      const bytes = toBytes(data, 'The data');
      return runCipher(...readUse(algorithm, key, 'decrypt'), false, bytes).buffer;
    });
  }

  sign(...given: unknown[]): Promise<ArrayBuffer> {
    return promising(given, ['algorithm', 'key', 'data'], (algorithm, key, data) => {
      const bytes = toBytes(data, 'The data');
      return sign(...readUse(algorithm, key, 'sign'), bytes).buffer;
    });
  }

  verify(...given: unknown[]): Promise<boolean> {
    return promising(given, ['algorithm', 'key', 'signature', 'data'], (algorithm, key, signature, data) => {
      const signed = [toBytes(signature, 'The signature'), toBytes(data, 'The data')] as const;
      return verify(...readUse(algorithm, key, 'verify'), ...signed);
    });
  }

  digest(...given: unknown[]): Promise<ArrayBuffer> {
    return promising(given, ['algorithm', 'data'], (algorithm, data) => {
      const bytes = toBytes(data, 'The data');
      return new Digest(plainHashName(readHash(algorithm))).update(bytes).finish().buffer;
    });
  }

  generateKey(...given: unknown[]): Promise<CryptoKey | CryptoKeyPair> {
    return promising(given, ['algorithm', 'extractable', 'keyUsages'], (algorithm, extractable, usages) => {
      const rights = readRights(extractable, usages);
      return generateKey(readAlgorithm(algorithm, 'generateKey'), rights);
    });
  }

  deriveKey(...given: unknown[]): Promise<CryptoKey> {
    const names = ['algorithm', 'baseKey', 'derivedKeyType', 'extractable', 'keyUsages'];
    return promising(given, names, async (algorithm, key, derivedType, extractable, usages) => {
      const rights = readRights(extractable, usages);
      const imported = readAlgorithm(derivedType, 'importKey');
      const sized = readAlgorithm(derivedType, 'getKeyLength');
      const bits = await deriveBits(...readUse(algorithm, key, 'deriveKey'), secretLength(sized));
      return importKey('raw', bits, imported, rights);
    });
  }

  deriveBits(...given: unknown[]): Promise<ArrayBuffer> {
    return promising(given, ['algorithm', 'baseKey'], async (algorithm, key, length) => {
      const bits = length === undefined || length === null ? undefined : Number(length) >>> 0;
      return (await deriveBits(...readUse(algorithm, key, 'deriveBits'), bits)).buffer;
    });
  }

  importKey(...given: unknown[]): Promise<CryptoKey> {
    const names = ['format', 'keyData', 'algorithm', 'extractable', 'keyUsages'];
    return promising(given, names, (formatName, keyData, algorithm, extractable, usages) => {
      const format = readFormat(formatName);
      const data = format === 'jwk' ? readJwk(keyData) : toBytes(keyData, 'The key data');
      const rights = readRights(extractable, usages);
      return importKey(format, data, readAlgorithm(algorithm, 'importKey'), rights);
    });
  }

  exportKey(...given: unknown[]): Promise<ArrayBuffer | JsonWebKey> {
    return promising(given, ['format', 'key'], (format, key) => {
      const exported = exportKey(readFormat(format), readKey(key));
      return exported instanceof Uint8Array ? exported.buffer : exported;
    });
  }

  wrapKey(...given: unknown[]): Promise<ArrayBuffer> {
    const names = ['format', 'key', 'wrappingKey', 'wrapAlgorithm'];
    return promising(given, names, (formatName, cryptoKey, wrappingKey, wrapAlgorithm) => {
      const format = readFormat(formatName);
      const wrapped = readKey(cryptoKey);
      const [algorithm, key] = readUse(wrapAlgorithm, wrappingKey, 'wrapKey');
      const exported = exportKey(format, wrapped);
      const bytes = exported instanceof Uint8Array ? exported : jwkText(exported, algorithm);
      return runCipher(algorithm, key, true, bytes).buffer;
    });
  }

  unwrapKey(...given: unknown[]): Promise<CryptoKey> {
    const names = ['format', 'wrappedKey', 'unwrappingKey', 'unwrapAlgorithm', 'unwrappedKeyAlgorithm'];
    return promising(given, [...names, 'extractable', 'keyUsages'], (formatName, wrapped, key, ...rest) => {
      const [unwrapAlgorithm, keyAlgorithm, extractable, usages] = rest;
      const format = readFormat(formatName);
      const bytes = toBytes(wrapped, 'The wrapped key');
      const rights = readRights(extractable, usages);
      const algorithm = readAlgorithm(keyAlgorithm, 'importKey');
      const plain = runCipher(...readUse(unwrapAlgorithm, key, 'unwrapKey'), false, bytes);
      const parse = (): Jwk => readJwk(JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(plain)));
      return importKey(format, format === 'jwk' ? attempt('DataError', parse) : plain, algorithm, rights);
    });
  }
}

/** Runs a method at once, so that it sees its arguments as they are now. Whatever it throws becomes a rejection. */
function promising<Result>(
  given: unknown[],
  names: string[],
  method: (...given: unknown[]) => Result | Promise<Result>,
): Promise<Result> {
  return new Promise((resolve) => {
    requireArguments(given.length, ...names);
    resolve(method(...given));
  });
}

defineInterface(SubtleCrypto);

/** What `node:crypto` needs of a `CryptoKey`. */
export interface KeyAccess {
  /** Gives nothing for a value that is no `CryptoKey`. */
  materialOf: (value: unknown) => Material | undefined;
  fromMaterial: (material: Material, algorithm: unknown, extractable: unknown, usages: unknown) => CryptoKey;
}

const keyAccess: KeyAccess = {
  materialOf: (value) => findKey(value)?.material,
  fromMaterial(material, identifier, extractable, usages) {
    const algorithm = readAlgorithm(identifier, 'importKey');
    if (material instanceof Uint8Array !== 'secret' in algorithm.usages) {
      throw domError('NotSupportedError', `${algorithm.name} takes another type of key`);
    }
    return keyFrom(material, algorithm, readRights(extractable, usages));
  },
};

export const install: Install = (scope) => {
  connect(scope);
  return {
    SubtleCrypto,
    CryptoKey,
    subtle: Object.create(SubtleCrypto.prototype) as SubtleCrypto,
    ...keyAccess,
  };
};
