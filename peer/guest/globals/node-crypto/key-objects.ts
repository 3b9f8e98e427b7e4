/**
 * `KeyObject`, and the reading of every argument that gives a key or a key's encoding.
 * @module
 */
import { Buffer } from 'buffer';
import { cipherNamed } from '../../../../shared/crypto/algorithms.js';
import { areEqual } from '../crypto/digest.js';
import { exportJwk, importJwk } from '../crypto/jwk.js';
import type { Material } from '../crypto/subtle/crypto-key.js';
import type { KeyAccess } from '../crypto/subtle/subtle.js';
import { ask, scope, type KeyData, type KeyForm } from '../crypto/worker.js';
import { checkObject, coded, invalidType, invalidValue } from '../node/errors.js';
import { bytesOf, isObject, tagOf } from '../web-idl/web-idl.js';
import { asBuffer, toBytes, type Options } from './arguments.js';

const KEY_TYPES =
  'of type string or an instance of ArrayBuffer, Buffer, TypedArray, DataView, KeyObject, or CryptoKey';
const DER_TYPES = { public: ['pkcs1', 'spki'], private: ['pkcs1', 'pkcs8', 'sec1'] };

const materials = new WeakMap<object, Material>();

function webKeys(): KeyAccess {
  return scope.load('subtle') as unknown as KeyAccess;
}

/** What a `KeyObject` or a `CryptoKey` holds. Gives nothing for any other value. */
function materialOf(value: unknown): Material | undefined {
  const isCryptoKey = tagOf(value) === 'CryptoKey';
  return isCryptoKey ? webKeys().materialOf(value) : materials.get(value as object);
}

function typeOf(material: Material): KeyType {
  return material instanceof Uint8Array ? 'secret' : material.type;
}

function wrongKeyType(material: Material, expected: string): Error {
  const message = `Invalid key object type ${typeOf(material)}, expected ${expected}.`;
  return coded(TypeError, 'ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE', message);
}

export class KeyObject {
  constructor() {
    throw invalidValue('type', undefined);
  }

  static from(key: unknown): KeyObject {
    const material = materials.has(key as object) ? undefined : materialOf(key);
    if (!material) throw invalidType('key', 'an instance of CryptoKey', key);
    return keyObjectOf(material);
  }

  get type(): KeyType {
    return typeOf(materials.get(this) as Material);
  }

  equals(other: unknown): boolean {
    const [mine, theirs] = [materials.get(this) as Material, materials.get(other as object)];
    if (!theirs) throw invalidType('otherKeyObject', 'an instance of KeyObject', other);
    if (mine instanceof Uint8Array) return theirs instanceof Uint8Array && areEqual(mine, theirs);
    if (theirs instanceof Uint8Array || mine.keyType !== theirs.keyType) return false;
    // One EC key has several encodings.
    const identity = (key: KeyData): Uint8Array =>
      key.keyType === 'ec' ? Buffer.from(JSON.stringify(exportJwk(key))) : key.der;
    return areEqual(identity(mine), identity(theirs));
  }

  toCryptoKey(algorithm: unknown, extractable: unknown, usages: unknown): unknown {
    return webKeys().fromMaterial(materials.get(this) as Material, algorithm, extractable, usages);
  }
}

Object.defineProperty(KeyObject.prototype, Symbol.toStringTag, { value: 'KeyObject', configurable: true });

class SecretKeyObject extends KeyObject {
  get symmetricKeySize(): number {
    return (materials.get(this) as Uint8Array).length;
  }

  export(options: unknown = {}): Buffer | JsonWebKey {
    checkObject(options, 'options');
    const { format = 'buffer' } = options;
    const bytes = Buffer.from(materials.get(this) as Uint8Array);
    if (format === 'jwk') return { kty: 'oct', k: bytes.toString('base64url') };
    if (format !== 'buffer')
      throw invalidValue('options.format', format, "must be one of: undefined, 'buffer', 'jwk'");
    return bytes;
  }
}

class AsymmetricKeyObject extends KeyObject {
  get asymmetricKeyType(): string {
    return (materials.get(this) as KeyData).keyType;
  }

  get asymmetricKeyDetails(): object {
    const { modulusLength, publicExponent, ...rest } = (materials.get(this) as KeyData).details;
    return publicExponent === undefined
      ? rest
      : { modulusLength, publicExponent: BigInt(publicExponent), ...rest };
  }

  export(options: unknown): unknown {
    const key = materials.get(this) as KeyData;
    return exportKey(key, readKeyForm(options, 'options', key));
  }
}

class PublicKeyObject extends AsymmetricKeyObject {}
class PrivateKeyObject extends AsymmetricKeyObject {}

const CLASSES = { secret: SecretKeyObject, public: PublicKeyObject, private: PrivateKeyObject };

export function keyObjectOf(material: Material): KeyObject {
  const keyObject = Object.create(CLASSES[typeOf(material)].prototype) as KeyObject;
  materials.set(keyObject, material);
  return keyObject;
}

function incompatible(encoding: string, reason: string): Error {
  return coded(
    Error,
    'ERR_CRYPTO_INCOMPATIBLE_KEY_OPTIONS',
    `The selected key encoding ${encoding} ${reason}.`,
  );
}

/** Reads how a key of this type is to be written. */
export function readKeyForm(options: unknown, name: string, key: Pick<KeyData, 'type' | 'keyType'>): KeyForm {
  checkObject(options, name);
  const { format, type, cipher, passphrase, encoding } = options;
  const isEncrypted = key.type === 'private' && (cipher ?? passphrase ?? undefined) !== undefined;
  if (format === 'jwk' && isEncrypted) throw incompatible('jwk', 'does not support encryption');
  if (format === 'jwk') return { format };
  if (format !== 'pem' && format !== 'der') throw invalidValue(`${name}.format`, format);
  if (typeof type !== 'string' || !DER_TYPES[key.type].includes(type))
    throw invalidValue(`${name}.type`, type);
  if (type === 'pkcs1' && key.keyType !== 'rsa') throw incompatible(type, 'can only be used for RSA keys');
  if (type === 'sec1' && key.keyType !== 'ec') throw incompatible(type, 'can only be used for EC keys');
  if (!isEncrypted) return { format, type };
  if (typeof cipher !== 'string') throw invalidValue(`${name}.cipher`, cipher);
  if (format === 'der' && type !== 'pkcs8') throw incompatible(type, 'does not support encryption');
  if (typeof passphrase !== 'string' && !bytesOf(passphrase))
    throw invalidValue(`${name}.passphrase`, passphrase);
  if (!cipherNamed(cipher)) throw coded(Error, 'ERR_CRYPTO_UNKNOWN_CIPHER', 'Unknown cipher');
  return { format, type, cipher, passphrase: new Uint8Array(toBytes(passphrase, 'passphrase', encoding)) };
}

export function exportKey({ der }: KeyData, form: KeyForm): unknown {
  const exported = ask('exportKey', der, form);
  return exported instanceof Uint8Array ? asBuffer(exported) : exported;
}

/** The bytes of a secret key, in any of the forms that Node takes. They are not copied. */
export function readSecret(key: unknown, name: string, encoding?: unknown): Uint8Array {
  const material = materialOf(key) ?? (typeof key === 'string' ? toBytes(key, name, encoding) : bytesOf(key));
  if (!material) throw invalidType(name, KEY_TYPES, key);
  if (!(material instanceof Uint8Array)) throw wrongKeyType(material, 'secret');
  return material;
}

function isText(value: unknown): boolean {
  return typeof value === 'string' || bytesOf(value) !== undefined;
}

function parseKey(
  { key, format = 'pem', type, passphrase, encoding }: Options,
  wantsPrivate: boolean,
): KeyData {
  if (format === 'jwk') {
    checkObject(key, 'key.key');
    return importJwk(key, wantsPrivate);
  }
  if (!isText(key)) throw invalidType('key.key', KEY_TYPES, key);
  if (format !== 'pem' && format !== 'der') throw invalidValue('options.format', format);
  const types: unknown[] = wantsPrivate ? DER_TYPES.private : [...DER_TYPES.private, 'spki'];
  if ((format === 'der' || type !== undefined) && !types.includes(type))
    throw invalidValue('options.type', type);
  const secret = passphrase === undefined ? undefined : toBytes(passphrase, 'key.passphrase', encoding);
  const form = format === 'pem' ? format : (type as string);
  return ask('importKey', toBytes(key, 'key', encoding), form, wantsPrivate, secret);
}

/** Reads a key for an operation. Where a public key will do, a private key's object is given as it is. */
export function readAsymmetricKey(given: unknown, wantsPrivate: boolean): KeyData {
  if (isText(given)) return parseKey({ key: given }, wantsPrivate);
  if (!isObject(given)) throw invalidType('key', KEY_TYPES, given);
  const material = materialOf(given) ?? materialOf((given as Options).key);
  if (!material) return parseKey(given as Options, wantsPrivate);
  if (material instanceof Uint8Array || (wantsPrivate && material.type !== 'private')) {
    throw wrongKeyType(material, wantsPrivate ? 'private' : 'private or public');
  }
  return material;
}

export function createSecretKey(key: unknown, encoding?: unknown): KeyObject {
  return keyObjectOf(new Uint8Array(toBytes(key, 'key', encoding)));
}

export function createPublicKey(given: unknown): KeyObject {
  const material = materialOf(given) ?? materialOf((given as Options | undefined)?.key);
  if (!material) return keyObjectOf(readAsymmetricKey(given, false));
  if (material instanceof Uint8Array || material.type !== 'private') throw wrongKeyType(material, 'private');
  return keyObjectOf(ask('publicKeyOf', material.der));
}

export function createPrivateKey(given: unknown): KeyObject {
  if (materialOf(given) ?? materialOf((given as Options | undefined)?.key)) {
    throw invalidType(
      'key',
      'of type string or an instance of ArrayBuffer, Buffer, TypedArray, or DataView',
      given,
    );
  }
  return keyObjectOf(readAsymmetricKey(given, true));
}
