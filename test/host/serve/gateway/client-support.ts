import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { createHost } from 'peerward';
import { connect, serve } from 'peerward/gateway';
import { onTestFinished } from 'vitest';
import { folderWith } from '../../cli/support.js';

export const KEY = randomBytes(32);

const SOURCE = `
  export const echo = (input) => input;
  export const hold = (input, host) => host.hold(input);
  export const secret = () => 1;
  export function fail() { throw new Error('out of stock'); }
  export function spin() { for (;;); }
`;

/** A real gateway. `shop.hold` answers with its input once the test calls the function that `held` has for it. */
export async function startGateway({ admit, files, ...options } = {}) {
  const folder = folderWith({ 'app.key': `${KEY.toString('hex')}\n`, ...files });
  const socket = join(folder, 'peerward.sock');
  const host = createHost({ workers: 2, admit, limits: { cpuMs: 300, timeoutMs: 20_000 } });
  const held = new Map();
  const hold = (input) => new Promise((resolve) => held.set(input, () => resolve(input)));
  const shop = await host.load({ source: SOURCE }, { grants: { hold } });
  const log = [];
  const start = () =>
    serve({
      listen: { socket },
      peers: { shop, open: shop },
      clients: {
        app: { key: KEY, operations: ['shop.echo', 'shop.hold', 'shop.fail', 'shop.spin', 'open.*'] },
      },
      log: (entry) => log.push(entry),
      ...options,
    });
  const running = { folder, socket, held, log, gateway: await start(), restart };

  async function restart() {
    await running.gateway.close();
    running.gateway = await start();
  }

  onTestFinished(async () => {
    for (const release of held.values()) release();
    await running.gateway.close();
    await host.close();
  });
  return running;
}

export function clientOf(address, options = {}) {
  const client = connect(address, { client: 'app', key: KEY, ...options });
  onTestFinished(() => client.close());
  return client;
}
