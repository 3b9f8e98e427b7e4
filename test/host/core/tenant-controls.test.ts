import { buildPeer } from 'peerward';
import { fetchGrant } from 'peerward/grants';
import { describe, expect, test } from 'vitest';
import { failure, gate, ISOLATIONS, testHost } from '../../support/hosts.js';

const MIB = 1024 * 1024;

const source = `
import { contract } from 'peerward/peer';
export const echo = (value) => value;
export const repeat = ({ text, times }) => text.repeat(times);
export const hold = (mb) => new Uint8Array(mb * ${MIB}).fill(1).length;
export const ask = (value, host) => host.ask(value);
export const askTwice = async (_, host) => [await host.ask(1), await host.ask(2)];
export const spin = () => { for (;;); };
export const fail = (message) => { throw new Error(message); };
export const wrap = (_, host) => host.ask().catch((cause) => { throw new Error('no luck', { cause }); });
export const recover = (_, host) => host.ask().catch(() => null.missing);
export const get = (url, host) => host.fetch({ url });
export const picky = contract({ requires: (n) => n > 0, ensures: () => false, run: (n) => n });
const refusing = (message) => ({ '~standard': { version: 1, validate: () => ({ issues: message ? [{ message }] : [] }) } });
export const wordy = contract({ input: refusing('very wrong, '.repeat(30)), run: (n) => n });
export const silent = contract({ input: refusing(), run: (n) => n });
export const misleading = contract({ output: refusing('the input looked fine at input time'), run: (n) => n });
export async function talk(words, host) {
  for (const word of words) console.warn(word);
  await host.ask();
  console.log('done');
}`;

describe.each(ISOLATIONS)('in a %s', (isolation) => {
  const load = (options = {}, host = testHost({ limits: { timeoutMs: 50_000 } })) =>
    host.load({ source }, { isolation, ...options });

  test('valueMb is exact both ways, whatever must be escaped', async () => {
    const peer = await load({ limits: { valueMb: 1 }, grants: { ask: (value) => value } });
    const quotes = '"'.repeat(MIB / 2 - 1);
    const { value, receipt } = await peer.call('ask', quotes);
    expect([value === quotes, receipt.profile]).toEqual([true, 'org_policy_verifier']);
    const tooLarge = [
      peer.call('echo', `${quotes}a`),
      peer.call('repeat', { text: 'a', times: MIB - 1 }),
      peer.call('repeat', { text: 'é', times: MIB / 2 }),
    ].map((call) => failure(call, 'ERR_LIMIT'));
    for (const error of await Promise.all(tooLarge))
      expect(error.message).toContain('set limits.valueMb to 2');
  });

  test("a call's limits replace its peer's, for that call alone", async () => {
    const peer = await load({ limits: { memoryMb: 40 }, grants: { ask: () => 1 } });
    const plain = await peer.call('askTwice');
    await failure(peer.call('askTwice', 0, { limits: { grantCalls: 1 } }), 'ERR_LIMIT');
    await failure(peer.call('spin', 0, { limits: { cpuMs: 20 } }), 'ERR_TIMEOUT');
    await failure(peer.call('hold', 100), 'ERR_MEMORY');
    const large = await peer.call('hold', 100, { limits: { memoryMb: 200 } });
    expect(large.receipt.policyRef).not.toBe(plain.receipt.policyRef);
    const roomy = await load({ limits: { memoryMb: 200 } });
    await failure(roomy.call('hold', 100, { limits: { memoryMb: 40 } }), 'ERR_MEMORY');
    expect((await peer.call('echo', 'a'.repeat(2e6), { limits: { valueMb: 2 } })).value).toHaveLength(2e6);
    const { logs } = await peer.call('talk', ['a'.repeat(500)], { limits: { logBytes: 100 } });
    expect(logs.map(({ message }) => message.length <= 100)).toEqual([true]);
    await failure(peer.call('echo', 'a'.repeat(2e6)), 'ERR_LIMIT');
    expect((await peer.call('askTwice')).receipt.policyRef).toBe(plain.receipt.policyRef);
  });

  test('the receipt has the peak memory, and the peer the time of its top level', async () => {
    const peer = await load();
    expect((await peer.call('echo', 1)).receipt.memoryMb).toBeLessThan(10);
    const { memoryMb } = (await peer.call('hold', 30)).receipt;
    expect(memoryMb).toBeGreaterThanOrEqual(30);
    expect(memoryMb).toBeLessThan(50);
    expect(peer.loadCpuMs).toBeGreaterThan(0);
    const loading = testHost().load({ source: 'for (;;);' }, { isolation, limits: { cpuMs: 50 } });
    expect((await failure(loading, 'ERR_TIMEOUT')).loadCpuMs).toBeGreaterThan(40);
  });

  test('onLog gets each entry once, redacted, while the call is running', async () => {
    const heard = gate();
    const seen = [];
    const peer = await load({ secrets: ['open-sesame'], grants: { ask: () => heard.opened } });
    const onLog = (entry) => seen.push(entry) === 2 && heard.open();
    const { logs } = await peer.call('talk', ['one', 'say open-sesame'], { onLog });
    expect(seen).toEqual(logs);
    expect(JSON.stringify(seen)).toMatch(/"warn","message":"say \[.*done/);
    expect((await failure(peer.call('fail', 'open-sesame'), 'ERR_THROWN')).message).not.toContain('sesame');
  });

  test('an error says whose fault it was', async () => {
    const onRequest = ({ url }) => (url.endsWith('/refused') ? false : Promise.reject(new Error('no meter')));
    function ask(how) {
      if (how === 'badly') return new Map();
      throw Object.assign(new Error('the store said no'), how === 'too much' && { fault: 'peer' });
    }
    const peer = await load({
      grants: { ask, fetch: fetchGrant({ allow: ['https://example.test'], onRequest }) },
    });
    const cases = [
      ['fail', 'oops', 'peer'],
      ['recover', 0, 'peer'],
      ['get', 'https://other.test/', 'peer'],
      ['get', 'https://example.test/refused', 'peer'],
      ['get', 'https://example.test/', 'grant'],
      ['picky', 1, 'peer'],
      ['picky', 0, 'caller'],
      ['wordy', 0, 'caller'],
      ['silent', 0, 'caller'],
      ['misleading', 0, 'peer'],
      ['echo', NaN, 'caller'],
      ['echo', '"'.repeat(400_000), 'caller'],
      ['missing', 0, 'caller'],
      ['ask', 'too much', 'peer'],
      ['ask', 0, 'grant'],
      ['wrap', 0, 'grant'],
      ['ask', 'badly', 'grant'],
    ];
    for (const [operation, input, fault] of cases) {
      const error = await peer.call(operation, input).catch((thrown) => thrown);
      expect(error.fault, `${operation}: ${error.message}`).toBe(fault);
    }
  });
});

test('a digest that does not match is the fault of the caller', async () => {
  const digest = `sha256:${'0'.repeat(64)}`;
  const built = await buildPeer({ source: 'export const one = () => 1' });
  for (const [from, options] of [[built, { digest }], [{ ...built, digest }]])
    expect((await failure(testHost().load(from, options), 'ERR_LOAD')).fault).toBe('caller');
});

test('a timeout is the fault of a grant that hangs, and of a peer that loops', async () => {
  const peer = await testHost().load({ source }, { grants: { ask: () => gate().opened } });
  const options = { timeoutMs: 1500 };
  const calls = ['ask', 'spin'].map((name) => failure(peer.call(name, 0, options), 'ERR_TIMEOUT'));
  expect((await Promise.all(calls)).map(({ fault }) => fault)).toEqual(['grant', 'peer']);
});

test('concurrency bounds the calls that have started, in order, and an aborted one gives up its place', async () => {
  const host = testHost({ limits: { timeoutMs: 50_000 } });
  const gates = [];
  const ask = (number) => (gates[number] = gate()).opened;
  const peer = await host.load({ source }, { concurrency: 2, grants: { ask } });
  const stop = new AbortController();
  const calls = [0, 1, 2, 3, 4].map((number) =>
    peer.call('ask', number, number === 2 ? { signal: stop.signal } : {}).catch((error) => error.code),
  );
  const started = () => Object.keys(gates).join();
  await expect.poll(started, { timeout: 50_000 }).toBe('0,1');
  expect(host.stats()).toMatchObject({ running: 2, queued: 3 });
  stop.abort();
  gates[1].open();
  await expect.poll(started, { timeout: 50_000 }).toBe('0,1,3');
  expect(host.stats()).toMatchObject({ running: 2, queued: 1 });
  await peer.close({ timeoutMs: 0 });
  expect((await Promise.all(calls)).filter((each) => each === 'ERR_ABORTED')).toHaveLength(4);
});

test('a grant may call its own peer past the concurrency, but not another', async () => {
  const host = testHost({ limits: { timeoutMs: 50_000 } });
  const release = gate();
  const ask = async (depth) => (depth > 0 ? (await peer.call('ask', depth - 1)).value : release.opened);
  const peer = await host.load({ source }, { concurrency: 1, grants: { ask } });
  const other = await host.load(
    { source },
    { grants: { ask: async () => (await peer.call('echo', 7)).value } },
  );
  const calls = [peer.call('ask', 2), other.call('ask')];
  await expect.poll(() => host.stats(), { timeout: 50_000 }).toMatchObject({ running: 4, queued: 1 });
  release.open('deep');
  expect((await Promise.all(calls)).map(({ value }) => value)).toEqual(['deep', 7]);
});

test('settings that contradict each other are refused', async () => {
  const host = testHost();
  await failure(host.load({ source }, { profile: 'ordinary', limits: { valueMb: 2 } }), 'ERR_OPTIONS');
  await failure(host.load({ source }, { limits: { valueMb: 25 } }), 'ERR_OPTIONS');
  const peer = await host.load({ source }, { isolation: 'process', state: 'shared' });
  await failure(peer.call('echo', 0, { limits: { memoryMb: 9 } }), 'ERR_OPTIONS');
  await failure(peer.call('echo', 0, { timeoutMs: 5, limits: { timeoutMs: 6 } }), 'ERR_OPTIONS');
  await failure(peer.call('echo', 0, { limits: { memory: 9 } }), 'ERR_OPTIONS');
});

test("a failed load is the fault of a tenant's files, but not of the platform's module", async () => {
  const host = testHost();
  const errorOf = (files, sdk = 'export const a = 1') =>
    host.load({ files, entry: 'a.js' }, { provide: { 'acme:sdk': sdk } }).catch((error) => error);
  const errors = await Promise.all([
    errorOf({ 'a.js': 'export const = ' }),
    errorOf({ 'a.js': '', '../b.js': '' }),
    errorOf({ 'a.js': 'export * from "acme:sdk"' }),
    errorOf({ 'a.js': 'export * from "acme:sdk"' }, 'export const = '),
  ]);
  expect(errors.map(({ fault }) => fault)).toEqual(['peer', 'peer', 'peer', 'caller']);
  expect(errors[2].loadCpuMs).toBeGreaterThan(0);
});
