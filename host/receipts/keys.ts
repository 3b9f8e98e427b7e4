/**
 * Reads and creates a ledger's Ed25519 keys, which are PEM. No error message includes any part of a key.
 * @module
 */
import { createPrivateKey, createPublicKey, generateKeyPairSync, KeyObject } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { PeerwardError } from '../../shared/errors.js';
import type { Rule } from '../../shared/options.js';
import { showFile } from '../support/documents/problems.js';
import { readText } from '../support/documents/read-text.js';
import { MAX_SECRET_BYTES, OWNER_ONLY } from '../support/files/key-file.js';
import { createFile } from '../support/files/write-file.js';

/** An Ed25519 key: PEM text or bytes, the path or URL of a PEM file, or a `KeyObject`. */
export type KeySource = string | URL | Uint8Array | KeyObject;

const PEM_START = '-----BEGIN ';
/** A key as hex, or as PEM without its header. If it were treated as a path, the error would quote it. */
const BARE_KEY = /^(?:[\da-fA-F]{64}|MC[\w+/]{58,62}=*)$/;
const MAKE_ONE = 'make one with "peerward keygen --signing -o <file>"';
const GIVE_PUBLIC = 'pass the .pub file of the key that signed it';

export const aKeySource: Rule = {
  accepts: (value) =>
    (typeof value === 'string' && value !== '') ||
    value instanceof URL ||
    value instanceof Uint8Array ||
    value instanceof KeyObject,
  expected: 'an Ed25519 key: PEM, the path of a file that holds it, or a KeyObject',
};

async function pemOf(
  source: Exclude<KeySource, KeyObject>,
  advice: string,
): Promise<{ pem: string; subject: string }> {
  if (source instanceof Uint8Array) return { pem: new TextDecoder().decode(source), subject: 'the key' };
  if (typeof source === 'string' && source.includes(PEM_START)) return { pem: source, subject: 'the key' };
  if (typeof source === 'string' && BARE_KEY.test(source.trim())) {
    throw new PeerwardError('ERR_OPTIONS', `the key is not PEM; ${advice}`);
  }
  const path = typeof source === 'string' ? source : fileURLToPath(source);
  const subject = `the key file ${showFile(path)}`;
  return { pem: await readText(path, MAX_SECRET_BYTES, subject), subject };
}

async function parse(source: KeySource, advice: string): Promise<{ key: KeyObject; subject: string }> {
  if (source instanceof KeyObject) return { key: source, subject: 'the key' };
  const { pem, subject } = await pemOf(source, advice);
  try {
    return { key: (pem.includes('PRIVATE KEY') ? createPrivateKey : createPublicKey)(pem.trim()), subject };
  } catch {
    throw new PeerwardError(
      'ERR_OPTIONS',
      `${subject} is not a key in PEM format, or has a passphrase; ${advice}`,
    );
  }
}

async function readEd25519(source: KeySource, advice: string): Promise<{ key: KeyObject; subject: string }> {
  const read = await parse(source, advice);
  if (read.key.asymmetricKeyType === 'ed25519') return read;
  throw new PeerwardError('ERR_OPTIONS', `${read.subject} is not an Ed25519 key; ${advice}`);
}

export async function readSigningKey(source: KeySource): Promise<KeyObject> {
  const { key, subject } = await readEd25519(source, MAKE_ONE);
  if (key.type === 'private') return key;
  throw new PeerwardError(
    'ERR_OPTIONS',
    `${subject} is a public key; signing needs the private one, with no .pub`,
  );
}

/** A private key gives its public half. */
export async function readPublicKey(source: KeySource): Promise<KeyObject> {
  const { key } = await readEd25519(source, GIVE_PUBLIC);
  return key.type === 'public' ? key : createPublicKey(key);
}

/** The 32 bytes of the public half. */
export function rawPublicKey(key: KeyObject): Buffer {
  return Buffer.from(key.export({ format: 'jwk' }).x!, 'base64url');
}

export function publicKeyFrom(raw: Buffer): KeyObject {
  return createPublicKey({
    format: 'jwk',
    key: { kty: 'OKP', crv: 'Ed25519', x: raw.toString('base64url') },
  });
}

/** Writes `path` and `path.pub`, or neither. It never replaces a file. */
export async function createSigningKeyFiles(path: string): Promise<void> {
  const { privateKey, publicKey } = generateKeyPairSync('ed25519', {
    privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
    publicKeyEncoding: { type: 'spki', format: 'pem' },
  });
  await createFile(path, privateKey, OWNER_ONLY);
  await createFile(`${path}.pub`, publicKey).catch(async (error: unknown) => {
    await rm(path);
    throw error;
  });
}
