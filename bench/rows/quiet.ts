/**
 * How long a quiet peer waits while other peers loop without end.
 * @module
 */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Host, Peer, PeerwardError } from 'peerward';
import { moduleUrl } from '../built.js';
import { newHost } from '../contenders/peerward.js';
import { order } from '../inputs.js';
import { percentile } from '../measure/rounds.js';
import { WARM_UP_MS } from '../measure/speed.js';
import { checkAnswer } from '../measure/traffic.js';
import { type Figures, P50, P99, type Result, type Row, SAMPLES } from './row.js';

const BESIDE_SPINNERS = 'beside four spinning peers';
const SPINNERS = 4;

/** The default limit. */
const LOOP_TIMEOUT_MS = 5000;

/** Long enough for every loop to reach its limit and start again. */
const MEASURED_MS = 8000;

const INTERVAL_MS = 10;

/** Calls go out on a timer, answered or not. A caller that waited for each would count a long stall only once. */
async function callSteadily(peer: Peer, ms: number): Promise<number[]> {
  const input = order(0, 256);
  async function timedCall(delayMs: number): Promise<number> {
    await sleep(delayMs);
    const start = performance.now();
    const { value } = await peer.call('work', input);
    const latencyMs = performance.now() - start;
    checkAnswer(value, input);
    return latencyMs;
  }
  return Promise.all(Array.from({ length: ms / INTERVAL_MS }, (_, call) => timedCall(call * INTERVAL_MS)));
}

async function latencyOf(peer: Peer, ms: number): Promise<Figures> {
  const warmUp = await callSteadily(peer, WARM_UP_MS);
  const latenciesMs = await callSteadily(peer, ms);
  return {
    [P99]: percentile(latenciesMs, 99),
    [P50]: percentile(latenciesMs, 50),
    'longest ms': Math.max(...latenciesMs),
    'longest ms in warm-up': Math.max(...warmUp),
    [SAMPLES]: latenciesMs.length,
  };
}

function loadSpinner(host: Host, tenant: number): Promise<Peer> {
  const source = `export const tenant = () => ${tenant}; export function work() { for (;;); }`;
  return host.load({ source }, { limits: { timeoutMs: LOOP_TIMEOUT_MS } });
}

async function keepSpinning(peer: Peer, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    await peer.call('work', null, { signal }).catch((error: PeerwardError) => {
      if (!signal.aborted && error.code !== 'ERR_TIMEOUT') throw error;
    });
  }
}

async function measure(): Promise<Result[]> {
  await using host = newHost();
  const quiet = await host.load(moduleUrl('echo'));
  const spinners = await Promise.all(
    Array.from({ length: SPINNERS }, (_, tenant) => loadSpinner(host, tenant)),
  );
  const stop = new AbortController();
  const spinning = Promise.all(spinners.map((peer) => keepSpinning(peer, stop.signal)));
  const [figures] = await Promise.all([latencyOf(quiet, MEASURED_MS).finally(() => stop.abort()), spinning]);
  return [{ name: BESIDE_SPINNERS, figures }];
}

export const quietRow: Row = {
  name: 'quiet',
  title: "A quiet peer's echo of 256 B beside four spinning peers",
  note: `One run, with a call every ${INTERVAL_MS} ms. Each of the other peers loops until its time limit, and is then called again.`,
  targets: [{ metric: P99, of: BESIDE_SPINNERS, is: 'at most', bound: 50 }],
  measure,
};
