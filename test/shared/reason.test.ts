import fc from 'fast-check';
import { PeerwardError } from 'peerward';
import { expect, test } from 'vitest';

const bounded = (text) => new PeerwardError('ERR_OPTIONS', text).message;

test('keeps a message of 256 bytes whole', () => {
  expect(bounded('a'.repeat(256))).toBe('a'.repeat(256));
  expect(bounded('é'.repeat(128))).toBe('é'.repeat(128));
});

test('cuts a message of 257 bytes, with a mark', () => {
  expect(bounded('a'.repeat(257))).toBe(`${'a'.repeat(244)} (truncated)`);
});

test('does not cut inside a character', () => {
  expect(bounded(`${'a'.repeat(242)}${'😀'.repeat(9)}`)).toBe(`${'a'.repeat(242)} (truncated)`);
  expect(bounded(`${'a'.repeat(243)}${'é'.repeat(9)}`)).toBe(`${'a'.repeat(243)} (truncated)`);
});

test('any text becomes itself or a marked start of itself, within the bound', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary', maxLength: 400, size: 'max' }), (text) => {
      const message = bounded(text);
      expect(Buffer.byteLength(message)).toBeLessThanOrEqual(256);
      if (Buffer.byteLength(text) <= 256) return void expect(message).toBe(text);
      expect(message.isWellFormed() && message.endsWith(' (truncated)')).toBe(true);
      expect(text.startsWith(message.slice(0, -12))).toBe(true);
    }),
  );
});
