/**
 * The bridged functions that import, export and generate asymmetric keys. A peer holds each key as SPKI or PKCS #8.
 * Every other form is brought into one of those, and so passes the checks of `loadKey`.
 * @module
 */
import type { Buffer } from 'node:buffer';
import { createPrivateKey, createPublicKey, diffieHellman, type JsonWebKey } from 'node:crypto';
import { leftOut, pastLimit } from '../../../shared/crypto/algorithms.js';
import { fieldsOf, MAX_SECRET_BYTES, someBytes } from '../../../shared/crypto/inputs.js';
import type { KeyData } from '../../guest/globals/crypto/worker.js';
import type { BridgedFunction, BridgedRun } from '../lazy-modules/definition.js';
import { aCurve, ecdhWith, MAX_POINT_BYTES, newPrivateScalar } from './curves.js';
import * as der from './der.js';
import { decryptPem, decryptPkcs8, encryptPem, encryptPkcs8 } from './encrypted-keys.js';
import {
  EC_OID,
  loadKey,
  MAX_KEY_BYTES,
  OCTET_KEY_TYPES,
  rsaAlgorithm,
  writePkcs8,
  writeSpki,
  type LoadedKey,
} from './load-key.js';
import { asBuffer, failure } from './numbers.js';

/** Of a PEM file, which may hold a chain of certificates. */
const MAX_FILE_BYTES = 64 * 1024;

/** Of a number in a JWK, in base64url: a little over 16,384 bits. */
const MAX_JWK_FIELD_LENGTH = 2800;

const JWK_PUBLIC_FIELDS = ['kty', 'crv', 'n', 'e', 'x', 'y'];
const JWK_PRIVATE_FIELDS = [...JWK_PUBLIC_FIELDS, 'd', 'p', 'q', 'dp', 'dq', 'qi'];

const PRIVATE_LABELS = { pkcs8: 'PRIVATE KEY', pkcs1: 'RSA PRIVATE KEY', sec1: 'EC PRIVATE KEY' };
const ENCRYPTED_LABEL = 'ENCRYPTED PRIVATE KEY';

function describe({ object, encoded }: LoadedKey): KeyData {
  const { publicExponent, ...details } = object.asymmetricKeyDetails ?? {};
  return {
    type: object.type as KeyData['type'],
    keyType: String(object.asymmetricKeyType),
    details: { ...details, publicExponent: publicExponent?.toString() },
    der: encoded,
  };
}

function publicPartOf(key: LoadedKey): LoadedKey {
  if (key.object.type === 'public') return key;
  const object = createPublicKey(key.object);
  return { object, encoded: object.export({ format: 'der', type: 'spki' }) };
}

/** `kind` is the name of a curve, or of a key type such as `ed25519`. */
function algorithmOf(kind: unknown): Buffer {
  const type = OCTET_KEY_TYPES.find(({ name }) => name === kind);
  const oids = type ? [type.oid] : [EC_OID, aCurve(kind).oid];
  return der.write(der.SEQUENCE, ...oids.map(der.writeOid));
}

function aPassphrase(passphrase: unknown): Uint8Array {
  if (passphrase !== undefined) return someBytes(passphrase, 'A passphrase', MAX_SECRET_BYTES);
  throw failure('ERR_MISSING_PASSPHRASE', 'Passphrase required for encrypted key', TypeError);
}

/** Brings a key into SPKI or PKCS #8. `type` is Node's name for its form, or `certificate`. */
function toStandardForm(bytes: Buffer, type: unknown, passphrase: unknown): Buffer {
  if (bytes.length > MAX_KEY_BYTES) throw pastLimit(`A key may have ${MAX_KEY_BYTES} bytes in a peer`);
  const element = der.readElement(bytes);
  const { encoded } = element;
  const members = der.membersOf(element);
  const [first, second] = members.map(({ tag }) => tag);
  if (type === 'certificate') {
    const fields = der.membersOf(members[0]).filter(({ tag }) => tag !== der.FIRST_OPTION);
    // After the serial number, the algorithm, the issuer, the validity and the subject.
    return toStandardForm(der.write(der.SEQUENCE, der.contentOf(fields[5], der.SEQUENCE)), 'spki', undefined);
  }
  if (type === 'spki') {
    if (first === der.SEQUENCE && second === der.BIT_STRING) return encoded;
  } else if (first === der.INTEGER && second === der.SEQUENCE) {
    return encoded;
  } else if (type === 'pkcs8' && first === der.SEQUENCE && second === der.OCTET_STRING) {
    return toStandardForm(decryptPkcs8(members, aPassphrase(passphrase)), 'decrypted', undefined);
  } else if (type === 'pkcs1') {
    return (members.length === 2 ? writeSpki : writePkcs8)(rsaAlgorithm(), encoded);
  } else if (type === 'sec1') {
    const curve = der.contentOf(members[2], der.FIRST_OPTION);
    return writePkcs8(der.write(der.SEQUENCE, der.writeOid(EC_OID), curve), encoded);
  }
  throw der.undecodable();
}

/** The forms that a PEM file may hold, by label, in the order in which Node looks for a public key. */
const PEM_TYPES = new Map([
  ['PUBLIC KEY', 'spki'],
  ['RSA PUBLIC KEY', 'pkcs1'],
  ['CERTIFICATE', 'certificate'],
  [ENCRYPTED_LABEL, 'pkcs8'],
  ...Object.entries(PRIVATE_LABELS).map(([type, label]) => [label, type] as const),
]);

function fromPem(text: string, wantsPrivate: boolean, passphrase: unknown): Buffer {
  const blocks = der.readPem(text).filter(({ label }) => !wantsPrivate || label.endsWith('PRIVATE KEY'));
  for (const [label, type] of PEM_TYPES) {
    const block = blocks.find((each) => each.label === label);
    if (!block) continue;
    if (!block.encryption) return toStandardForm(block.der, type, passphrase);
    return toStandardForm(decryptPem(block, aPassphrase(passphrase)), type, undefined);
  }
  if (blocks.some(({ label }) => label === 'DSA PRIVATE KEY')) throw leftOut('DSA');
  throw der.undecodable();
}

function fromJwk(given: unknown, wantsPrivate: boolean): Buffer {
  const key: JsonWebKey = {};
  for (const name of wantsPrivate ? JWK_PRIVATE_FIELDS : JWK_PUBLIC_FIELDS) {
    const value = fieldsOf(given)[name];
    if (typeof value !== 'string') continue;
    if (value.length > MAX_JWK_FIELD_LENGTH)
      throw pastLimit(`The "${name}" of this JWK is too long for a peer`);
    key[name] = value;
  }
  if (!wantsPrivate) return createPublicKey({ key, format: 'jwk' }).export({ format: 'der', type: 'spki' });
  return createPrivateKey({ key, format: 'jwk' }).export({ format: 'der', type: 'pkcs8' });
}

function exportKey(run: BridgedRun, { object, encoded }: LoadedKey, options: unknown): unknown {
  const { format, type, cipher, passphrase } = fieldsOf(options);
  if (format === 'jwk') return object.export({ format });
  const form = { format: format as 'der', type: type as keyof typeof PRIVATE_LABELS };
  if (cipher === undefined) return object.export(form);
  if (object.type !== 'private') throw new TypeError('Only a private key can be encrypted');
  if (type === 'pkcs8') {
    const encrypted = encryptPkcs8(run, encoded, cipher, aPassphrase(passphrase));
    return format === 'der' ? encrypted : der.writePem({ label: ENCRYPTED_LABEL, der: encrypted });
  }
  const plain = object.export({ ...form, format: 'der' });
  const block = { label: type === 'sec1' ? PRIVATE_LABELS.sec1 : PRIVATE_LABELS.pkcs1, der: plain };
  return der.writePem(encryptPem(run, block, cipher, aPassphrase(passphrase)));
}

function newPrivateKey(run: BridgedRun, kind: unknown): Buffer {
  const type = OCTET_KEY_TYPES.find(({ name }) => name === kind);
  if (type) return der.write(der.OCTET_STRING, run.random.bytes(type.bytes));
  const curve = aCurve(kind);
  const scalar = newPrivateScalar(run, curve);
  const point = der.write(der.BIT_STRING, Uint8Array.of(0), ecdhWith(curve, scalar).getPublicKey());
  const secret = der.write(der.OCTET_STRING, scalar);
  return der.write(der.SEQUENCE, der.writeInteger(1n), secret, der.write(der.FIRST_OPTION + 1, point));
}

export const KEY_FUNCTIONS: Record<string, BridgedFunction> = {
  importKey(_run, file, type, wantsPrivate, passphrase) {
    const bytes = asBuffer(someBytes(file, 'A key file', MAX_FILE_BYTES));
    const key = loadKey(
      type === 'pem'
        ? fromPem(bytes.toString(), wantsPrivate === true, passphrase)
        : toStandardForm(bytes, type, passphrase),
    );
    if (wantsPrivate && key.object.type !== 'private') throw der.undecodable();
    return describe(wantsPrivate ? key : publicPartOf(key));
  },

  importJwk: (_run, jwk, wantsPrivate) => describe(loadKey(fromJwk(jwk, wantsPrivate === true))),

  importRawKey: (_run, kind, key) =>
    describe(loadKey(writeSpki(algorithmOf(kind), someBytes(key, 'A public key', MAX_POINT_BYTES)))),

  exportKey: (run, key, options) => exportKey(run, loadKey(key), options),

  exportRawKey(_run, key) {
    const [, bits] = der.membersOf(der.readElement(loadKey(key).encoded));
    return der.contentOf(bits, der.BIT_STRING).subarray(1);
  },

  publicKeyOf: (_run, key) => describe(publicPartOf(loadKey(key))),

  generateKey: (run, kind) => describe(loadKey(writePkcs8(algorithmOf(kind), newPrivateKey(run, kind)))),

  agree: (_run, privateKey, publicKey) =>
    diffieHellman({ privateKey: loadKey(privateKey).object, publicKey: loadKey(publicKey).object }),
};
