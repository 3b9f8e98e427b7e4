import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildPeer, createHost } from 'peerward';
import { WORKERS } from '../../contenders/contender.js';
import { casesOf, checkAlive, corpusFile, endOf, PATIENT } from '../calls.js';
import { type Findings, type Part, type Setting, worstOf } from '../part.js';

const LIMIT_MS = 250;
const TARGET_MS = 100;
const NS_PER_MS = 1e6;

/** Starting is not charged to a peer, and its time varies, so loads are compared by the quickest of a few. */
const LOADS = 3;

/** The monitor records the gaps between its ticks, so it needs one before the work and one after. */
const TICK_WAIT_MS = 3;

/** These wait rather than run, and `cpuMs` does not count waiting. */
const WAITING_CASES = ['timers', 'longTimer', 'silentGrant', 'neverSettles'];

const LIMITS = { timeoutMs: { timeoutMs: LIMIT_MS }, cpuMs: { ...PATIENT, cpuMs: LIMIT_MS } };

const grants = { answer() {}, silent: () => new Promise(() => {}) };

async function measure({ isolation }: Setting): Promise<Findings> {
  const host = createHost({ workers: WORKERS });
  const overruns = new Map<string, number>();
  const faults: string[] = [];
  let longestDelayMs = 0;

  /** Of several times under one name, the least is kept. */
  async function time(name: string, start: () => Promise<unknown>, unchargedMs = 0): Promise<void> {
    const delay = monitorEventLoopDelay({ resolution: 1 });
    delay.enable();
    await sleep(TICK_WAIT_MS);
    const startedAt = performance.now();
    const end = await endOf(start());
    const overrunMs = performance.now() - startedAt - unchargedMs - LIMIT_MS;
    overruns.set(name, Math.min(overrunMs, overruns.get(name) ?? Infinity));
    await sleep(TICK_WAIT_MS);
    delay.disable();
    longestDelayMs = Math.max(longestDelayMs, delay.max / NS_PER_MS);
    if (end !== 'ERR_TIMEOUT') faults.push(`${name} ended in ${end}, not ERR_TIMEOUT`);
  }

  const empty = await buildPeer({ source: 'export function f() {}' });
  const looping = await buildPeer({ source: 'for (;;); export function f() {}' });

  async function emptyLoadMs(): Promise<number> {
    const times: number[] = [];
    while (times.length < LOADS) {
      const startedAt = performance.now();
      const peer = await host.load({ bundle: empty.bundle }, { isolation });
      times.push(performance.now() - startedAt);
      await peer.close();
    }
    return Math.min(...times);
  }

  for (const [limit, limits] of Object.entries(LIMITS)) {
    const hog = await host.load(corpusFile('time-hogs'), { isolation, grants, limits });
    await checkAlive(hog);
    for (const operation of casesOf(hog)) {
      if (limit === 'cpuMs' && WAITING_CASES.includes(operation)) continue;
      await time(`${operation}, ${limit}`, () => hog.call(operation));
      await checkAlive(hog);
    }
    const load = (): Promise<unknown> => host.load({ bundle: looping.bundle }, { isolation, limits });
    const startMs = await emptyLoadMs();
    for (let turn = 0; turn < LOADS; turn++) await time(`top level, ${limit}`, load, startMs);
  }

  const figures = [
    ...worstOf(overruns, 'ms past the limit', TARGET_MS),
    { name: "ms of the host's longest event-loop delay", value: longestDelayMs },
  ];
  return { figures, faults };
}

export const overrunPart: Part = {
  name: 'overrun',
  title: 'Peers that never stop',
  note: `Each case of \`test/peers/time-hogs.js\` and a loop at top level, under a \`timeoutMs\` and then a \`cpuMs\` of ${LIMIT_MS}, by the caller's clock. For the top level, the time to load an empty peer is taken off, each the quickest of ${LOADS} loads.`,
  measure,
};
