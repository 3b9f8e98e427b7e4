import assert from 'node:assert';
import { format, inspect } from 'node:util';
import * as wire from 'peerward/wire';
import { describe, expect, test } from 'vitest';
import { aRequest, aResponse, digestOf, key, now, refusal, scope, toText } from './support.js';

const { acceptSession, decodeRequest, decodeResponse, encodeRequest, encodeResponse } = wire;
const { frameLength, openFrame, openSession, profiles, requestDigest, sealFrame } = wire;

const request = aRequest('SECRET input', { lease_b64: 'SECRETlease=' });
const response = aResponse(request, 'SECRET output');
const bytes = encodeRequest(request);

test('the entry exports what it documents, and no more', () => {
  expect(Object.keys(wire).sort()).toEqual([
    'acceptSession',
    'decodeRequest',
    'decodeResponse',
    'encodeRequest',
    'encodeResponse',
    'frameLength',
    'openFrame',
    'openSession',
    'profiles',
    'requestDigest',
    'sealFrame',
  ]);
});

describe('inspecting', () => {
  const caller = openSession(scope);
  const peer = acceptSession(scope);
  const outgoing = caller.request(request.input, { lease: request.lease_b64 });
  const incoming = peer.accept(outgoing.frame);
  const SECRETS = /SECRET|\b200,\s*("1":)?201|c8 ?c9 ?ca/;

  test.each(
    Object.entries({
      'a request': decodeRequest(bytes, { now }),
      'a response': decodeResponse(encodeResponse(response, request), request, { now }),
      'a reply': caller.receive(incoming.reply({ output: response.output })),
      'an outgoing call': outgoing,
      'an incoming call': incoming,
      'a calling session': caller,
      'an accepting session': peer,
    }),
  )('%s shows no payload, lease or key', (_, value) => {
    const deep = { depth: Infinity, showHidden: true };
    for (const options of [{}, { ...deep, getters: true }, { ...deep, customInspect: false }]) {
      expect(inspect({ value }, options)).not.toMatch(SECRETS);
    }
    expect(format('%s %o %O', value, value, value)).not.toMatch(SECRETS);
  });

  test('a request shows its other fields, and sizes', () => {
    expect(inspect(decodeRequest(bytes, { now }))).toMatch(/sequence: 1n,.*input: '<12 bytes>'/s);
  });

  test('the JSON of a session is empty', () => {
    expect(JSON.stringify([caller, peer])).toBe('[{},{}]');
  });
});

describe('a decoded message', () => {
  test('equals its copies', () => {
    const decoded = decodeRequest(bytes, { now });
    expect({ ...decoded }).toStrictEqual(decoded);
    assert.deepStrictEqual(structuredClone(decoded), decoded);
    expect(Object.keys(decoded)).toEqual(Object.keys(request));
  });

  test('is judged and encoded as it is now, changed in a copy or in place', () => {
    const decoded = decodeRequest(bytes, { now });
    expect(requestDigest({ ...decoded, sequence: 2 })).toBe(
      digestOf(JSON.stringify({ ...request, sequence: 2 })),
    );
    decoded.input = 'other';
    expect(() => encodeRequest(decoded)).toThrow(refusal('InvalidRequest'));
    decoded.invocation.input_digest = digestOf('other');
    delete decoded.lease_b64;
    expect(toText(encodeRequest(decoded))).toBe(JSON.stringify(aRequest('other')));
    expect(() => encodeResponse(response, decoded)).toThrow(refusal('InvalidResponse'));
  });
});

test('encoded bytes share no buffer', () => {
  for (const encoded of [bytes, encodeResponse(response, request)]) {
    expect(encoded.buffer.byteLength).toBe(encoded.length);
  }
});

test.each([2 ** 53, 1.5, -1, 0, NaN, '1', 2n ** 64n, null])('%s is not a sequence number', (sequence) => {
  expect(() => encodeRequest({ ...request, sequence })).toThrow(refusal('InvalidRequest'));
});

test('an encoder takes null for an absent field, and refuses a hole, a lone surrogate or no message', () => {
  expect(encodeRequest(aRequest('', { lease_b64: null }))).toEqual(encodeRequest(aRequest('')));
  const withHole = { ...request.invocation, source_refs: Object.assign(Array(2), ['source:a']) };
  const bad = [
    { ...request, invocation: withHole },
    aRequest('\ud800'),
    { ...request, request_id: 'a\udc00' },
  ];
  for (const message of [...bad, null, 'text', []]) {
    expect(() => encodeRequest(message)).toThrow(refusal('InvalidRequest'));
    expect(() => encodeResponse(response, message)).toThrow(refusal('InvalidRequest'));
  }
});

test("the clock is the system's by default, and exact as a bigint", () => {
  const due = (deadline_unix_ms) => encodeRequest({ ...request, deadline_unix_ms });
  expect(decodeRequest(due(Date.now() + 50_000)).sequence).toBe(1n);
  expect(() => decodeRequest(due(Date.now()))).toThrow(/deadline has passed/);
  const last = 2n ** 64n - 1n;
  expect(decodeRequest(due(last), { now: last - 60_000n }).deadline_unix_ms).toBe(last);
  expect(() => decodeRequest(due(last), { now: last - 60_001n })).toThrow(/60000 ms ahead/);
});

test('a copy of a profile is that profile', () => {
  const large = new Uint8Array(2 ** 21);
  const profile = { ...profiles.artifact_author };
  expect(sealFrame(large, { key, direction: 'request', profile }).length).toBe(2 ** 21 + 52);
});

test.each([
  [/unknown option "profle"; did you mean "profile"/, () => encodeRequest(request, { profle: 1 })],
  [/profile must be a member/, () => requestDigest(request, { profile: 'ordinary' })],
  [/profile must be a member/, () => encodeRequest(request, { profile: { ...profiles.ordinary, input: 1 } })],
  [/now must be/, () => decodeRequest(bytes, { now: new Date() })],
  [/now must be/, () => decodeResponse(bytes, request, { now: 1.5 })],
  [/now must be/, () => acceptSession(scope).accept(bytes, { now: -1n })],
  [/message must be a Uint8Array/, () => decodeRequest('{}')],
  [/options must be an object/, () => sealFrame(bytes)],
  [/payload must be a Uint8Array/, () => sealFrame('text', { key, direction: 'request' })],
  [/key must be a Uint8Array of 32 bytes/, () => sealFrame(bytes, { direction: 'request' })],
  [/key must be/, () => openFrame(bytes, { key: key.subarray(1), direction: 'request' })],
  [/key must be/, () => openSession({ ...scope, key: undefined })],
  [/direction must be one of request, response/, () => openFrame(bytes, { key })],
  [/direction must be/, () => frameLength(bytes, {})],
  [/frame must be a Uint8Array/, () => acceptSession(scope).accept([1])],
  [/frame must be a Uint8Array/, () => openSession(scope).receive(null)],
  [/timeoutMs must be/, () => openSession(scope).request('', { timeoutMs: 60_001 })],
  [/did you mean "sessionId"/, () => acceptSession({ ...scope, session_id: 'a' })],
])('a bad option or argument is ERR_OPTIONS: %s', (message, call) => {
  expect(call).toThrow(
    expect.objectContaining({ code: 'ERR_OPTIONS', message: expect.stringMatching(message) }),
  );
});
