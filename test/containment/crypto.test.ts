import { createHash, generateKeyPairSync, generatePrimeSync } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { callerOf } from '../peer/guest/crypto/support.js';
import { ISOLATIONS } from '../support/hosts.js';

const REFUSALS = {
  'many rounds at once': 'use the asynchronous crypto.pbkdf2',
  'many blocks at once': 'use the asynchronous crypto.pbkdf2',
  'a long salt for each block': 'use the asynchronous crypto.pbkdf2',
  'endless rounds': '5,000,000 iterations',
  'endless rounds in Web Crypto': '5,000,000 iterations',
  'a huge derived key': 'from 0 to 1048576',
  'costly scrypt at once': 'use the asynchronous crypto.scrypt',
  'wide scrypt at once': 'use the asynchronous crypto.scrypt',
  'scrypt with a gigabyte': 'scrypt may use 128 MiB',
  'endless scrypt': 'N * r * p may be 6,500,000',
  'an RSA key at once': 'use the asynchronous crypto.generateKeyPair',
  'a huge RSA key': 'from 512 to 4096',
  'an even exponent': 'must be odd',
  'an RSA-PSS key for MD5': 'use SHA-1 or SHA-2',
  'a huge hash output': 'from 0 to 1048576',
  'a huge HMAC key': 'may have 1048576 bytes',
  'a long input for SHA-3': 'sha3-512 takes at most 4 MiB',
  'a long signed message': 'at most 8 MiB',
  'a long wrapped key': 'may have 262144 bytes',
  'a huge key file': 'may have 65536 bytes',
  'a prime': 'crypto.generatePrimeSync is not available',
  'a Diffie-Hellman group': 'crypto.createDiffieHellman is not available',
  'a DSA key': 'The key type dsa is not available',
  'another cipher': 'The cipher aes-128-ccm is not available',
  'another curve': 'The curve sect571r1 is not available',
};

const bytesOf = (number) =>
  Buffer.from(
    number
      .toString(16)
      .padStart(4096, '0')
      .replace(/^(00)+/, ''),
    'hex',
  );
const ones = (length) => Buffer.alloc(length, 255);

function der(tag, ...parts) {
  const content = Buffer.concat(parts.map((part) => Buffer.from(part, 'hex')));
  return Buffer.concat([Buffer.of(tag, 0x82, content.length >> 8, content.length & 255), content]);
}

const sequence = (...parts) => der(0x30, ...parts);
const integer = (bytes) => der(2, '00', bytes);
const inDer = (type, key, passphrase) => ({ key, format: 'der', type, passphrase });

function rsaJwk(fields) {
  const encoded = Object.entries(fields).map(([name, bytes]) => [name, bytes.toString('base64url')]);
  return { format: 'jwk', key: { kty: 'RSA', ...Object.fromEntries(encoded) } };
}

function inverse(value, modulus) {
  let [rest, nextRest, factor, nextFactor] = [modulus, value, 0n, 1n];
  while (nextRest > 0n) {
    const quotient = rest / nextRest;
    [rest, nextRest] = [nextRest, rest - quotient * nextRest];
    [factor, nextFactor] = [nextFactor, factor - quotient * nextFactor];
  }
  return (factor + modulus) % modulus;
}

/** Its numbers fit together, whether or not the factors are prime. */
function rsaKeyFrom(p, q, changes = {}) {
  const e = 65_537n;
  const d = inverse(e, (p - 1n) * (q - 1n));
  const numbers = {
    n: p * q,
    e,
    d,
    p,
    q,
    dp: d % (p - 1n),
    dq: d % (q - 1n),
    qi: inverse(q % p, p),
    ...changes,
  };
  return rsaJwk(Object.fromEntries(Object.entries(numbers).map(([name, number]) => [name, bytesOf(number)])));
}

/** One less than it is never a multiple of the public exponent. */
const prime = (bits) => generatePrimeSync(bits, { bigint: true, add: 2n * 65_537n, rem: 3n });

const ec = (options) => generateKeyPairSync('ec', { namedCurve: 'P-256', ...options }).privateKey;
const P256 = sequence('06072a8648ce3d0201', '06082a8648ce3d030107');
const DSA = sequence('06072a8648ce380401', sequence(integer(ones(5000)), '020107', '020102'));
const PBKDF2 = sequence('06092a864886f70d01050c', sequence('0400', '02047fffffff'));
const PBES2 = sequence(
  '06092a864886f70d01050d',
  sequence(PBKDF2, sequence('0609608648016503040102', der(4, ones(16)))),
);
const locked = ec().export({ format: 'pem', type: 'pkcs8', cipher: 'aes128', passphrase: 'right' });

const PUBLIC_KEYS = [
  ['a huge modulus', rsaJwk({ n: ones(2049), e: ones(1) }), '512 to 16384 bits'],
  ['a huge exponent', rsaJwk({ n: ones(384), e: ones(383) }), 'exponent may have at most 64 bits'],
  ['the largest modulus and exponent', rsaJwk({ n: ones(2048), e: ones(8) }), 'done'],
  ['the point at infinity', inDer('spki', sequence(P256, '03020000')), 'unsupported'],
];

const PRIVATE_KEYS = [
  ['sound RSA numbers', rsaKeyFrom(prime(512), prime(512)), 'done'],
  ['a huge modulus', rsaKeyFrom(2n ** 4423n - 1n, 2n ** 9689n - 1n), '512 to 4096 bits'],
  ['a wrong exponent', rsaKeyFrom(prime(512), prime(512), { dp: 3n }), 'RSA parameters are inconsistent'],
  ['uneven factors', rsaKeyFrom(prime(768), prime(128)), 'RSA parameters are inconsistent'],
  ['a composite factor', rsaKeyFrom(prime(512), prime(256) * prime(256)), 'factors are not prime'],
  // Every composite Mersenne number with a prime exponent passes the test to base 2.
  ['a pseudoprime factor', rsaKeyFrom(prime(512), 2n ** 509n - 1n), 'factors are not prime'],
  [
    'an explicit curve',
    ec({ paramEncoding: 'explicit' }).export({ format: 'pem', type: 'sec1' }),
    'by its name',
  ],
  [
    'a huge scalar',
    inDer('pkcs8', sequence('020100', P256, der(4, sequence('020101', der(4, ones(200)))))),
    'not valid',
  ],
  [
    'huge DSA numbers',
    inDer('pkcs8', sequence('020100', DSA, der(4, integer(ones(5000))))),
    'This type of key',
  ],
  ['endless iterations', inDer('pkcs8', sequence(PBES2, der(4, ones(16))), 'a'), '2147483647 iterations'],
  ['no passphrase', locked, 'Passphrase required'],
  ['its passphrase', { key: locked, passphrase: 'right' }, 'done'],
];

describe.each(ISOLATIONS)('cryptography in a %s', (isolation) => {
  const memoryMb = isolation === 'thread' ? 16 : 64;
  const call = callerOf('extremes.js', { isolation, limits: { timeoutMs: 60_000, memoryMb } });

  test.each(Object.entries(REFUSALS))('refuses %s', async (name, message) => {
    expect(await call('run', name)).toContain(message);
  });

  test.each(PUBLIC_KEYS)('checks a public key with %s', async (_, key, message) => {
    expect(await call('verifyWith', key)).toContain(message);
  });

  test.each(PRIVATE_KEYS)('checks a private key with %s', async (_, key, message) => {
    expect(await call('signWith', key)).toContain(message);
  });

  test('lets no refused scrypt spoil a later operation', async () => {
    const key = ec().export({ format: 'pem', type: 'pkcs8', cipher: 'aes128', passphrase: 'a' });
    const outcomes = await call('afterBadScrypt', { key, passphrase: 'a' });
    expect(outcomes).toEqual([expect.stringContaining('memory limit exceeded'), 'done']);
  });

  test('hashes more than one bridged call takes, without holding it', async () => {
    const expected = createHash('sha256').update(Buffer.alloc(20 * 2 ** 20));
    expect(await call('hashPieces', 20)).toBe(expected.digest('hex'));
  });
});
