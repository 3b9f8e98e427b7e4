import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { serve } from 'peerward/gateway';
import { onTestFinished } from 'vitest';
import { gate, testHost } from '../../../support/hosts.js';
import { folderWith } from '../../cli/support.js';
import { rawClient } from './raw-client.js';

export const SERVED_PEER = new URL('served-peer.js', import.meta.url);

/** A gateway with the peer `tools` and the client `app`. Its `wait` answers once `release` is called. */
export async function served({ hostOptions = {}, loadOptions = {}, ...options } = {}) {
  const host = testHost({ limits: { timeoutMs: 20_000 }, ...hostOptions });
  const released = gate();
  const waits = [];
  async function wait(input, context) {
    waits.push(context);
    await released.opened;
    return input;
  }
  const peer = await host.load(SERVED_PEER, { grants: { wait }, ...loadOptions });
  const key = randomBytes(32);
  const access = { peers: { tools: peer }, clients: { app: { key, operations: ['tools.*'] } } };
  const log = [];
  const listen = { socket: join(folderWith(), 'gateway.sock') };
  const gateway = await serve({ listen, ...access, log: (entry) => log.push(entry), ...options });
  onTestFinished(() => {
    released.open();
    return gateway.close();
  });
  const open = (operation) => rawClient(gateway.address, key, operation);
  return { host, peer, key, access, gateway, log, waits, release: released.open, open };
}
