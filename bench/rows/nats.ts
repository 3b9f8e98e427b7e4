/**
 * Calls across a NATS broker: their rate, how they spread, and what failures do to them.
 * @module
 */
import { connect } from '@nats-io/transport-node';
import type { Peer, PeerwardError } from 'peerward';
import { entryPath, moduleUrl } from '../built.js';
import { Cluster, kill } from '../contenders/cluster.js';
import { directly, type Contender } from '../contenders/contender.js';
import { calls, newHost } from '../contenders/peerward.js';
import { order } from '../inputs.js';
import { percentile } from '../measure/rounds.js';
import { race } from '../measure/speed.js';
import { echoing } from '../measure/traffic.js';
import { GIVE_UP_MS, inFlight, onCluster } from './on-cluster.js';
import { CALLS, ratio, type Figures, type Row } from './row.js';

const IN_FLIGHT = 64;
const LONG_CALL_MS = 20;
const MANY_CALLS = 50_000;

function onWorkers(name: string, count: number): Contender {
  return {
    name,
    async open(job) {
      const cluster = await Cluster.start();
      const host = await cluster.hostWith(count);
      return {
        prepare: calls(await host.load(moduleUrl(job))),
        close: () => host.close().finally(() => cluster.close()),
      };
    },
  };
}

const bare: Contender = {
  name: 'NATS request',
  async open() {
    const cluster = await Cluster.start();
    await cluster.spawn(process.execPath, [entryPath('nats-responder'), cluster.servers], /^ready/);
    const connection = await connect({ servers: cluster.servers, noAsyncTraces: true });
    const request = async (input: unknown): Promise<unknown> =>
      (await connection.request('echo', JSON.stringify(input), { timeout: GIVE_UP_MS })).json();
    return { prepare: directly(request), close: () => connection.close().finally(() => cluster.close()) };
  },
};

const [one, two] = [onWorkers('one worker', 1), onWorkers('two workers', 2)];

const smallRow: Row = {
  name: 'nats-small',
  title: 'Echo of 256 B through a NATS broker, 64 in flight',
  note: 'Host, broker and worker share this machine. A worker has one thread. The bare request goes to a process that parses and returns the JSON.',
  targets: [ratio(CALLS, one, 'at least', 0.333, bare)],
  measure() {
    const cases = echoing((variant) => order(variant, 256));
    return race([one, bare, two], { job: 'echo', cases, inFlight: IN_FLIGHT, latency: true });
  },
};

async function stepsForLongCall(): Promise<number> {
  await using host = newHost();
  const peer = await host.load(moduleUrl('count'));
  const times: number[] = [];
  while (times.length < 30) times.push((await peer.call('work', 200_000)).receipt.cpuMs);
  return Math.round((200_000 * LONG_CALL_MS) / percentile(times, 50));
}

const spreadRow: Row = {
  name: 'nats-spread',
  title: 'Calls that compute for 20 ms, on workers of one thread, 16 in flight',
  targets: [ratio(CALLS, two, 'at least', 1.7, one)],
  async measure() {
    const steps = await stepsForLongCall();
    return race([two, one], {
      job: 'count',
      cases: echoing((variant) => steps + variant),
      inFlight: 16,
      roundMs: 1500,
      latency: true,
    });
  },
};

const CHAOS = 'three workers';

async function underFailures(cluster: Cluster): Promise<Figures> {
  const host = await cluster.hostWith(3);
  const effects = new Uint8Array(MANY_CALLS);
  const effect = (index: number): number => (effects[index]!++, index);
  const peer: Peer = await host.load(
    { source: 'export const work = (n, host) => host.effect(n)' },
    { grants: { effect } },
  );
  const counts = { right: 0, crashed: 0, wrong: 0 };
  const start = performance.now();
  await inFlight(MANY_CALLS, IN_FLIGHT, async (index) => {
    if (index === MANY_CALLS / 4) await kill(cluster.workers[0]!);
    if (index === MANY_CALLS / 2) await kill(cluster.broker).then(() => cluster.startBroker());
    const isRight = (value: unknown): boolean => value === index && effects[index] === 1;
    const outcome = await peer.call('work', index).then(
      ({ value }) => (isRight(value) ? 'right' : 'wrong'),
      ({ code }: PeerwardError) => (code === 'ERR_CRASHED' && effects[index] === 1 ? 'crashed' : 'wrong'),
    );
    counts[outcome as keyof typeof counts]++;
  });
  const unsettled = MANY_CALLS - counts.right - counts.crashed - counts.wrong;
  const seconds = (performance.now() - start) / 1000;
  if (unsettled === 0) await host.close();
  return { ...counts, unsettled, doubled: effects.filter((count) => count > 1).length, seconds };
}

const failuresRow: Row = {
  name: 'nats-failures',
  title: '50,000 calls that each use a grant, while a worker is killed and the broker restarted',
  note: 'One run, with 64 in flight. A call counts as crashed only if its grant had run, and otherwise as wrong.',
  targets: ['unsettled', 'doubled', 'wrong'].map((metric) => ({
    metric,
    of: CHAOS,
    is: 'at most',
    bound: 0,
  })),
  measure: () => onCluster(CHAOS, underFailures),
};

export const natsRows = [smallRow, spreadRow, failuresRow];
