import { existsSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { frameLength, openFrame, profiles, sealFrame } from 'peerward/wire';
import { describe, expect, test } from 'vitest';
import { NATIVE_FROM_BYTES, nativeCipher, jsCipher, withSubkey } from '../../../shared/wire/cipher.js';
import { needs } from '../../support/requirements.js';
import { fromHex, key, refusal } from './support.js';

const DRAFT = '../shared/vectors/public/xchacha/draft-irtf-cfrg-xchacha-03.json';

function readDraft(context, section: string) {
  needs(context, existsSync(DRAFT), DRAFT);
  const vectors = JSON.parse(readFileSync(DRAFT, 'utf8'))[section];
  expect(vectors.length).toBeGreaterThan(0);
  return vectors;
}

function encrypt(cipher, plaintext: Uint8Array, inputs) {
  const body = new Uint8Array(plaintext.length + 16);
  body.set(plaintext);
  cipher.encryptInPlace(body, inputs);
  return body;
}

test('the subkey is that of the XChaCha draft', (context) => {
  for (const vector of readDraft(context, 'hchacha20')) {
    const inputs = { key: fromHex(vector.key), nonce: fromHex(vector.nonce.padEnd(48, '0')) };
    expect(withSubkey(inputs, (subkey) => subkey.slice())).toEqual(fromHex(vector.subkey));
  }
});

// A frame fixes its associated data, so the draft's cases cannot go through the public entry.
describe.each(Object.entries({ jsCipher, nativeCipher }))('%s', (_, cipher) => {
  test("gives the draft's ciphertext and tag", (context) => {
    for (const vector of readDraft(context, 'xchacha20poly1305')) {
      const inputs = {
        key: fromHex(vector.key),
        nonce: fromHex(vector.nonce),
        associated: fromHex(vector.aad),
      };
      const body = fromHex(vector.ciphertext + vector.tag);
      expect(encrypt(cipher, fromHex(vector.plaintext), inputs)).toEqual(body);
      expect(cipher.decrypt(body, inputs)).toEqual(fromHex(vector.plaintext));
    }
  });

  test("gives the draft's stream, from block 1 on", (context) => {
    for (const vector of readDraft(context, 'xchacha20')) {
      const inputs = { key: fromHex(vector.key), nonce: fromHex(vector.nonce), associated: new Uint8Array() };
      const skipped = 64 * (1 - vector.counter);
      const body = encrypt(cipher, fromHex(vector.plaintext).subarray(skipped), inputs);
      expect(body.subarray(0, -16)).toEqual(fromHex(vector.ciphertext).subarray(skipped));
    }
  });
});

const bytesOf = (minLength: number, maxLength = minLength) =>
  fc.uint8Array({ minLength, maxLength, size: 'max' });
const payloads = bytesOf(1, 2 * NATIVE_FROM_BYTES);
const framing = { key, direction: 'request' };

/** The same bytes, somewhere inside a larger buffer. */
function shifted(bytes: Uint8Array, offset: number) {
  const view = new Uint8Array(bytes.length + 8).subarray(offset, offset + bytes.length);
  view.set(bytes);
  return view;
}

test('the two ciphers agree', () => {
  const inputs = fc.record({ key: bytesOf(32), nonce: bytesOf(24), associated: bytesOf(0, 40) });
  fc.assert(
    fc.property(payloads, inputs, (payload, inputs) => {
      expect(encrypt(nativeCipher, payload, inputs)).toEqual(encrypt(jsCipher, payload, inputs));
    }),
  );
});

test('a frame opens at any alignment, is left unchanged, and shares no buffer', () => {
  fc.assert(
    fc.property(payloads, fc.nat(7), (payload, offset) => {
      const options = { ...framing, key: shifted(key, offset) };
      const frame = sealFrame(shifted(payload, offset), options);
      const received = shifted(frame, offset);
      expect(new Uint8Array(openFrame(received, options).buffer)).toEqual(payload);
      expect(new Uint8Array(frame.buffer)).toEqual(received);
      expect(frameLength(received.subarray(0, 12), { direction: 'request' })).toBe(frame.length);
    }),
  );
});

test('a frame with one bit changed after its header does not authenticate', () => {
  fc.assert(
    fc.property(payloads, fc.nat(), fc.nat(7), (payload, position, bit) => {
      const frame = sealFrame(payload, framing);
      frame[12 + (position % (frame.length - 12))] ^= 1 << bit;
      expect(() => openFrame(frame, framing)).toThrow(refusal('AuthenticationFailed'));
    }),
  );
});

test('nonces do not repeat as their pool is refilled', () => {
  const nonces = Array.from({ length: 2000 }, () => sealFrame(key, framing).subarray(12, 36).join());
  expect(new Set(nonces).size).toBe(2000);
});

describe('a header', () => {
  function header(size: number, magic = 'LCTXIR02') {
    const bytes = Buffer.alloc(12, magic);
    bytes.writeUInt32BE(size, 8);
    return bytes;
  }

  test.each(Object.entries(profiles))('may announce 1 byte up to the ceilings of %s', (_, profile) => {
    for (const direction of ['request', 'response']) {
      const lengthOf = (size) => frameLength(header(size), { direction, profile });
      expect([lengthOf(1), lengthOf(profile[direction])]).toEqual([53, profile[direction] + 52]);
      for (const size of [0, profile[direction] + 1, 2 ** 31, 2 ** 32 - 1]) {
        expect(() => lengthOf(size)).toThrow(refusal('InvalidLength'));
      }
    }
  });

  test('is 12 bytes that start with the magic', () => {
    for (const bytes of [header(0, 'LCTXIR01'), header(1).subarray(0, 11), Buffer.concat([header(1)], 13)]) {
      expect(() => frameLength(bytes, { direction: 'request' })).toThrow(refusal('InvalidHeader'));
    }
  });
});
