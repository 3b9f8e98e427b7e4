import { hash, randomBytes } from 'node:crypto';
import { buildPeer } from 'peerward';
import { contract } from 'peerward/peer';
import { openSession } from 'peerward/wire';
import { describe, expect, test, vi } from 'vitest';
import * as z from 'zod';
import { failure, ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';

const { bundle } = await buildPeer(peerFile('contracts.ts'));

describe.each(ISOLATIONS)('a contract in a %s', (isolation) => {
  const load = (rate = () => 2) => testHost().load({ bundle }, { isolation, grants: { rate } });

  test("runs with the schema's output and the grants", async () => {
    const rate = vi.fn(() => 2);
    const peer = await load(rate);
    expect((await peer.call('total', { lines: [1, 2] })).value).toBe(6);
    expect(rate.mock.calls[0][0]).toBe('EUR');
    expect((await peer.call('half', '8')).value).toBe(4);
    expect((await peer.call('greet')).value).toBe('hello');
    expect((await peer.call('shout', 'a')).value).toBe('A');
  });

  test('refuses a wrong input by its path, and runs nothing', async () => {
    const peer = await load();
    const error = await failure(peer.call('total', { lines: [1, 'x'], currency: 5 }), 'ERR_CONTRACT');
    expect(error.message).toMatch(/ at input\.lines\[1\]; .* at input\.currency$/);
    expect(error.cause.issues.map(({ path }) => path)).toEqual(['input.lines[1]', 'input.currency']);
    expect(error.receipt).toMatchObject({ errorCode: 'ERR_CONTRACT', grants: [] });
    expect((await failure(peer.call('half', 3), 'ERR_CONTRACT')).message).toBe('odd at input[0]');
    await failure(peer.call('shout'), 'ERR_CONTRACT');
    await failure(peer.call('pretend'), 'ERR_THROWN');

    const many = await failure(peer.call('total', { lines: Array(2000).fill('x') }), 'ERR_CONTRACT');
    expect(many.cause.issues).toHaveLength(50);
  });

  test('holds for a sealed frame too', async () => {
    const admitted = {
      schema_version: 1,
      invocation_id: 'first',
      engine: { engine_id: 'tests', engine_version: '1.0.0' },
      operation: { capability_id: 'shout', capability_version: '1.0.0' },
      input_ref: 'input',
      input_digest: `sha256:${hash('sha256', '')}`,
      source_refs: ['input'],
      policy_admission: { policy_ref: 'policy:tests', decision: 'admitted' },
    };
    const scope = { key: randomBytes(32), sessionId: 'session', admitted };
    const [door, caller] = [(await load()).accept(scope), openSession(scope)];
    const send = async (input) => caller.receive(await door.exchange(caller.request(input).frame));
    expect((await send('"a"')).output).toBe('"A"');
    expect((await send('1')).observation.failure.code).toBe('internal');
  });

  test.each([
    ['{ run() {}, inputs: 1 }', 'unknown field "inputs"'],
    ['{ description: "x" }', 'run must be a function'],
    ['{ run() {}, input: { type: "object" } }', 'Standard Schema'],
    ['() => 1', 'one object'],
  ])('contract(%s) fails the load', async (terms, reason) => {
    const source = `import { contract } from 'peerward/peer';\nexport const work = contract(${terms});`;
    const error = await failure(testHost().load({ source }, { isolation }), 'ERR_LOAD');
    expect(error.message).toContain('source:2:');
    expect(error.message).toContain(reason);
  });
});

test('peerward/peer resolves in every kind of peer, and stays outside the bundle', async () => {
  const host = testHost();
  const source = `exports.work = require('peerward/peer').contract({ run: () => 1 });`;
  expect((await (await host.load({ source })).call('work')).value).toBe(1);
  expect((await buildPeer({ source })).bundle).not.toContain('~standard');
  const script = `const { contract } = await import('peerward/peer'); return contract({ run: () => 2 })();`;
  expect((await host.run(script)).value).toBe(2);
});

test('outside a sandbox a contract is a function that checks its input', () => {
  const double = contract({ input: z.int(), run: (cents) => cents * 2 });
  expect(double(2)).toBe(4);
  expect(() => double(0.5)).toThrow(expect.objectContaining({ code: 'ERR_CONTRACT' }));
});
