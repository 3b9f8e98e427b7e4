import { createHost } from 'peerward';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { createRandom } from '../../../peer/guest/v8/math-random.js';
import * as onNode from '../../peers/context.js';
import { peerFile } from '../../support/hosts.js';

const isolation = 'process';
const host = createHost({ limits: { timeoutMs: 50_000 } });
const peer = await host.load(peerFile('context.js'), { isolation });
const valueOf = async (operation, input = undefined) => (await peer.call(operation, input)).value;
afterAll(() => host.close());

test("a process has a thread's globals, as far as this Node has them, and no others", async () => {
  const script = 'return Object.getOwnPropertyNames(globalThis)';
  const [inThread, inProcess] = await Promise.all([host.run(script), host.run(script, { isolation })]);
  expect(inThread.value.filter((name) => name in globalThis && !inProcess.value.includes(name))).toEqual([]);
  expect(inProcess.value.filter((name) => !inThread.value.includes(name))).toEqual([]);
});

test.each(['constructors', 'dynamicCode', 'patchedBuiltIns'])('%s behave as on Node', async (operation) => {
  const expected = onNode[operation]();
  expect(Object.keys(expected).length).toBeGreaterThan(2);
  expect(await valueOf(operation)).toEqual(expected);
});

test('bytes of every value and of many lengths cross unchanged', async () => {
  const lists = [0, 1, 2, 3, 256, 4095, 4096, 4097, 70_000].map((length) =>
    Uint8Array.from({ length }, (_, index) => index * 7 + (index >> 8)),
  );
  expect(await valueOf('withoutFirstByte', lists)).toEqual(lists.map((bytes) => bytes.slice(1)));
});

test('no clock moves during a turn, and WebAssembly, Atomics and Temporal are not there', async () => {
  const { before, after, names } = await valueOf('clocks');
  expect([after, names]).toEqual([before, []]);
});

test('the garbage collector cannot be seen', async () => {
  expect(await valueOf('watchCollector')).toEqual({ isKept: true, finalized: 0 });
});

test("Date follows the peer's time zone, and not the application's zone or language", async () => {
  vi.stubEnv('TZ', 'Asia/Tokyo').stubEnv('LC_ALL', 'de_DE.UTF-8');
  onTestFinished(() => void vi.unstubAllEnvs());
  const script = 'const date = new Date(2024, 6, 1); return [+date, date.toString(), date.toTimeString()]';
  const time = '00:00:00 GMT-0400 (Eastern Daylight Time)';
  expect((await host.run(script, { isolation, timeZone: 'America/New_York' })).value).toEqual([
    Date.UTC(2024, 6, 1, 4),
    `Mon Jul 01 2024 ${time}`,
    time,
  ]);
});

test('Math.random is even, and each call has its own', async () => {
  const [first, second] = [await valueOf('deciles'), await valueOf('deciles')];
  expect(first).not.toEqual(second);
  for (const count of first) expect(Math.abs(count - 10_000)).toBeLessThan(700);
});

test.each(['0000000000000000', 'ffffffffffffffff', '0123456789abcdef'])(
  'from the state %s it is xorshift64*',
  (hex) => {
    const random = createRandom(hex);
    let state = Buffer.from(hex, 'hex').readBigUInt64LE() | 1n;
    for (let draw = 0; draw < 1000; draw++) {
      state ^= state >> 12n;
      state ^= BigInt.asUintN(64, state << 25n);
      state ^= state >> 27n;
      expect(random()).toBe(Number(BigInt.asUintN(64, state * 0x2545f4914f6cdd1dn) >> 12n) / 2 ** 52);
    }
  },
);
