import {
  acceptSession,
  decodeRequest,
  decodeResponse,
  openFrame,
  openSession,
  profiles,
  sealFrame,
} from 'peerward/wire';
import { expect, test } from 'vitest';
import { aRequest, aResponse, digestOf, key, now, refusal, scope, toBytes } from './support.js';

const failure = { code: 'internal', retryable_by_host: true };
const sealed = (message, direction) => sealFrame(toBytes(JSON.stringify(message)), { key, direction });

function connect(options = scope) {
  return { caller: openSession(options), peer: acceptSession(options) };
}

test('replies to several calls may come in any order, once each', () => {
  const { caller, peer } = connect();
  const calls = ['a', '', 'a', 'é'.repeat(5000)].map((input) => caller.request(input));
  const replies = calls
    .map(({ frame }) => peer.accept(frame))
    .map((call) => call.reply({ output: `${call.request.input}!` }));

  expect(calls.map(({ request }) => request.sequence)).toEqual([1n, 2n, 3n, 4n]);
  for (const index of [2, 0, 3, 1]) {
    const { digest, request } = calls[index];
    expect(caller.receive(replies[index])).toMatchObject({
      request_digest: digest,
      output: `${request.input}!`,
    });
    expect(() => caller.receive(replies[index])).toThrow(refusal('InvalidResponse'));
  }
});

test.each([
  [
    'succeeded',
    { output: '', measurements: [{ name: 'cpu', unit: 'ms', classification: 'measured', value: 0 }] },
  ],
  ['degraded', { output: 'some', failure }],
  ['failed', { failure }],
])('an answer makes a valid %s response', (status, answer) => {
  const { caller, peer } = connect();
  const call = caller.request('question', { lease: 'QUJD', timeoutMs: 60_000, now });
  const incoming = peer.accept(call.frame, { now });
  expect(incoming.request).toEqual(call.request);
  expect(incoming.request).toMatchObject({ lease_b64: 'QUJD', deadline_unix_ms: BigInt(now + 60_000) });

  const reply = incoming.reply(answer);
  const response = decodeResponse(openFrame(reply, { key, direction: 'response' }), call.request, { now });
  expect([response.observation.status, response.output]).toEqual([status, answer.output]);
  expect(response.observation.measurements).toHaveLength(answer.measurements?.length ?? 0);
  expect(caller.receive(reply, { now })).toEqual(response);
});

test.each([
  ['nothing', {}],
  ['an output that is not text', { output: 5 }],
  ['a lone surrogate', { output: '\ud800' }],
  ['too large an output', { output: 'x'.repeat(2 ** 20 + 1) }],
  ['an output that leaves no room for the rest', { output: 'x'.repeat(2 ** 20) }],
  ['a retryable rejection', { failure: { ...failure, code: 'policy_rejected' } }],
])('%s is not an answer', (_, answer) => {
  const { caller, peer } = connect();
  expect(() => peer.accept(caller.request('').frame).reply(answer)).toThrow(refusal('InvalidResponse'));
});

test('a request that cannot be built uses no sequence number', () => {
  const { caller, peer } = connect();
  for (const [input, options] of [
    [5],
    ['\ud800'],
    ['x'.repeat(2 ** 20)],
    ['x'.repeat(2 ** 21)],
    ['', { lease: '!' }],
  ]) {
    expect(() => caller.request(input, options)).toThrow(refusal('InvalidRequest'));
  }
  expect(peer.accept(caller.request('').frame).request.sequence).toBe(1n);
});

test('a false, late or reflected reply is refused, and the true one still accepted', () => {
  const caller = openSession(scope);
  const call = caller.request('question', { now, timeoutMs: 10 });
  const honest = { ...aResponse(aRequest()), request_digest: call.digest };
  const withObservation = (changes) => ({ ...honest, observation: { ...honest.observation, ...changes } });
  const receive = (response, at = now) => caller.receive(sealed(response, 'response'), { now: at });

  for (const lie of [
    { ...honest, request_digest: digestOf('another') },
    { ...honest, output: 'changed' },
    withObservation({ invocation_id: 'another' }),
    withObservation({ source_lineage: ['foreign'] }),
    withObservation({ receipt_link: {} }),
  ]) {
    expect(() => receive(lie)).toThrow(refusal('InvalidResponse'));
  }
  expect(() => receive(honest, now + 10)).toThrow(/deadline has passed/);
  expect(() => caller.receive(call.frame, { now })).toThrow(
    expect.objectContaining({ kind: 'Frame', cause: refusal('AuthenticationFailed') }),
  );
  expect(receive(honest, now + 9).output).toBe('answer');
});

test('a request is forgotten after its deadline, and not before', () => {
  const { caller, peer } = connect();
  const [short, long] = [10, 60_000].map((timeoutMs) =>
    peer.accept(caller.request('', { now, timeoutMs }).frame, { now }).reply({ output: '' }),
  );
  caller.request('', { now: now + 5000 });
  expect(() => caller.receive(short, { now })).toThrow(refusal('InvalidResponse'));
  expect(caller.receive(long, { now }).output).toBe('');
});

test('changing the options or a request afterwards does not reach the session', () => {
  const options = { ...scope, key: Buffer.from(key), admitted: aRequest().invocation };
  const { caller, peer } = connect(options);
  options.key.fill(0);
  options.admitted.operation.capability_id = 'other';

  for (let round = 0; round < 2; round++) {
    const call = caller.request('');
    const incoming = peer.accept(call.frame);
    expect(
      decodeRequest(openFrame(call.frame, { key, direction: 'request' })).invocation.operation.capability_id,
    ).toBe('echo');
    call.request.invocation.source_refs.length = 0;
    call.request.invocation.engine.engine_id = 'other';
    incoming.request.invocation.source_refs.push('foreign');
    expect(caller.receive(incoming.reply({ output: '' })).observation.source_lineage).toEqual([
      'source:a',
      'source:b',
    ]);
  }
});

test('a larger profile carries what the ordinary one cannot', () => {
  const { caller, peer } = connect({ ...scope, profile: profiles.org_policy_verifier });
  const text = '"'.repeat(2 ** 21);
  const { frame } = caller.request(text);
  expect(() => acceptSession(scope).accept(frame)).toThrow(refusal('Frame'));
  const call = peer.accept(frame);
  expect(caller.receive(call.reply({ output: call.request.input })).output === text).toBe(true);
});

test('a request that fits only as an array is valid, but no session takes what it cannot answer', () => {
  const asArray = Object.values(aRequest('x'.repeat(2 ** 20 - 500)));
  expect(decodeRequest(toBytes(JSON.stringify(asArray)), { now }).sequence).toBe(1n);

  const peer = acceptSession(scope);
  expect(() => peer.accept(sealed(asArray, 'request'), { now })).toThrow(refusal('InvalidRequest'));
  expect(peer.accept(sealed(Object.values(aRequest()), 'request'), { now }).request.sequence).toBe(1n);
});
