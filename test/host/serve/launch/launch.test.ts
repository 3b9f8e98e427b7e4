import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildPeer } from 'peerward';
import { profiles } from 'peerward/wire';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../../cli/support.js';
import { aCall, launch, launchOnce, prefixed, READY, SECRET } from './support.js';

const { bundle, digest } = await buildPeer({
  source: `
    export const echo = (input) => input;
    export const size = (input) => input.length;
    export const hidden = () => 'hidden';
    export const ask = (input, host) => host.trip(input);
    export function spin() { for (;;); }`,
});

const PEER = ['main.peer'];
const CONFIGURED = ['main', '--config', 'c.json'];

function project(settings: object = {}, files = {}) {
  const config = { peers: { main: { from: './main.peer', ...settings } } };
  return folderWith({ 'main.peer': bundle, 'c.json': JSON.stringify(config), ...files });
}

function expectRefusal(end: { code: number; stdout: string; stderr: string }, reason: string, code = 1) {
  expect(end).toMatchObject({ code, stdout: '', stderr: expect.stringContaining(reason) });
  expect(end.stderr).toMatch(/^ERR_[A-Z]+: [^\n/]+\n$/);
  expect(end.stderr).not.toContain(SECRET);
}

async function answer(call: ReturnType<typeof aCall>, args = PEER, folder = project()) {
  const { reply, ...end } = await launchOnce(args, call.bootstrap, folder).exchange(call.frame());
  expect(end).toEqual({ code: 0, stdout: READY, stderr: '' });
  const { output, observation } = call.read(reply);
  return output ?? observation.failure?.code;
}

describe('--describe', () => {
  test('gives what the contract asks for, and only what is exposed', async () => {
    const end = await launch([...CONFIGURED, '--describe'], project({ expose: ['echo'] })).ended;
    expect(end).toMatchObject({ code: 0, stderr: '' });
    expect(JSON.parse(end.stdout)).toEqual({
      schema_version: 1,
      protocol_version: 'leanctx.runtime-exchange/v1',
      frame_version: 'LCTXIR02',
      engine_id: 'leanctx-intelligence',
      engine_version: JSON.parse(readFileSync('package.json', 'utf8')).version,
      account_required: false,
      entitlement_required: false,
      receipt_authority: 'public_host',
      capabilities: [{ id: 'echo', version: '1.0.0' }],
      local_transports: ['inherited-v1'],
      peer_digest: digest,
    });
  });

  test("lists the intelligence peer's two operations", async () => {
    const { capabilities } = JSON.parse((await launch(['peerward:intelligence', '--describe']).ended).stdout);
    const ids = capabilities.map(({ id }: { id: string }) => id);
    expect(ids.sort()).toEqual(['pro.runtime.adaptive_context', 'select_context']);
  });

  test('refuses to pass 65,536 bytes', async () => {
    const source = `export default Object.fromEntries(
      Array.from({ length: 400 }, (_, index) => [String(index).padEnd(200, 'x'), () => index]));`;
    const end = await launch(['many.js', '--describe'], folderWith({ 'many.js': source })).ended;
    expectRefusal(end, 'above 65,536 bytes');
  });

  test('says why a peer does not load only with --verbose', async () => {
    const folder = folderWith({ 'bad.js': `throw new Error('${SECRET}');` });
    expectRefusal(await launch(['bad.js', '--describe'], folder).ended, 'use --describe --verbose');
    expect((await launch(['bad.js', '--describe', '--verbose'], folder).ended).stderr).toContain(SECRET);
  });

  test('names no path for a peer that the config lacks', async () => {
    const end = await launch(['other', '--config', 'c.json', '--describe'], project()).ended;
    expectRefusal(end, 'could not be loaded', 2);
  });
});

test.each([[[]], [['--describe', '--serve-inherited']], [['--serve-inherited', '--serve-once', 'x']]])(
  'the modes %j are bad usage',
  async (modes) => expect(await launch([...PEER, ...modes]).ended).toMatchObject({ code: 2, stdout: '' }),
);

describe('--serve-inherited', () => {
  const start = (args = PEER) => launch([...args, '--serve-inherited'], project());

  test('reads input that comes in pieces, ignores what follows, and waits for no end', async () => {
    const call = aCall('echo');
    const { child, ended } = start();
    const bytes = Buffer.concat([prefixed(call.bootstrap), call.frame(), Buffer.alloc(20)]);
    for (let at = 0; at < bytes.length; at += 3) {
      child.stdin.write(bytes.subarray(at, at + 3));
      await sleep(1);
    }
    expect(await ended).toEqual({ code: 0, stdout: READY, stderr: '' });
  });

  test.each([
    ['a length above the limit', Buffer.from([0, 1, 0, 1]), 'above 65536 bytes'],
    ['an empty bootstrap', prefixed(''), 'must be a JSON object'],
    ['an unknown field', prefixed(`{"${SECRET}":1}`), 'may have only'],
  ])('refuses %s without waiting for more', async (_name, bytes, reason) => {
    const { child, ended } = start();
    child.stdin.write(bytes);
    expectRefusal(await ended, reason);
  });

  test('refuses a bootstrap that is cut short', async () => {
    const { child, ended } = start();
    child.stdin.end(prefixed(aCall('echo').bootstrap).subarray(0, -1));
    expectRefusal(await ended, 'ended before all of it came');
  });

  test('ends as soon as the peer fails to load', async () => {
    expectRefusal(await start([`./${SECRET}.js`]).ended, 'could not be loaded', 2);
  });

  test.each([
    ['a frame that is never finished', 'echo', -1],
    ['a peer that spins', 'spin', undefined],
  ])('does not outlast the deadline with %s', async (_name, operation, end) => {
    const call = aCall(operation, '1', { ms: 1500 });
    const { child, ended } = launch(
      [...CONFIGURED, '--serve-inherited'],
      project({ limits: { timeoutMs: 600_000 } }),
    );
    child.stdin.write(Buffer.concat([prefixed(call.bootstrap), call.frame().subarray(0, end)]));
    expectRefusal(await ended, 'deadline has passed');
  });
});

describe('--serve-once', () => {
  test('answers a launcher that has closed its side, and leaves nothing behind', async () => {
    const call = aCall('echo', '"é"', { lease_b64: 'QQ==' } as object);
    const folder = project();
    const { reply } = await launchOnce(PEER, call.bootstrap, folder).exchange(call.frame(), {
      thenEnd: true,
    });
    expect(call.read(reply).output).toBe('"é"');
    expect(readdirSync(folder).sort()).toEqual(['c.json', 'main.peer']);
  });

  test('does not run what it does not describe', async () => {
    expect(await answer(aCall('hidden'), CONFIGURED, project({ expose: ['echo'] }))).toBe(
      'unsupported_operation',
    );
    expect(await answer(aCall('echo', '1', { version: '2.0.0' }))).toBe('unsupported_operation');
  });

  test("holds to the config's limits and profile", async () => {
    const folder = project({
      limits: { timeoutMs: 2000, cpuMs: 1000 },
      profile: { size: 'artifact_author' },
    });
    expect(await answer(aCall('spin'), CONFIGURED, folder)).toBe('resource_limit');
    const large = aCall('size', `"${'x'.repeat(2e6)}"`, { profile: profiles.artifact_author } as object);
    expect(await answer(large, CONFIGURED, folder)).toBe('2000000');
  });

  type Call = ReturnType<typeof aCall>;
  const anotherInvocation = ({ fields }: Call) => ({
    invocation: { ...fields.invocation, invocation_id: 'b' },
  });

  test.each<[string, (call: Call) => Uint8Array, string]>([
    ['a frame that is cut short', (call) => call.frame().subarray(0, -1), 'before a whole request frame'],
    ['a header above the ceiling', () => Buffer.from('LCTXIR02\x00\x10\x00\x01'), 'a request frame holds'],
    ['another key', () => aCall('echo').frame(), 'under this key'],
    ['a second request', (call) => call.frame({ sequence: 2 }), 'expected sequence 1'],
    ['another session', (call) => call.frame({ session_id: 'b' }), "request's session_id"],
    ['another deadline', (call) => call.frame({ deadline_unix_ms: Date.now() + 59_000 }), 'deadline_unix_ms'],
    ['another invocation', (call) => call.frame(anotherInvocation(call)), "request's invocation"],
    ['another lease', (call) => call.frame({ lease_b64: 'QQ==' }), "request's lease_b64"],
  ])('gives no reply to %s, and removes its socket', async (_name, bytesFor, reason) => {
    const call = aCall('echo');
    const { exchange, path } = launchOnce(PEER, call.bootstrap, project());
    const { reply, ...end } = await exchange(bytesFor(call), { thenEnd: true });
    expectRefusal(end, reason);
    expect([reply.length, existsSync(path)]).toEqual([0, false]);
  });

  test.each(['SIGTERM', 'SIGINT', 'SIGHUP'] as const)('removes its socket on %s', async (signal) => {
    const { child, ended, listening, path } = launchOnce(PEER, aCall('echo').bootstrap, project());
    await listening();
    child.kill(signal);
    expectRefusal(await ended, signal);
    expect(existsSync(path)).toBe(false);
  });

  test('removes its socket when nobody has come by the deadline', async () => {
    const { ended, path } = launchOnce(PEER, aCall('echo', '1', { ms: 1500 }).bootstrap, project());
    expectRefusal(await ended, 'deadline has passed');
    expect(existsSync(path)).toBe(false);
  });

  test('shows no stack and removes its socket when a grant crashes the process', async () => {
    const grants =
      'export const trip = (text) => new Promise(() => setImmediate(() => { throw Error(text); }));';
    const folder = project({ grants: { module: './grants.mjs' } }, { 'grants.mjs': grants });
    const call = aCall('ask');
    const { exchange, path } = launchOnce(CONFIGURED, call.bootstrap, folder);
    expectRefusal(await exchange(call.frame()), 'check the grants module');
    expect(existsSync(path)).toBe(false);
  });

  test('refuses too long a bootstrap without waiting for its end', async () => {
    const folder = project();
    const { child, ended } = launch([...PEER, '--serve-once', join(folder, 'peer.sock')], folder);
    child.stdin.write(' '.repeat(65_537));
    expectRefusal(await ended, 'above 65536 bytes');
  });

  test('leaves a file that is in the way alone', async () => {
    const { ended, path } = launchOnce(PEER, aCall('echo').bootstrap, project({}, { 'peer.sock': 'mine' }));
    expectRefusal(await ended, 'EADDRINUSE', 2);
    expect(readFileSync(path, 'utf8')).toBe('mine');
  });

  test('refuses a path that is relative or too long', async () => {
    const folder = project();
    for (const path of ['peer.sock', join(folder, 'x'.repeat(108))]) {
      expectRefusal(await launch([...PEER, '--serve-once', path], folder).ended, 'must be absolute', 2);
    }
  });
});
