// What is a peer's own about Node's modules: when its call ends, what `process` shows, and what is refused.
import { Readable, Writable } from 'node:stream';
import { setImmediate as nextRound, setTimeout as sleep } from 'node:timers/promises';
import path from 'node:path';
import url from 'node:url';
import util from 'node:util';

export function leavesWork(_input, host) {
  setImmediate(() => host.save('immediate'));
  process.nextTick(() => host.save('tick'));
  sleep(5).then(() => host.save('sleep'));
  const write = (chunk, _encoding, done) => host.save(String(chunk)).then(() => setImmediate(done));
  Readable.from(['first', 'last']).pipe(new Writable({ write }));
}

export function leavesUnrefs(_input, host) {
  sleep(2000, null, { ref: false }).then(() => host.save('sleep'));
  new Promise((resolve) => setTimeout(resolve, 2000).unref()).then(() => host.save('timer'));
}

export async function keepsUseAcrossImmediate(_input, host) {
  host.slow().then(() => host.save('answered'));
  await nextRound();
}

export async function pollsWithImmediates(_input, host) {
  let pending = 2;
  host.save('polled').then(() => pending--);
  setTimeout(() => pending--, 3);
  let rounds = 0;
  for (; pending > 0; rounds++) await nextRound();
  return rounds;
}

/** The clock moves only between turns, so this counts the turns that the rounds took. */
export async function clockReadings(rounds) {
  const readings = new Set();
  for (let round = 0; round < rounds; round++) readings.add(await nextRound().then(Date.now));
  return readings.size;
}

export async function throwsIn(queue) {
  ({ nextTick: process.nextTick, setImmediate, queueMicrotask })[queue](() => {
    throw new Error(`from ${queue}`);
  });
  await sleep(1000);
}

export async function passesBuffers(_input, host) {
  await host.save(Buffer.from('hello').subarray(1, 3));
  return { bytes: Buffer.from('hi') };
}

export async function facts() {
  const started = [process.hrtime.bigint(), process.uptime(), Date.now()];
  await sleep(3);
  const env = { ...process.env };
  process.env.PORT = 80;
  return {
    env: [env, process.env.PORT],
    looksLikeNode: [Object.prototype.toString.call(process), process.versions.node, process.browser ?? null],
    places: [
      process.cwd(),
      path.resolve('a'),
      path.relative('a', '/b'),
      path.win32.resolve('a'),
      path.win32.resolve('c:a'),
      path.win32.relative('a', 'c:b'),
      path.win32.toNamespacedPath('c:a'),
      url.pathToFileURL('a').href,
    ],
    args: util.parseArgs({ strict: false }).positionals,
    elapsedMs: [
      Number(process.hrtime.bigint() - started[0]) / 1e6,
      Math.round((process.uptime() - started[1]) * 1000),
      Date.now() - started[2],
    ],
  };
}

export function writes() {
  process.on('warning', ({ code }) => console.info(code));
  process.stdout.write('out\n');
  process.stderr.write(Buffer.from('err'));
  const old = util.deprecate(() => {}, 'use the new one', 'DEP1');
  old();
  old();
}

export function uses([module, member]) {
  return process.getBuiltinModule(module)[member]({});
}

export function exportsOf(module) {
  const exported = process.getBuiltinModule(module);
  return Object.keys(exported).filter((name) => exported[name] !== undefined);
}

let opened;

/** Where calls share their state, they all go on from one grant's answer, in one turn. */
export async function ticksAfterSharedWait(name, host) {
  await (opened ??= host.slow());
  await new Promise((resolve) => process.nextTick(() => setTimeout(() => resolve(), name.length)));
  return name;
}

export function callers() {
  function inner() {
    return util.getCallSites(2).map((site) => site.functionName);
  }
  function outer() {
    return [inner(), typeof new Error('m').stack];
  }
  return outer();
}

export async function pipeToStdout() {
  const [{ Readable }, { pipeline }] = [await import('node:stream'), await import('node:stream/promises')];
  const bytes = Buffer.from('é\n');
  await pipeline(Readable.from([bytes.subarray(0, 1), bytes.subarray(1)]), process.stdout);
}

export const setZone = (zone) => (process.env.TZ = zone);

export const makeConsole = () => new console.Console(process.stdout);

export async function compareWebObjects() {
  const { isDeepStrictEqual } = await import('node:util');
  const makers = [
    (text) => new Response('', { statusText: text }),
    (text) => new Request(`https://example.com/${text}`),
    (text) => new Headers({ text }),
    (text) => new URLSearchParams({ text }),
    (text) => crypto.subtle.importKey('raw', Buffer.alloc(16, text), 'AES-GCM', false, ['encrypt']),
    (text) => crypto.subtle.importKey('raw', Buffer.alloc(16), 'AES-GCM', text === 'a', ['encrypt']),
  ];
  const compare = async (make) => [
    isDeepStrictEqual(await make('a'), await make('a')),
    isDeepStrictEqual(await make('a'), await make('b')),
  ];
  return Promise.all(makers.map(compare));
}
