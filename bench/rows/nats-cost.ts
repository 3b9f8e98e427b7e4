/**
 * The processor time that host, broker and worker each spend, from which a cluster's ceiling is calculated.
 * @module
 */
import { setTimeout as sleep } from 'node:timers/promises';
import pidusage from 'pidusage';
import { moduleUrl } from '../built.js';
import type { Cluster } from '../contenders/cluster.js';
import { order } from '../inputs.js';
import { inFlight, onCluster } from './on-cluster.js';
import type { Figures, Row } from './row.js';

const IDLE_HOSTS = 50;
const IDLE_WORKERS = 10;
const IDLE_SECONDS = 10;

/** Microseconds for each of `units`, in the second of two runs of `work`. */
async function costOf(cluster: Cluster, units: number, work: () => Promise<void>): Promise<Figures> {
  const pids = {
    host: [process.pid],
    broker: [cluster.broker.pid!],
    worker: cluster.workers.map(({ pid }) => pid!),
  };
  const all = Object.values(pids).flat();
  await work();
  const before = await pidusage(all);
  await work();
  const after = await pidusage(all);
  pidusage.clear();
  const spentMs = (group: number[]): number =>
    group.reduce((sum, pid) => sum + after[pid]!.ctime - before[pid]!.ctime, 0);
  return Object.fromEntries(
    Object.entries(pids).map(([name, group]) => [`${name} µs`, (spentMs(group) * 1000) / units]),
  );
}

async function costOfCall(cluster: Cluster, count: number, width: number): Promise<Figures> {
  await using host = await cluster.hostWith(1);
  const peer = await host.load(moduleUrl('echo'));
  const input = order(0, 256);
  const call = async (): Promise<void> => void (await peer.call('work', input));
  return await costOf(cluster, count, () => inFlight(count, width, call));
}

async function costOfSession(cluster: Cluster): Promise<Figures> {
  const hosts = [];
  while (hosts.length < IDLE_HOSTS) hosts.push(await cluster.hostWith(IDLE_WORKERS));
  const sessionSeconds = IDLE_HOSTS * IDLE_WORKERS * IDLE_SECONDS;
  const figures = await costOf(cluster, sessionSeconds, () => sleep(IDLE_SECONDS * 1000));
  await Promise.all(hosts.map((host) => host.close()));
  return figures;
}

export const natsCostRow: Row = {
  name: 'nats-cost',
  title: 'Processor time across NATS',
  note:
    'One run each, after another to warm up. Calls are of 256 B; a lone one shares no message, and pays for waking each process. ' +
    `The sessions are those of ${IDLE_HOSTS} hosts with ${IDLE_WORKERS} workers.`,
  targets: [],
  measure: async () => [
    ...(await onCluster('a call among 64', (cluster) => costOfCall(cluster, 50_000, 64))),
    ...(await onCluster('a lone call', (cluster) => costOfCall(cluster, 10_000, 1))),
    ...(await onCluster('a second of an idle session', costOfSession)),
  ],
};
