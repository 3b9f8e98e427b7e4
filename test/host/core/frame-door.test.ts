import { hash, randomBytes } from 'node:crypto';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { openSession, profiles } from 'peerward/wire';
import { describe, expect, test } from 'vitest';
import { failure, ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';

function scopeFor(operation) {
  const admitted = {
    schema_version: 1,
    invocation_id: 'first',
    engine: { engine_id: 'tests', engine_version: '1.0.0' },
    operation: { capability_id: operation, capability_version: '1.0.0' },
    input_ref: 'input',
    input_digest: `sha256:${hash('sha256', '')}`,
    source_refs: ['input'],
    policy_admission: { policy_ref: 'policy:tests', decision: 'admitted' },
  };
  return { key: randomBytes(32), sessionId: 'session', admitted };
}

function connect(peer, operation, { context = undefined, profile = undefined } = {}) {
  const scope = scopeFor(operation);
  const door = peer.accept({ ...scope, context });
  const caller = openSession({ ...scope, profile });
  const send = async (input, options = {}) => {
    const reply = await door.exchange(caller.request(input, options).frame);
    return caller.receive(reply, { now: options.now });
  };
  return { door, caller, send, key: scope.key };
}

describe.each(ISOLATIONS)('sealed frames to a %s', (isolation) => {
  const everyday = (options = {}, host = testHost()) =>
    host.load(peerFile('everyday.js'), { isolation, ...options });

  test('take the same path as calls: admit, grants and a receipt', async () => {
    const seen = [];
    const host = testHost({
      admit: ({ lease }) => seen.push(lease) > 0,
      onReceipt: (receipt) => seen.push(receipt),
    });
    const peer = await everyday({ grants: { answer: (input, { context }) => [input, context] } }, host);
    const { door, caller } = connect(peer, 'ask', { context: 'tenant' });
    const { frame, digest } = caller.request('{"$bytes":"AQ=="}', { lease: 'QUJD' });
    const response = caller.receive(await door.exchange(frame));
    expect(response.output).toBe('[{"$bytes":"AQ=="},"tenant"]');
    const outputDigest = response.observation.output_digest;
    expect(seen).toEqual([
      'QUJD',
      expect.objectContaining({ requestDigest: digest, policyRef: 'policy:tests', outputDigest }),
    ]);
  });

  test('may be many at once', async () => {
    const { send } = connect(await everyday(), 'echo');
    const inputs = Array.from({ length: 300 }, (_, index) => JSON.stringify('x'.repeat(index * 100)));
    expect((await Promise.all(inputs.map((input) => send(input)))).map(({ output }) => output)).toEqual(
      inputs,
    );
  });

  test('in a burst are opened over several turns, from copies, and all finish if the peer then closes', async () => {
    let admitted = 0;
    const peer = await everyday({}, testHost({ admit: () => ++admitted > 0 }));
    const { door, caller } = connect(peer, 'echo');
    const input = JSON.stringify('x'.repeat(60_000));
    const replies = Array.from({ length: 40 }, () => {
      const { frame } = caller.request(input);
      const reply = door.exchange(frame);
      frame.fill(0);
      return reply;
    });
    expect(admitted).toBeLessThan(10);
    await peer.close();
    for (const reply of replies) expect(caller.receive(await reply).output === input).toBe(true);
  });

  test('are read rightly whatever their names and input resemble', async () => {
    const peer = await everyday();
    const marks = fc.constantFrom(
      ',"input":',
      ',"lease_b64":',
      ',"engine":',
      ',"input_digest":',
      '"',
      '\\',
      ',',
      '}',
    );
    const lookAlike = fc.array(marks, { minLength: 1, maxLength: 4 }).map((parts) => parts.join(''));
    const lease = fc.constantFrom(undefined, 'QUJD');
    await fc.assert(
      fc.asyncProperty(lookAlike, lookAlike, lease, async (name, text, lease) => {
        const scope = { ...scopeFor('echo'), sessionId: name };
        Object.assign(scope.admitted, { invocation_id: name, input_ref: name, source_refs: [name] });
        const caller = openSession(scope);
        const reply = await peer
          .accept(scope)
          .exchange(caller.request(JSON.stringify(text), { lease }).frame);
        expect(caller.receive(reply).output).toBe(JSON.stringify(text));
      }),
    );
  });

  test.each([
    ['nothing', '1', 'unsupported_operation'],
    ['echo', '"denied"', 'policy_rejected'],
    ['fail', '"secret"', 'internal'],
    ['echo', 'not JSON', 'internal'],
    ['echo', '{"$bytes":"!"}', 'internal'],
    ['spin', '', 'resource_limit'],
  ])('%s of %s fails as %s', async (operation, input, code) => {
    const admit = ({ inputDigest }) => inputDigest !== `sha256:${hash('sha256', '"denied"')}`;
    const peer = await everyday({}, testHost({ admit, limits: { timeoutMs: 400 } }));
    const { observation, output } = await connect(peer, operation).send(input);
    expect([observation.status, observation.failure.code, output]).toEqual(['failed', code, undefined]);
  });

  test('any input text gets a valid reply', async () => {
    const { send } = connect(await everyday(), 'echo');
    const pieces = fc.constantFrom(
      '{',
      '}',
      '[',
      ']',
      '"$bytes"',
      '"\\u0024bytes"',
      ':',
      ',',
      '"AQ=="',
      '1',
      '"é"',
    );
    const text = fc.oneof(
      fc.json(),
      fc.array(pieces).map((parts) => parts.join('')),
    );
    await fc.assert(
      fc.asyncProperty(text, async (input) => {
        const { observation } = await send(input);
        expect(observation.failure?.code ?? observation.status).toMatch(/^(succeeded|internal)$/);
      }),
    );
  });

  test("end at the frame's own deadline", async () => {
    const receipts = [];
    const host = testHost({
      onReceipt: (receipt) => receipts.push(receipt),
      limits: { timeoutMs: 3_600_000 },
    });
    const { send } = connect(await everyday({}, host), 'sleep');
    const { observation } = await send('3000000', { timeoutMs: 200, now: Date.now() });
    expect([observation.failure.code, receipts[0].errorCode]).toEqual(['resource_limit', 'ERR_TIMEOUT']);
  });

  test('that are refused get no reply and no receipt, and leave the session usable', async () => {
    const host = testHost();
    const { door, caller } = connect(await everyday({}, host), 'echo');
    const { frame } = caller.request('1');
    const changed = frame.map((byte, index) => (index === 40 ? byte ^ 1 : byte));
    expect((await failure(door.exchange(changed), 'ERR_PROTOCOL')).kind).toBe('Frame');
    expect(caller.receive(await door.exchange(frame)).output).toBe('1');
    expect((await failure(door.exchange(frame), 'ERR_PROTOCOL')).kind).toBe('SequenceMismatch');
    expect(host.stats()).toMatchObject({ succeeded: 1, failed: 0 });
  });

  test("are held to the peer's profile, whatever the caller uses", async () => {
    const input = JSON.stringify('a'.repeat(2e6));
    const profile = profiles.org_policy_verifier;
    await failure(connect(await everyday(), 'echo', { profile }).send(input), 'ERR_PROTOCOL');
    const roomy = await everyday({ profile: 'org_policy_verifier' });
    expect((await connect(roomy, 'echo', { profile }).send(input)).output === input).toBe(true);
  });

  test('need an admitted scope, and their session shows no key', async () => {
    const peer = await everyday();
    expect(() => peer.accept({ ...scopeFor('echo'), sessionId: '' })).toThrow(
      expect.objectContaining({ kind: 'InvalidScope' }),
    );
    expect(inspect(connect(peer, 'echo').door, { showHidden: true, depth: null })).toBe('FrameDoor {}');
  });
});

test("a session's tags are checked, and reach each receipt", async () => {
  const receipts = [];
  const host = testHost({ onReceipt: (receipt) => receipts.push(receipt) });
  const peer = await host.load({ source: 'export const echo = (input) => input;' });
  const scope = scopeFor('echo');
  expect(() => peer.accept({ ...scope, tags: { tenant: 7 } })).toThrow('tags must be');
  await peer.accept({ ...scope, tags: { tenant: 'a' } }).exchange(openSession(scope).request('1').frame);
  expect(receipts).toMatchObject([{ tags: { tenant: 'a' } }]);
});
