import { connect } from '@nats-io/transport-node';
import { natsPool } from 'peerward/nats';
import { beforeEach, onTestFinished, vi } from 'vitest';
import { hasBroker, TestCluster } from '../../support/cluster.js';
import { testHost } from '../../support/hosts.js';
import { needs } from '../../support/requirements.js';

export const PEER = {
  source: `export const echo = (input) => input;
    export const size = (input) => input.length;
    export const ask = (input, host) => host.ask(input);
    export const nap = async (ms) => (console.log('begun'), await new Promise((done) => setTimeout(done, ms)), 'rested');
    export const gather = async (count, host) =>
      (await Promise.all(Array.from({ length: count }, async () => (await host.ask()).length))).length;
    export const spin = () => { for (;;); };`,
};

export const PATIENT = { timeoutMs: 50_000 };

export function needsBroker() {
  beforeEach((context) => needs(context, hasBroker, 'nats-server'));
}

export async function clusterWith(workers: number, settings?: string) {
  const cluster = new TestCluster();
  onTestFinished(() => cluster.close());
  await cluster.startBroker(settings);
  return {
    cluster,
    workers: await Promise.all(Array.from({ length: workers }, () => cluster.startWorker())),
  };
}

export function hostOn({ servers, key }, options = {}, hostOptions = {}) {
  return testHost({ pool: natsPool({ servers, key, ...options }), limits: PATIENT, ...hostOptions });
}

/** Someone else on the broker, who sees every message. */
export async function bystanderOn({ servers }) {
  const connection = await connect({ servers, noEcho: true });
  onTestFinished(() => connection.close());
  const seen = [];
  connection.subscribe('>', {
    callback: (_, { subject, data }) => seen.push({ subject, data: Buffer.from(data) }),
  });
  await connection.flush();
  /** Since this was last asked. */
  async function bytesSeen() {
    await connection.flush();
    return seen.splice(0).reduce((sum, { data }) => sum + data.length, 0);
  }
  return { connection, seen, bytesSeen };
}

export const until = (isReady) => vi.waitUntil(isReady, { timeout: 30_000, interval: 5 });
