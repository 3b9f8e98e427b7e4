// Asks cryptography for too much, or gives it hostile keys.
import { Buffer } from 'node:buffer';
import crypto from 'node:crypto';
import { promisify } from 'node:util';

const MIB = 2 ** 20;
const zeros = (length) => new Uint8Array(length);
const generate = promisify(crypto.generateKeyPair);
const ed25519 = () => crypto.generateKeyPairSync('ed25519').privateKey;

async function subtlePbkdf2(iterations) {
  const key = await crypto.subtle.importKey('raw', zeros(8), 'PBKDF2', false, ['deriveBits']);
  return crypto.subtle.deriveBits({ name: 'PBKDF2', hash: 'SHA-256', salt: zeros(8), iterations }, key, 256);
}

const JOBS = {
  'many rounds at once': () => crypto.pbkdf2Sync('a', 'b', 600_000, 32, 'sha256'),
  'many blocks at once': () => crypto.pbkdf2Sync('a', 'b', 1000, 100_000, 'sha1'),
  'a long salt for each block': () => crypto.pbkdf2Sync('a', zeros(MIB), 1, 10_000, 'sha1'),
  'endless rounds': () => promisify(crypto.pbkdf2)('a', 'b', 2 ** 31 - 1, 32, 'sha256'),
  'endless rounds in Web Crypto': () => subtlePbkdf2(2 ** 31 - 1),
  'a huge derived key': () => promisify(crypto.pbkdf2)('a', 'b', 1, 2 ** 30, 'sha256'),
  'costly scrypt at once': () => crypto.scryptSync('a', 'b', 32, { p: 2 }),
  'wide scrypt at once': () => crypto.scryptSync('a', 'b', MIB, { N: 2, r: 1, p: 1000 }),
  'scrypt with a gigabyte': () => promisify(crypto.scrypt)('a', 'b', 32, { N: 2 ** 20, maxmem: 2 ** 40 }),
  'endless scrypt': () => promisify(crypto.scrypt)('a', 'b', 32, { p: 10_000 }),
  'an RSA key at once': () => crypto.generateKeyPairSync('rsa', { modulusLength: 2048 }),
  'a huge RSA key': () => generate('rsa', { modulusLength: 16_384 }),
  'an even exponent': () => generate('rsa', { modulusLength: 1024, publicExponent: 4 }),
  'an RSA-PSS key for MD5': () => generate('rsa-pss', { modulusLength: 512, hashAlgorithm: 'md5' }),
  'a huge hash output': () => crypto.createHash('shake128', { outputLength: 2 ** 31 }).digest(),
  'a huge HMAC key': () => crypto.createHmac('sha256', zeros(MIB + 1)).digest(),
  'a long input for SHA-3': () => crypto.createHash('sha3-512').update(zeros(4 * MIB + 1)),
  'a long signed message': () => crypto.sign(null, zeros(8 * MIB + 1), ed25519()),
  'a long wrapped key': () => crypto.createCipheriv('aes128-wrap', zeros(16), zeros(8)).update(zeros(MIB)),
  'a huge key file': () => crypto.createPublicKey('-----BEGIN '.repeat(10_000)),
  'a prime': () => crypto.generatePrimeSync(8192),
  'a Diffie-Hellman group': () => crypto.createDiffieHellman(8192),
  'a DSA key': () => generate('dsa', { modulusLength: 8192 }),
  'another cipher': () => crypto.createCipheriv('aes-128-ccm', zeros(16), zeros(12)),
  'another curve': () => crypto.createECDH('sect571r1'),
};

async function messageOf(job) {
  try {
    await job();
    return 'done';
  } catch (error) {
    return error.message;
  }
}

export const run = (name) => messageOf(JOBS[name]);

export const verifyWith = (key) => messageOf(() => crypto.verify('sha256', zeros(1), key, zeros(64)));

export const signWith = (key) => messageOf(() => crypto.sign('sha256', zeros(1), key));

/** On Node, the first of these makes the second fail. */
export async function afterBadScrypt(key) {
  return [await messageOf(() => crypto.scryptSync('a', 'b', 8, { N: 2 ** 15 })), await signWith(key)];
}

/** More than the peer's memory, in pieces. */
export function hashPieces(megabytes) {
  const [hash, piece] = [crypto.createHash('sha256'), Buffer.alloc(MIB / 16)];
  for (let count = 0; count < megabytes * 16; count++) hash.update(piece);
  return hash.digest('hex');
}
