import { generateKeyPairSync } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { createHost } from 'peerward';
import { openLedger, replay } from 'peerward/receipts';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import * as calls from '../../../peers/node/calls.js';
import * as packages from '../../../peers/node/packages.js';
import * as scenarios from '../../../peers/node/scenarios.js';
import * as streamSteps from '../../../peers/node/stream-steps.js';
import { failure, ISOLATIONS, peerFile, testHost } from '../../../support/hosts.js';
import { GENERATED, STREAM_PLAY } from './generated-calls.js';

/** A peer's modules follow Node 24. Other versions word some errors differently, and differ in their exports. */
const IS_FOLLOWED_NODE = process.version.startsWith('v24.');

const MODULES =
  `assert assert/strict buffer events path path/win32 querystring stream stream/consumers stream/promises
  string_decoder timers timers/promises url util util/types`.split(/\s+/);

const limits = { timeoutMs: 30_000, cpuMs: 30_000 };
const comparable = (outcome) => (IS_FOLLOWED_NODE ? outcome : { ...outcome, message: undefined });

process.noDeprecation = true;

describe.each(ISOLATIONS)("Node's modules in a %s", (isolation) => {
  const host = createHost({ workers: 1 });
  const peers = {};
  const saved = [];
  const grants = {
    save: (value) => void saved.push(value),
    slow: () => new Promise((resolve) => setTimeout(resolve, 30)),
  };

  beforeAll(async () => {
    for (const name of ['calls', 'scenarios', 'stream-steps', 'own']) {
      peers[name] = await host.load(peerFile(`node/${name}.js`), { isolation, limits, grants });
    }
  });
  afterAll(() => host.close());

  async function callOwn(operation, input?) {
    saved.length = 0;
    return peers.own.call(operation, input);
  }

  test.each(Object.keys(GENERATED))('%s: generated calls give what Node gives', async (group) => {
    const numRuns = fc.readConfigureGlobal().numRuns * (group === 'buffer' ? 6 : 1);
    const generated = JSON.parse(JSON.stringify(fc.sample(GENERATED[group], { numRuns })));
    const expected = calls.make(generated);
    const { value } = await peers.calls.call('make', generated);
    expect(expected.filter((outcome) => 'gave' in outcome).length).toBeGreaterThan(numRuns / 4);
    generated.forEach((call, index) => {
      expect(comparable(value[index]), JSON.stringify(call)).toEqual(comparable(expected[index]));
    });
  });

  test('a pipeline into stdout ends, and keeps a split character whole', async () => {
    expect((await callOwn('pipeToStdout')).logs).toEqual([{ level: 'log', message: 'é' }]);
  });

  test('what a peer cannot do to its process says so', async () => {
    expect((await callOwn('setZone', 'Etc/UTC')).value).toBe('Etc/UTC');
    expect((await failure(callOwn('setZone', 'Asia/Tokyo'), 'ERR_THROWN')).message).toContain(
      'timeZone option',
    );
    expect((await failure(callOwn('makeConsole'), 'ERR_THROWN')).message).toContain('console.Console is not');
  });

  test("a deep comparison looks inside the web's objects", async () => {
    expect((await callOwn('compareWebObjects')).value).toEqual(Array(6).fill([true, false]));
  });

  test('generated steps on a stream give the same events, in the same order', async () => {
    const plays = fc.sample(STREAM_PLAY);
    expect((await peers['stream-steps'].call('playAll', plays)).value).toEqual(
      await streamSteps.playAll(plays),
    );
  });

  test.each(Object.keys(scenarios))('%s: as on Node', async (operation) => {
    expect((await peers.scenarios.call(operation)).value).toEqual(await scenarios[operation]());
  });

  test('csv-parse, iconv-lite and safe-buffer work as on Node', async () => {
    const modules = ['csv-parse', 'iconv-lite', 'safe-buffer'];
    const peer = await host.load(peerFile('node/packages.js'), { isolation, limits, modules });
    expect((await peer.call('recodedRows')).value).toEqual(await packages.recodedRows());
  });

  test.runIf(IS_FOLLOWED_NODE).each(MODULES)('%s has each public export of Node 24', async (name) => {
    const wanted = Object.keys(process.getBuiltinModule(name)).filter((member) => !member.startsWith('_'));
    expect((await callOwn('exportsOf', name)).value).toEqual(expect.arrayContaining(wanted));
  });

  test.each(['process.exit', 'process.memoryUsage', 'path.matchesGlob', 'util.parseEnv'])(
    '%s throws an error that names it',
    async (name) => {
      const error = await failure(callOwn('uses', name.split('.')), 'ERR_THROWN');
      expect(error.message).toContain(`${name} is not available in a peer`);
    },
  );

  test('util.getCallSites names the callers, and leaves stacks as they were', async () => {
    expect((await callOwn('callers')).value).toEqual([['inner', 'outer'], 'string']);
  });

  test('process shows nothing of the machine, and its clocks follow the run', async () => {
    const { elapsedMs, ...facts } = (await callOwn('facts')).value;
    expect(facts).toEqual({
      env: [{}, '80'],
      looksLikeNode: ['[object Object]', '24.0.0', null],
      places: ['/', '/a', '../b', '\\a', 'c:\\a', 'c:\\b', '\\\\?\\c:\\a', 'file:///a'],
      args: [],
    });
    expect(elapsedMs[0]).toBeGreaterThanOrEqual(3);
    expect(elapsedMs[1]).toBe(elapsedMs[0]);
    expect(elapsedMs[2]).toBeGreaterThanOrEqual(elapsedMs[0]);
  });

  test('standard output and warnings go to the logs', async () => {
    expect((await callOwn('writes')).logs).toEqual([
      { level: 'log', message: 'out' },
      { level: 'error', message: 'err' },
      { level: 'warn', message: '[DEP1] DeprecationWarning: use the new one' },
      { level: 'info', message: 'DEP1' },
    ]);
  });

  test('a Buffer crosses as bytes', async () => {
    const { value } = await callOwn('passesBuffers');
    expect([saved[0], value.bytes]).toEqual([Uint8Array.of(101, 108), Uint8Array.of(104, 105)]);
  });

  test('a call waits for its ticks, immediates, sleeps and the streams that run on them', async () => {
    const { receipt } = await callOwn('leavesWork');
    expect(saved.toSorted()).toEqual(['first', 'immediate', 'last', 'sleep', 'tick']);
    expect(receipt.dropped).toBeUndefined();
  });

  test('a call does not wait for a sleep that is unreferenced', async () => {
    expect((await callOwn('leavesUnrefs')).receipt.dropped).toEqual({ timers: 2, grants: 0 });
  });

  test('an immediate is not taken for a timeout on a pending grant', async () => {
    await callOwn('keepsUseAcrossImmediate');
    expect(saved).toEqual(['answered']);
  });

  test('immediates do not wait for the clock, yet let timers and grants in', async () => {
    expect((await callOwn('clockReadings', 1500)).value).toBe(2);
    await callOwn('pollsWithImmediates');
    expect(saved).toEqual(['polled']);
  });

  test('a call that counts its immediates replays exactly', async () => {
    const ledger = await mkdtemp(join(tmpdir(), 'peerward-immediates-'));
    onTestFinished(() => rm(ledger, { recursive: true }));
    const key = generateKeyPairSync('ed25519').privateKey;
    const recording = createHost({ workers: 1, ledger: await openLedger(ledger, { key, record: 'all' }) });
    const peer = await recording.load(peerFile('node/own.js'), { isolation, limits, grants });
    const { receipt } = await peer.call('pollsWithImmediates').finally(() => recording.close());
    expect((await replay(receipt.id, { ledger })).verdict).toBe('same');
  });

  test.each(['nextTick', 'setImmediate', 'queueMicrotask'])('a throw in %s fails the call', async (queue) => {
    const error = await failure(callOwn('throwsIn', queue), 'ERR_THROWN');
    expect(error.message).toContain(`from ${queue}`);
  });
});

test('where calls share their state, a timer that a tick sets belongs to the call that queued the tick', async () => {
  const grants = { slow: () => new Promise((resolve) => setTimeout(resolve, 100)) };
  const peer = await testHost({ workers: 1 }).load(peerFile('node/own.js'), {
    isolation: 'process',
    state: 'shared',
    grants,
  });
  const names = ['a', 'a name that takes longer'];
  const results = await Promise.all(names.map((name) => peer.call('ticksAfterSharedWait', name)));
  expect(results.map(({ value }) => value)).toEqual(names);
});
