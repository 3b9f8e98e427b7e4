import { execFileSync, fork, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { failure, ISOLATIONS, peerFile, testHost } from '../support/hosts.js';
import { needs } from '../support/requirements.js';

const TIMEOUT_MS = 5000;
const hasPs = spawnSync('ps', ['-A', '-o', 'pid=']).status === 0;
const hasThreadClocks = existsSync('/proc/thread-self/schedstat');

function peerProcessesOf(parent) {
  const lines = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,args='], { encoding: 'utf8' }).split('\n');
  const peers = lines.filter((line) => line.includes('process-worker.cjs'));
  const pairs = peers.map((line) => line.trim().split(/\s+/, 2).map(Number));
  return pairs.filter(([, ppid]) => ppid === parent).map(([pid]) => pid);
}

describe.concurrent.each(ISOLATIONS)('a pause longer than timeoutMs, in a %s', (isolation) => {
  test.for(['idle', 'busy'])(
    'fails neither a turn nor a wait, with the event loop %s',
    async (loop, context) => {
      needs(context, hasPs, 'ps');
      const file = new URL('./paused-application.js', import.meta.url);
      const application = fork(file, [isolation, loop, String(TIMEOUT_MS)], { execArgv: [] });
      context.onTestFinished(() => void application.kill('SIGKILL'));
      await once(application, 'message');
      const family = [application.pid, ...peerProcessesOf(application.pid)];
      application.send('begin');
      await once(application, 'message');
      for (const pid of loop === 'idle' ? family : family.slice(1)) process.kill(pid, 'SIGSTOP');
      await sleep(TIMEOUT_MS + 500);
      for (const pid of family.toReversed()) process.kill(pid, 'SIGCONT');
      application.send('continued');

      const [[waiting, working]] = await once(application, 'message');
      context.expect([waiting.status, working.status]).toEqual(['succeeded', 'succeeded']);
      context.expect(waiting.runMs).toBeGreaterThan(TIMEOUT_MS);
      context.expect(working.cpuMs).toBeLessThan(TIMEOUT_MS);
    },
  );
});

test('threads that share the cores are charged no more than their process used', async (context) => {
  needs(context, hasThreadClocks, '/proc/thread-self/schedstat');
  const peer = await testHost({ workers: 6, limits: { timeoutMs: 50_000 } }).load(peerFile('paused.js'));
  const before = process.cpuUsage();
  const results = await Promise.all(Array.from({ length: 12 }, () => peer.call('work', 5e5)));
  const { user, system } = process.cpuUsage(before);
  const charged = results.reduce((sum, { receipt }) => sum + receipt.cpuMs, 0);
  expect(charged).toBeLessThan((user + system) / 1000);
  expect(charged).toBeGreaterThan(12);
});

test("a peer's process that is given no processor spends its timeoutMs, and not its cpuMs", async (context) => {
  needs(context, hasPs && hasThreadClocks, 'ps, or /proc/thread-self/schedstat,');
  const others = peerProcessesOf(process.pid);
  const limits = { timeoutMs: 50_000, cpuMs: 1000 };
  function wait() {
    const children = peerProcessesOf(process.pid).filter((pid) => !others.includes(pid));
    for (const pid of children) process.kill(pid, 'SIGSTOP');
  }
  const source = 'export function spin(_, host) { host.wait(); for (;;); }';
  const peer = await testHost().load({ source }, { isolation: 'process', limits, grants: { wait } });
  const error = await failure(peer.call('spin', null, { timeoutMs: 2000 }), 'ERR_TIMEOUT');
  expect(error.message).toContain('limits.timeoutMs');
  expect(error.receipt.cpuMs).toBeLessThan(1000);
});

test('an event loop that a grant blocks is not taken for a pause', async () => {
  async function block() {
    await sleep(20);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400);
  }
  const source = 'export async function ask(_, host) { for (let n = 0; n < 8; n++) await host.block(); }';
  const peer = await testHost().load({ source }, { grants: { block } });
  await failure(peer.call('ask', null, { timeoutMs: 1000 }), 'ERR_TIMEOUT');
});
