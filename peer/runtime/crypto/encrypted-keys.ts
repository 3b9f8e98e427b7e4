/**
 * Encrypts and decrypts private keys under a passphrase: PKCS #8 with PBES2 (RFC 8018), and OpenSSL's older PEM
 * headers. OpenSSL is not asked, because it would draw real random salts and obey any count of iterations.
 * @module
 */
import { Buffer } from 'node:buffer';
import { createCipheriv, createDecipheriv, createHash, pbkdf2Sync } from 'node:crypto';
import { cipherNamed, leftOut, pastLimit, type CipherInfo } from '../../../shared/crypto/algorithms.js';
import { MAX_SYNC_WORK, readPbkdf2 } from '../../../shared/crypto/inputs.js';
import type { BridgedRun } from '../lazy-modules/definition.js';
import * as der from './der.js';
import { NO_BYTES } from './numbers.js';

const PBES2_OID = '2a864886f70d01050d';
const PBKDF2_OID = '2a864886f70d01050c';
const HMAC_SHA256_OID = '2a864886f70d0209';

const HASHES_BY_OID = new Map([
  ['2a864886f70d0207', 'sha1'],
  ['2a864886f70d0208', 'sha224'],
  [HMAC_SHA256_OID, 'sha256'],
  ['2a864886f70d020a', 'sha384'],
  ['2a864886f70d020b', 'sha512'],
]);

const CIPHERS = [
  { name: 'aes-128-cbc', oid: '608648016503040102' },
  { name: 'aes-192-cbc', oid: '608648016503040116' },
  { name: 'aes-256-cbc', oid: '60864801650304012a' },
  { name: 'des-ede3-cbc', oid: '2a864886f70d0307' },
];

/** What OpenSSL writes. */
const ITERATIONS = 2048;
const SALT_BYTES = 16;
const PEM_SALT_BYTES = 8;

function unknownScheme(): Error {
  return leftOut('This way of encrypting a key', 'use PBKDF2 with AES-CBC or des-ede3-cbc');
}

function keyCipher(spelling: unknown): CipherInfo & { oid: string } {
  const cipher = typeof spelling === 'string' ? cipherNamed(spelling) : undefined;
  const known = CIPHERS.find(({ name }) => name === cipher?.name);
  if (!cipher || !known) throw unknownScheme();
  return { ...cipher, ...known };
}

function encrypt(name: string, key: Uint8Array, iv: Uint8Array, data: Uint8Array): Buffer {
  const cipher = createCipheriv(name, key, iv);
  return Buffer.concat([cipher.update(data), cipher.final()]);
}

function decrypt(name: string, key: Uint8Array, iv: Uint8Array, data: Uint8Array): Buffer {
  const decipher = createDecipheriv(name, key, iv);
  return Buffer.concat([decipher.update(data), decipher.final()]);
}

export function decryptPkcs8([scheme, data]: der.Element[], password: Uint8Array): Buffer {
  const [schemeName, schemeParts] = der.membersOf(scheme);
  if (der.oidOf(schemeName) !== PBES2_OID) throw unknownScheme();
  const [derivation, encryption] = der.membersOf(schemeParts);
  const [derivationName, derivationParts] = der.membersOf(derivation);
  if (der.oidOf(derivationName) !== PBKDF2_OID) throw unknownScheme();
  const [saltField, count, ...options] = der.membersOf(derivationParts);
  const hmac = options.find(({ tag }) => tag === der.SEQUENCE);
  const hash = hmac ? HASHES_BY_OID.get(der.oidOf(der.membersOf(hmac)[0])) : 'sha1';
  if (!hash) throw unknownScheme();
  const [cipherName, iv] = der.membersOf(encryption);
  const { name, keyBytes } = keyCipher(CIPHERS.find(({ oid }) => oid === der.oidOf(cipherName))?.name);

  const salt = der.contentOf(saltField, der.OCTET_STRING);
  const iterations = Number(der.integerOf(count));
  if (readPbkdf2({ password, salt, iterations, length: keyBytes, hash }).work > MAX_SYNC_WORK) {
    throw pastLimit(`This key's ${iterations} iterations take too long in a peer; encrypt it with fewer`);
  }
  const key = pbkdf2Sync(password, salt, iterations, keyBytes, hash);
  return decrypt(name, key, der.contentOf(iv, der.OCTET_STRING), der.contentOf(data, der.OCTET_STRING));
}

export function encryptPkcs8(run: BridgedRun, plain: Buffer, cipher: unknown, password: Uint8Array): Buffer {
  const { name, oid, keyBytes, ivBytes } = keyCipher(cipher);
  const salt = run.random.bytes(SALT_BYTES);
  const iv = run.random.bytes(ivBytes);
  const sequence = (...members: Buffer[]): Buffer => der.write(der.SEQUENCE, ...members);
  const hmac = sequence(der.writeOid(HMAC_SHA256_OID), der.write(der.NULL));
  const settings = sequence(der.write(der.OCTET_STRING, salt), der.writeInteger(BigInt(ITERATIONS)), hmac);
  const derivation = sequence(der.writeOid(PBKDF2_OID), settings);
  const encryption = sequence(der.writeOid(oid), der.write(der.OCTET_STRING, iv));
  const scheme = sequence(der.writeOid(PBES2_OID), sequence(derivation, encryption));
  const key = pbkdf2Sync(password, salt, ITERATIONS, keyBytes, 'sha256');
  return sequence(scheme, der.write(der.OCTET_STRING, encrypt(name, key, iv, plain)));
}

/** OpenSSL's `EVP_BytesToKey`, with MD5 and the start of the IV as its salt. */
function pemKey(password: Uint8Array, iv: Buffer, keyBytes: number): Buffer {
  const after = (previous: Buffer): Buffer =>
    createHash('md5').update(previous).update(password).update(iv.subarray(0, PEM_SALT_BYTES)).digest();
  const first = after(NO_BYTES);
  return Buffer.concat([first, after(first)], keyBytes);
}

export function decryptPem(block: der.PemBlock, password: Uint8Array): Buffer {
  const [cipher, ivHex = ''] = String(block.encryption).split(',');
  const { name, keyBytes } = keyCipher(cipher);
  const iv = Buffer.from(ivHex, 'hex');
  return decrypt(name, pemKey(password, iv, keyBytes), iv, block.der);
}

export function encryptPem(
  run: BridgedRun,
  block: der.PemBlock,
  cipher: unknown,
  password: Uint8Array,
): der.PemBlock {
  const { name, keyBytes, ivBytes } = keyCipher(cipher);
  const iv = run.random.bytes(ivBytes);
  return {
    label: block.label,
    der: encrypt(name, pemKey(password, iv, keyBytes), iv, block.der),
    encryption: `${name},${iv.toString('hex')}`.toUpperCase(),
  };
}
