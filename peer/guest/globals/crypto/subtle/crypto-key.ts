/**
 * `CryptoKey`, and what each one holds.
 * @module
 */
import { coded, defineInterface, illegalConstructor, toText } from '../../web-idl/web-idl.js';
import type { KeyData } from '../worker.js';
import { domError, typeError } from './algorithms.js';

export interface KeyAlgorithm {
  name: string;
  hash?: { name: string };
  length?: number;
  namedCurve?: string;
  modulusLength?: number;
  publicExponent?: Uint8Array;
}

/** A secret key's bytes, or an asymmetric key. */
export type Material = Uint8Array | KeyData;

export interface Key {
  material: Material;
  algorithm: KeyAlgorithm;
  extractable: boolean;
  usages: KeyUsage[];
}

const USAGES: KeyUsage[] = [
  'encrypt',
  'decrypt',
  'sign',
  'verify',
  'deriveKey',
  'deriveBits',
  'wrapKey',
  'unwrapKey',
];

/** `shown` is what the getters give. It is a copy, so changing it changes nothing about the key. */
const contents = new WeakMap<object, { key: Key; shown: Pick<Key, 'algorithm' | 'usages'> }>();

function contentOf(cryptoKey: object): NonNullable<ReturnType<typeof contents.get>> {
  const content = contents.get(cryptoKey);
  if (!content) throw coded(new TypeError('Value of "this" must be of type CryptoKey'), 'ERR_INVALID_THIS');
  return content;
}

export function typeOf(material: Material): KeyType {
  return material instanceof Uint8Array ? 'secret' : material.type;
}

export class CryptoKey {
  constructor() {
    throw illegalConstructor();
  }

  get type(): KeyType {
    return typeOf(contentOf(this).key.material);
  }

  get extractable(): boolean {
    return contentOf(this).key.extractable;
  }

  get algorithm(): KeyAlgorithm {
    return contentOf(this).shown.algorithm;
  }

  get usages(): KeyUsage[] {
    return contentOf(this).shown.usages;
  }
}

defineInterface(CryptoKey, ['type', 'extractable', 'algorithm', 'usages']);

export function createKey(key: Key): CryptoKey {
  if (key.usages.length === 0 && typeOf(key.material) !== 'public') {
    throw domError('SyntaxError', `Usages cannot be empty for a ${typeOf(key.material)} key.`);
  }
  const algorithm = { ...key.algorithm };
  if (algorithm.hash) algorithm.hash = { ...algorithm.hash };
  const cryptoKey = Object.create(CryptoKey.prototype) as CryptoKey;
  contents.set(cryptoKey, { key, shown: { algorithm, usages: [...key.usages] } });
  return cryptoKey;
}

/** Gives nothing for a value that is no `CryptoKey`. */
export function findKey(value: unknown): Key | undefined {
  return contents.get(value as object)?.key;
}

export function readKey(value: unknown): Key {
  const key = findKey(value);
  if (!key) throw typeError('ERR_INVALID_ARG_TYPE', 'The key is not of type CryptoKey.');
  return key;
}

export function readUsages(given: unknown): KeyUsage[] {
  if (typeof given !== 'object' || given === null || !(Symbol.iterator in given)) {
    throw typeError('ERR_INVALID_ARG_TYPE', 'The key usages can not be converted to sequence.');
  }
  const usages = Array.from(given as Iterable<unknown>, toText);
  const unknown = usages.find((usage) => !USAGES.includes(usage as KeyUsage));
  if (unknown === undefined) return [...new Set(usages as KeyUsage[])];
  throw typeError('ERR_INVALID_ARG_VALUE', `'${unknown}' is not a valid enum value of type KeyUsage.`);
}
