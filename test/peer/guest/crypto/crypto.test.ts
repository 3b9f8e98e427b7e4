import { X509Certificate } from 'node:crypto';
import { rootCertificates } from 'node:tls';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import * as nodeCrypto from '../../../peers/crypto/node-crypto.js';
import * as packages from '../../../peers/crypto/packages.js';
import * as subtle from '../../../peers/crypto/subtle.js';
import { ISOLATIONS } from '../../../support/hosts.js';
import { callerOf, makeKeys } from './support.js';

const keys = makeKeys();
const onNode = { subtle: await subtle.answers(keys), nodeCrypto: await nodeCrypto.answers(keys) };

const cipherCase = fc.record({
  name: fc.constantFrom(
    ...['aes-128-gcm', 'aes-256-gcm', 'chacha20-poly1305', 'aes-192-cbc', 'des-ede3-cbc'],
    ...['aes-128-ecb', 'aes-256-ctr', 'aes-256-cfb', 'aes-128-ofb'],
  ),
  ivBytes: fc.oneof(fc.constant(12), fc.integer({ min: 1, max: 128 })),
  lengths: fc.array(fc.oneof(fc.nat(140), fc.constantFrom(0, 8, 16, 32, 64)), { maxLength: 5 }),
  aadLengths: fc.array(fc.nat(40), { maxLength: 2 }),
  isPadded: fc.boolean(),
  isForged: fc.boolean(),
  fill: fc.boolean(),
});

function expectAllAccepted(verdicts, count) {
  expect(verdicts).toEqual(Array(count).fill(true));
}

test.each(Object.keys(onNode))('on Node, the mistakes of %s throw and its other cases do not', (name) => {
  const { results, mistakes } = onNode[name];
  const threw = ([, outcome]) => /^threw/.test(outcome);
  expect(Object.keys(results).length).toBeGreaterThan(50);
  expect(Object.entries(results).filter(threw)).toEqual([]);
  expect(Object.entries(mistakes).filter(threw)).toEqual(Object.entries(mistakes));
});

describe.each(ISOLATIONS)('crypto.subtle in a %s', (isolation) => {
  const call = callerOf('subtle.js', { isolation });

  test("gives Node's answers and errors", async () => {
    expect(await call('answers', keys)).toEqual(onNode.subtle);
  });

  test('makes keys, signatures and ciphertexts that Node accepts, and accepts those of Node', async () => {
    expectAllAccepted(await subtle.accept(await call('produce', keys)), 9);
    expectAllAccepted(await call('accept', await subtle.produce(keys)), 9);
  });
});

describe.each(ISOLATIONS)('node:crypto in a %s', (isolation) => {
  const call = callerOf('node-crypto.js', { isolation });

  test("gives Node's answers and errors", async () => {
    expect(await call('answers', keys)).toEqual(onNode.nodeCrypto);
  });

  test('makes keys, signatures and ciphertexts that Node accepts, and accepts those of Node', async () => {
    expectAllAccepted(nodeCrypto.accept({ keys, products: await call('produce', keys) }), 18);
    expectAllAccepted(await call('accept', { keys, products: await nodeCrypto.produce(keys) }), 18);
  });

  test("gives Node's output at each step of a cipher", async () => {
    const cases = fc.sample(cipherCase, 120);
    expect(await call('runCiphers', cases)).toEqual(nodeCrypto.runCiphers(cases));
  });

  test.each([
    { hashes: ['md5', 'sha1', 'sha256', 'sha384'], ciphers: [], megabytes: 2, extra: 56 },
    { hashes: ['sha224', 'sha512', 'sha3-256'], ciphers: [], megabytes: 2, extra: 111 },
    {
      hashes: [],
      ciphers: ['aes-256-gcm', 'chacha20-poly1305', 'aes128', 'aes-128-ctr'],
      megabytes: 1,
      extra: 3,
    },
  ])('takes long inputs in parts: $hashes $ciphers', async (job) => {
    expect(await call('longInputs', job)).toEqual(nodeCrypto.longInputs(job));
  });

  test('reads the public key of a certificate', async () => {
    const certificates = rootCertificates.slice(0, 30);
    const expected = certificates.map((each) =>
      new X509Certificate(each).publicKey.export({ format: 'pem', type: 'spki' }),
    );
    expect(await call('publicKeysIn', certificates)).toEqual(expected);
  });
});

describe.each(ISOLATIONS)('packages that use cryptography, in a %s', (isolation) => {
  const call = callerOf('packages.js', { isolation, modules: ['jose', 'jsonwebtoken'] });

  test('issue tokens that Node accepts, and accept those of Node', async () => {
    const expected = await packages.accept({ keys, tokens: await packages.issue(keys) });
    expect(Object.values(expected)).toEqual(Array(21).fill(['ada', 'refused']));
    expect(await packages.accept({ keys, tokens: await call('issue', keys) })).toEqual(expected);
    expect(await call('accept', { keys, tokens: await packages.issue(keys) })).toEqual(expected);
  });
});
