import { randomBytes } from 'node:crypto';
import fc from 'fast-check';
import { acceptSession, decodeResponse, openFrame } from 'peerward/wire';
import { describe, expect, test, vi } from 'vitest';
import { ClientHandshake } from '../../../../../host/serve/gateway/handshake/client.js';
import { MAX_BODY_BYTES, message } from '../../../../../host/serve/gateway/handshake/messages.js';
import { ServerHandshake } from '../../../../../host/serve/gateway/handshake/server.js';
import { pageVectors } from './page-vectors.js';

const vector = (name) => Buffer.from(pageVectors[name], 'hex');
const hex = (bytes) => Buffer.from(bytes).toString('hex');
const protocolError = (kind?) => expect.objectContaining({ code: 'ERR_PROTOCOL', ...(kind && { kind }) });

const NOW = 1_800_000_000_000;
const KEY = vector('key');
const HELLO = { client: 'billing', peer: 'pricing', operation: 'quote' };
const OFFER = {
  profile: 'ordinary',
  policyRef: 'policy:example',
  maxCalls: 1024,
  maxBytes: 16_777_216,
  idleMs: 300_000,
};

function ends({ hello = HELLO, key = KEY, decide = () => OFFER, keyOf = () => KEY, fresh = false } = {}) {
  return {
    client: new ClientHandshake(hello, key, fresh ? undefined : vector('client_random')),
    server: new ServerHandshake({ keyOf, decide }, fresh ? undefined : vector('server_random')),
  };
}

/** `carry` gives the chunks in which the message with that number arrives. */
function shake({ client, server }, carry = (bytes) => [bytes]) {
  const sent = [client.opening];
  const steps = [server, client, server, client].map((end, number) => {
    const chunks = sent[number] ? carry(sent[number], number) : [];
    const step = chunks.map((chunk) => end.push(chunk, NOW)).at(-1);
    sent.push(step?.send);
    return step;
  });
  return { sent: sent.slice(0, 4), atServer: steps[2], atClient: steps[3] };
}

describe("the page's vectors", () => {
  test('are the messages and the key that both ends make', () => {
    const { sent, atServer, atClient } = shake(ends());
    const { hello, challenge, proof, verdict, session_key } = pageVectors;
    expect(sent.map(hex)).toEqual([hello, challenge, proof, verdict]);
    expect(hex(atServer.scope.key)).toBe(session_key);
    expect(atClient.scope).toEqual(atServer.scope);
  });

  test('hold a request and a response of that session', () => {
    const { scope } = shake(ends()).atServer;
    const { request, digest } = acceptSession(scope).accept(vector('request_frame'), { now: NOW });
    expect(request.input).toBe('{"cents":1250}');
    expect(digest).toBe(`sha256:${pageVectors.request_sha256}`);
    const payload = openFrame(vector('response_frame'), { key: scope.key, direction: 'response' });
    expect(decodeResponse(payload, request, { now: NOW }).output).toBe('{"total":1375}');
  });

  test.each([
    ['not_allowed', { decide: () => 'not_allowed' }],
    ['not_recognised', { keyOf: () => undefined }],
  ])('hold the verdict %s', (reason, options) => {
    const { sent, atClient } = shake(ends(options));
    expect(hex(sent[3])).toBe(pageVectors[reason]);
    expect(atClient).toEqual({ status: 'refused', reason });
  });
});

test('an unknown client and a wrong key get the same bytes, and no operation is looked up', () => {
  const decide = vi.fn();
  const unknown = shake(ends({ keyOf: () => undefined, decide }));
  const wrong = shake(ends({ keyOf: () => randomBytes(32), decide }));
  expect(unknown.sent).toEqual(wrong.sent);
  expect([unknown.atServer.reason, wrong.atServer.reason]).toEqual(['unknown_client', 'wrong_key']);
  expect(decide).not.toHaveBeenCalled();
});

test('a recording of either end is refused', () => {
  const { client, server } = ends({ fresh: true });
  server.push(vector('hello'));
  expect(server.push(vector('proof'))).toMatchObject({ status: 'refused', reason: 'wrong_key' });
  client.push(vector('challenge'));
  expect(() => client.push(vector('verdict'))).toThrow(protocolError('AuthenticationFailed'));
});

test('terms that are proved but not valid are refused by name', () => {
  expect(() => shake(ends({ decide: () => ({ ...OFFER, maxCalls: 0 }) }))).toThrow(/max_calls must be/);
});

test.each([
  ['another version', Buffer.from('PWGATE02'), 'InvalidHeader'],
  ['one wrong byte', Buffer.from('G'), 'InvalidHeader'],
  ['a large size, by its header', message(Buffer.alloc(MAX_BODY_BYTES + 1)).subarray(0, 10), 'InvalidLength'],
  ['bytes out of turn', Buffer.concat([vector('hello'), vector('proof')]), 'InvalidLength'],
  ['two names', message(KEY, Buffer.from('a\nb')), 'InvalidScope'],
  ['four names', message(KEY, Buffer.from('a\nb\nc\nd')), 'InvalidScope'],
  ['a long name', message(KEY, Buffer.from(`a\nb\n${'c'.repeat(257)}`)), 'InvalidScope'],
  ['a name that is not UTF-8', message(KEY, Buffer.from('a\nb\n\xff', 'latin1')), 'InvalidScope'],
])('the server refuses %s', (_name, bytes, kind) => {
  expect(() => ends().server.push(bytes)).toThrow(protocolError(kind));
});

describe('properties', () => {
  const name = fc
    .string({ unit: 'grapheme', maxLength: 20 })
    .map((text) => `n${text}`)
    .filter((text) => Buffer.byteLength(text) <= 256);
  const longest = fc.constant('n'.repeat(256));
  const anyName = fc.oneof(name, longest);

  test('any names agree on a key, however the messages are split', () => {
    const hellos = fc.record({ client: anyName, peer: anyName, operation: anyName });
    fc.assert(
      fc.property(hellos, fc.integer({ min: 1, max: 900 }), (hello, size) => {
        const split = (bytes) =>
          Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
            bytes.subarray(at * size, (at + 1) * size),
          );
        const { atServer, atClient } = shake(ends({ hello, fresh: true }), split);
        expect(atServer.hello).toEqual(hello);
        expect(atClient.scope).toEqual(atServer.scope);
        expect(atClient.status).toBe('accepted');
      }),
    );
  });

  test('a changed byte never leaves the client with a session', () => {
    fc.assert(
      fc.property(fc.nat(3), fc.nat(), fc.integer({ min: 1, max: 255 }), (target, place, mask) => {
        const change = (bytes, number) => [
          Buffer.from(bytes).map((byte, at) =>
            number === target && at === place % bytes.length ? byte ^ mask : byte,
          ),
        ];
        let outcome;
        try {
          outcome = shake(ends(), change).atClient?.status;
        } catch (error) {
          outcome = error.code;
        }
        expect([undefined, 'continue', 'refused', 'ERR_PROTOCOL']).toContain(outcome);
      }),
    );
  });

  test('arbitrary bytes are awaited or refused, at both ends', () => {
    const bodies = fc.oneof(
      fc.uint8Array({ maxLength: MAX_BODY_BYTES + 8, size: 'max' }),
      fc.uint8Array({ minLength: 32, maxLength: 32 }),
    );
    const chunks = fc.oneof(
      fc.uint8Array(),
      bodies.map((body) => message(body)),
      fc.constant(vector('hello')),
    );
    fc.assert(
      fc.property(fc.array(chunks, { maxLength: 3 }), fc.constantFrom('client', 'server'), (given, side) => {
        const end = ends()[side];
        const outcomes = [];
        try {
          for (const chunk of given) outcomes.push(end.push(chunk).status);
        } catch (error) {
          outcomes.push(error.code);
        }
        for (const outcome of outcomes) expect(['continue', 'refused', 'ERR_PROTOCOL']).toContain(outcome);
      }),
    );
  });
});
