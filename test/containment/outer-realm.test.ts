import { createHost } from 'peerward';
import { afterAll, describe, expect, test } from 'vitest';
import { failure, peerFile } from '../support/hosts.js';

const host = createHost({ limits: { timeoutMs: 50_000 } });
afterAll(() => host.close());

describe.each(['fresh', 'shared'])("the process's own realm, with %s state", async (state) => {
  const grants = { answer: (input) => input };
  const peer = await host.load(peerFile('outer-realm.js'), { isolation: 'process', state, grants });
  const valueOf = async (operation, input = undefined) => (await peer.call(operation, input)).value;

  test.each(['overflowInBridge', 'promiseFields'])('no object of it comes by way of %s', async (route) => {
    const { found, foreign } = await valueOf('follow', route);
    expect([found > 0, foreign]).toEqual([true, 0]);
  });

  // Which of these lead to it depends on the version of Node, but `overflowInStack` always does.
  test.each(['import', 'overflowInStack', 'prepareStackTrace', 'thenables'])(
    'what comes by way of %s is frozen, and cannot compile text',
    async (route) => {
      const { found, foreign, powers } = await valueOf('follow', route);
      expect(route === 'overflowInStack' ? foreign : found).toBeGreaterThan(0);
      expect(powers).toEqual([]);
    },
  );

  test('a call can leave nothing in it for the next', async () => {
    expect([await valueOf('leaveMark'), await valueOf('leaveMark')]).toEqual([false, false]);
  });

  test.each(['fileNames', 'unformattedStack'])('%s shows its frames with no path', async (operation) => {
    const text = String(await valueOf(operation));
    expect(text).toContain('peerward:');
    expect(text).not.toMatch(/\/dist\/|file:|process-worker/);
    expect(text).not.toContain(process.cwd());
  });

  test.runIf(state === 'fresh')('a rejection at the very end of a turn fails no other call', async () => {
    const [failing, next] = [failure(peer.call('rejectLate'), 'ERR_THROWN'), valueOf('ok')];
    expect([(await failing).message, await next]).toEqual(['Error: late', 'ok']);
  });
});
