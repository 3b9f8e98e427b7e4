// Sends the calls of every test host through a broker, to a worker with as many threads as the host asks for.
import { randomBytes } from 'node:crypto';
import { natsPool } from 'peerward/nats';
import { afterAll, beforeEach } from 'vitest';
import { hasBroker, TestCluster } from './cluster.js';
import { pools } from './hosts.js';
import { needs } from './requirements.js';

beforeEach((context) => needs(context, hasBroker, 'nats-server'));

if (hasBroker) {
  const cluster = await new TestCluster().startBroker();
  afterAll(() => cluster.close());
  const keys = new Map([1, 2].map((threads) => [threads, randomBytes(32)]));
  await Promise.all([...keys].map(([threads, key]) => cluster.startWorker({ threads, key })));
  pools.withThreads = (threads) =>
    natsPool({ servers: cluster.servers, key: keys.get(threads) ?? keys.get(2) });
}
