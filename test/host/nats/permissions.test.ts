import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { failure } from '../../support/hosts.js';
import { folderWith } from '../cli/support.js';
import { clusterWith, hostOn, needsBroker, PEER, until } from './support.js';

needsBroker();

/** The broker's settings for the users `host` and `worker`. One that is `barred` may not subscribe. */
function users(barred = '') {
  const entries = ['host', 'worker'].map((name) => {
    const subjects = name === barred ? 'other.>' : 'peerward.>';
    return `{ user: ${name}, password: x, permissions: { subscribe: "${subjects}" } }`;
  });
  return `authorization { users: [${entries.join(', ')}] }`;
}

async function startCluster() {
  const { cluster } = await clusterWith(0, users());
  const flags = ['--user', 'worker', '--pass-file', join(folderWith({ pass: 'x' }), 'pass')];
  const worker = await cluster.startWorker({ flags });
  const host = hostOn(cluster, { user: 'host', pass: 'x', waitMs: 1000 });
  const peer = await host.load(PEER, { grants: { ask: () => 1 } });

  async function reload(settings) {
    const config = join(cluster.folder, 'nats.conf');
    const [listen] = readFileSync(config, 'utf8').split('\n');
    const reloads = () => cluster.broker.output().split('Reloaded server configuration').length;
    const before = reloads();
    writeFileSync(config, `${listen}\n${settings}\n`);
    cluster.broker.child.kill('SIGHUP');
    await until(() => reloads() > before);
  }

  async function restart(settings) {
    await cluster.killBroker();
    await cluster.startBroker(settings);
  }

  const answers = () =>
    until(() =>
      peer.call('echo', true).then(
        ({ value }) => value,
        () => false,
      ),
    );
  return { cluster, worker, peer, reload, restart, answers };
}

test('a worker subscribes again when its permission is back, and only then says that it is connected', async () => {
  const { cluster, worker, reload, answers } = await startCluster();
  await reload(users('worker'));
  await until(() => worker.output().includes('Permissions Violation'));
  // It has tried again, and been refused again.
  await until(() => cluster.broker.output().split('Subscription Violation').length > 3);
  expect(worker.output()).not.toContain('connected again');
  await reload(users());
  await answers();
  await until(() => worker.output().includes('connected again'));
});

test('a host names the refusal while it lasts, and then subscribes again', async () => {
  const { peer, reload, answers } = await startCluster();
  await reload(users('host'));
  expect((await failure(peer.call('echo', 1), 'ERR_BUSY')).message).toContain('Permissions Violation');
  await reload(users());
  await answers();
});

test.each([
  ['permission', users('worker'), 'Permissions Violation'],
  ['room', `max_subscriptions: 1\n${users()}`, 'maximum subscriptions'],
])('a worker that reconnects and has no %s to subscribe recovers', async (_, settings, complaint) => {
  const { worker, restart, answers } = await startCluster();
  await restart(settings);
  await until(() => worker.output().includes(complaint));
  await restart(users());
  await answers();
});
