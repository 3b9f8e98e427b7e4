/**
 * The algorithms of Web Crypto, and the reading of the arguments that name one.
 * @module
 */
import { bytesOf, coded, isObject, toText } from '../../web-idl/web-idl.js';

export type Operation = KeyUsage | 'generateKey' | 'importKey' | 'getKeyLength';

export interface Description {
  family: 'aes' | 'hmac' | 'derivation' | 'rsa' | 'ec' | 'octet';
  /** What a key of each type may be used for. */
  usages: Partial<Record<KeyType, KeyUsage[]>>;
  /** The parameters of signing, encrypting or deriving. A name that ends in `?` is optional. */
  parameters: string[];
}

const SIGNING: Description['usages'] = { private: ['sign'], public: ['verify'] };
const DERIVING: KeyUsage[] = ['deriveKey', 'deriveBits'];
const AGREEING: Description['usages'] = { private: DERIVING, public: [] };
const WRAPPING: KeyUsage[] = ['wrapKey', 'unwrapKey'];
const ENCRYPTING: Description['usages'] = { secret: ['encrypt', 'decrypt', ...WRAPPING] };

function describe(
  family: Description['family'],
  usages: Description['usages'],
  ...parameters: string[]
): Description {
  return { family, usages, parameters };
}

const ALGORITHMS: Record<string, Description> = {
  'AES-CBC': describe('aes', ENCRYPTING, 'iv'),
  'AES-CTR': describe('aes', ENCRYPTING, 'counter', 'length'),
  'AES-GCM': describe('aes', ENCRYPTING, 'iv', 'additionalData?', 'tagLength?'),
  'AES-KW': describe('aes', { secret: WRAPPING }),
  HMAC: describe('hmac', { secret: ['sign', 'verify'] }),
  HKDF: describe('derivation', { secret: DERIVING }, 'hash', 'salt', 'info'),
  PBKDF2: describe('derivation', { secret: DERIVING }, 'hash', 'salt', 'iterations'),
  'RSASSA-PKCS1-v1_5': describe('rsa', SIGNING),
  'RSA-PSS': describe('rsa', SIGNING, 'saltLength'),
  'RSA-OAEP': describe(
    'rsa',
    { private: ['decrypt', 'unwrapKey'], public: ['encrypt', 'wrapKey'] },
    'label?',
  ),
  ECDSA: describe('ec', SIGNING, 'hash'),
  ECDH: describe('ec', AGREEING, 'public'),
  Ed25519: describe('octet', SIGNING),
  Ed448: describe('octet', SIGNING, 'context?'),
  X25519: describe('octet', AGREEING, 'public'),
  X448: describe('octet', AGREEING, 'public'),
};

/** The parameters of making a key. A family that is absent cannot do the operation. */
const KEY_PARAMETERS: Partial<Record<Operation, Partial<Record<Description['family'], string[]>>>> = {
  generateKey: {
    aes: ['length'],
    hmac: ['hash', 'length?'],
    rsa: ['modulusLength', 'publicExponent', 'hash'],
    ec: ['namedCurve'],
    octet: [],
  },
  importKey: {
    aes: [],
    hmac: ['hash', 'length?'],
    derivation: [],
    rsa: ['hash'],
    ec: ['namedCurve'],
    octet: [],
  },
  getKeyLength: { aes: ['length'], hmac: ['hash', 'length?'], derivation: [] },
};

const HASH_NAMES = ['SHA-1', 'SHA-256', 'SHA-384', 'SHA-512'];
const CURVES = ['P-256', 'P-384', 'P-521'];

/** An algorithm with its parameters checked. It has only those of the operation that it was read for. */
export interface Algorithm extends Description {
  name: string;
  hash: string;
  namedCurve: string;
  public: unknown;
  length?: number;
  tagLength?: number;
  modulusLength: number;
  saltLength: number;
  iterations: number;
  publicExponent: Uint8Array;
  iv: Uint8Array;
  counter: Uint8Array;
  salt: Uint8Array;
  info: Uint8Array;
  additionalData?: Uint8Array;
  label?: Uint8Array;
  context?: Uint8Array;
}

export function domError(name: string, message: string, cause?: unknown): DOMException {
  return new DOMException(message, (cause === undefined ? name : { name, cause }) as string);
}

export function typeError(code: string, message: string): TypeError {
  return coded(new TypeError(message), code);
}

export function toBytes(value: unknown, subject: string): Uint8Array {
  const bytes = bytesOf(value);
  if (bytes) return bytes;
  throw typeError(
    'ERR_INVALID_ARG_TYPE',
    `${subject} is not instance of ArrayBuffer, Buffer, TypedArray, or DataView.`,
  );
}

function toCount(value: unknown, subject: string): number {
  const count = Math.trunc(Number(value));
  if (!Number.isFinite(count)) throw typeError('ERR_INVALID_ARG_TYPE', `${subject} is not a finite number.`);
  if (count >= 0 && count < 2 ** 32) return count;
  throw typeError('ERR_OUT_OF_RANGE', `${subject} is outside the expected range of 0 to 4294967295.`);
}

function required(fields: Record<string, unknown>, name: string): unknown {
  const value = fields[name];
  if (value !== undefined) return value;
  throw typeError(
    'ERR_MISSING_OPTION',
    `Failed to normalize algorithm: '${name}' is required in the algorithm.`,
  );
}

function fieldsOf(identifier: unknown): Record<string, unknown> {
  return isObject(identifier) ? (identifier as Record<string, unknown>) : { name: toText(identifier) };
}

function unrecognized(name: string): DOMException {
  return domError('NotSupportedError', `Unrecognized algorithm name: ${name}`);
}

/** The one of `names` that the identifier gives, in any case. */
function nameAmong(names: string[], fields: Record<string, unknown>): string {
  const given = toText(required(fields, 'name'));
  const name = names.find((each) => each.toUpperCase() === given.toUpperCase());
  if (name === undefined) throw unrecognized(given);
  return name;
}

export function readHash(identifier: unknown): string {
  return nameAmong(HASH_NAMES, fieldsOf(identifier));
}

/** OpenSSL's name for one of Web Crypto's hashes. */
export function plainHashName(name: string): string {
  return name.replace('SHA-', 'sha');
}

function readParameter(name: string, value: unknown): unknown {
  if (name === 'hash') return readHash(value);
  if (name === 'public') return value;
  if (name === 'namedCurve') {
    if (CURVES.includes(toText(value))) return toText(value);
    throw domError('NotSupportedError', 'Unrecognized namedCurve');
  }
  const subject = `Failed to normalize algorithm: '${name}'`;
  return /length$|^iterations$/i.test(name) ? toCount(value, subject) : toBytes(value, subject);
}

export function readAlgorithm(identifier: unknown, operation: Operation): Algorithm {
  const fields = fieldsOf(identifier);
  const name = nameAmong(Object.keys(ALGORITHMS), fields);
  const description = ALGORITHMS[name] as Description;
  const isUsage = Object.values(description.usages).some((usages) => usages.includes(operation as KeyUsage));
  const parameters = isUsage ? description.parameters : KEY_PARAMETERS[operation]?.[description.family];
  if (!parameters) throw unrecognized(name);
  const algorithm: Record<string, unknown> = { ...description, name };
  for (const entry of parameters) {
    const parameter = entry.replace('?', '');
    const value = parameter === entry ? required(fields, parameter) : fields[parameter];
    if (value !== undefined) algorithm[parameter] = readParameter(parameter, value);
  }
  return algorithm as unknown as Algorithm;
}
