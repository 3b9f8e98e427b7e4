import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import {
  decodeRequest,
  decodeResponse,
  encodeRequest,
  encodeResponse,
  openFrame,
  profiles,
  sealFrame,
} from 'peerward/wire';
import { expect, test } from 'vitest';
import { aRequest, attempt, digestOf, fromBase64, key, now, readVectors, toText } from './support.js';

const vectors = readVectors('limits');
const template = (base64: string) => JSON.parse(toText(fromBase64(base64)));
const sameBytes = (left: Uint8Array, right: Uint8Array) => Buffer.compare(left, right) === 0;

function follow({ direction, request_b64, response_b64, fill, count, pad_to }) {
  const content = Buffer.alloc(count * Buffer.byteLength(fill), fill).toString();
  const request = template(request_b64);
  const message = direction === 'request' ? request : template(response_b64);
  if (direction === 'request') {
    message.input = content;
    message.invocation.input_digest = digestOf(content);
  } else {
    message.output = content;
    message.observation.output_digest = digestOf(content);
  }
  const canonical = Buffer.from(JSON.stringify(message));
  const bytes = pad_to ? Buffer.concat([canonical, Buffer.alloc(pad_to - canonical.length, ' ')]) : canonical;
  return { content, request, message, canonical, bytes };
}

test('every profile has recipes', () => {
  expect(new Set(vectors.map((vector) => vector.profile))).toEqual(new Set(Object.keys(profiles)));
});

// Large values stay out of `expect`, which would try to print them.
test.each(vectors)('$name', (vector) => {
  const { direction, now_unix_ms: now } = vector;
  const profile = profiles[vector.profile];
  const { content, request, message, canonical, bytes } = follow(vector);
  expect([bytes.length, digestOf(bytes)]).toEqual([vector.length, `sha256:${vector.sha256}`]);

  const isRequest = direction === 'request';
  const encode = () =>
    isRequest ? encodeRequest(message, { profile }) : encodeResponse(message, request, { profile });
  const decode = () =>
    isRequest
      ? decodeRequest(bytes, { now, profile }).input
      : decodeResponse(bytes, request, { now, profile }).output;
  const framing = { key, direction, profile };

  const encoded = attempt(() => sameBytes(encode(), canonical));
  expect(encoded.value).toBe(vector.encode || undefined);
  if (!vector.encode) expect(encoded.error.message.includes('canonical encoding')).toBe(vector.valid);
  expect(attempt(() => decode() === content).value).toBe(vector.accept || undefined);
  const sealed = attempt(() => sameBytes(openFrame(sealFrame(bytes, framing), framing), bytes));
  expect(sealed.value ?? sealed.error.kind).toBe(vector.seal || 'InvalidLength');
});

test.each([65_534, 65_535, 65_536, 131_071])('a surrogate pair after %i characters stays whole', (offset) => {
  const request = aRequest(`${'"'.repeat(offset)}😀😀\n`);
  const bytes = encodeRequest(request);
  expect(toText(bytes) === JSON.stringify(request)).toBe(true);
  expect(decodeRequest(bytes, { now }).input === request.input).toBe(true);
});

test('40 MB of hostile JSON, or content that escapes to 240 MB, is refused within a 160 MB heap', async () => {
  const script = fileURLToPath(new URL('./refuse-in-small-heap.js', import.meta.url));
  const args = ['--max-old-space-size=160', script, JSON.stringify(aRequest(''))];
  const { stdout } = await promisify(execFile)(process.execPath, args, { timeout: 50_000 });
  expect(stdout.trim().split('\n')).toEqual(Array(10).fill('InvalidRequest'));
});
