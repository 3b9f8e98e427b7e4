import { describe, expect, test } from 'vitest';
import { failure, gate, ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';

const limits = { timeoutMs: 3_600_000 };

describe.each(ISOLATIONS)('closing with a timeout, in a %s,', (isolation) => {
  async function setUp(hostOptions = {}) {
    const host = testHost({ workers: 1, limits, ...hostOptions });
    const [asked, answered] = [gate(), gate()];
    const answer = (_, { signal }) => (asked.open(signal), answered.opened);
    const load = () => host.load(peerFile('everyday.js'), { isolation, grants: { answer } });
    return { host, peer: await load(), load, asked, answered };
  }

  test.each(['host', 'peer'])("aborts a %s's waiting, running and queued calls", async (closed) => {
    const parts = await setUp();
    const waiting = failure(parts.peer.call('ask'), 'ERR_ABORTED');
    const signal = await parts.asked.opened;
    const others = ['spin', 'spin', 'echo'].map((name) => failure(parts.peer.call(name), 'ERR_ABORTED'));
    await parts[closed].close({ timeoutMs: 50 });
    await Promise.all(others);
    const { message, receipt } = await waiting;
    expect(message).toContain('close()');
    expect([signal.aborted, receipt.grants[0].outcome]).toEqual([true, 'unknown']);
  });

  test('lets calls finish before then, and does not wait out the time', async () => {
    const { host, peer, asked, answered } = await setUp();
    const call = peer.call('ask');
    await asked.opened;
    const closed = host.close({ timeoutMs: 3_600_000 });
    answered.open('in time');
    expect((await call).value).toBe('in time');
    await closed;
  });

  test('hurries a close that has begun, and spares other peers', async () => {
    const { peer, load, answered } = await setUp();
    const other = await load();
    const [doomed, spared] = [failure(peer.call('ask'), 'ERR_ABORTED'), other.call('ask')];
    await Promise.all([peer.close(), peer.close({ timeoutMs: 0 }), doomed]);
    answered.open('spared');
    expect((await spared).value).toBe('spared');
  });

  test('aborts scripts, loads and calls that wait for admit', async () => {
    const admit = ({ tags }) => !tags.isHeld || gate().opened;
    const { host, peer } = await setUp({ admit });
    const tags = { isHeld: 'yes' };
    const pending = [
      peer.call('echo', 1, { tags }),
      host.run('return 1', { isolation, tags }),
      host.run('for (;;);', { isolation }),
      host.run('const typed: number = 1; for (;;);', { isolation }),
      host.load({ source: 'for (;;);' }, { isolation }),
    ].map((outcome) => failure(outcome, 'ERR_ABORTED'));
    await host.close({ timeoutMs: 100 });
    await Promise.all(pending);
    expect(host.stats()).toMatchObject({ peers: 0, workers: 0, queued: 0, running: 0 });
  });

  test('refuses a bad option, and stays open', async () => {
    const { host, peer } = await setUp();
    expect((await failure(host.close({ timeout: 5 }), 'ERR_OPTIONS')).message).toContain('timeoutMs');
    await failure(peer.close({ timeoutMs: -1 }), 'ERR_OPTIONS');
    expect((await peer.call('echo', 1)).value).toBe(1);
  });
});
