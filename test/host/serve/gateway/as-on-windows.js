// Serves and calls a peer as on Windows. Elsewhere a pipe's name is an ordinary file name, in the working folder.
import { randomBytes } from 'node:crypto';
import { createHost } from 'peerward';
import { connect, serve } from 'peerward/gateway';

const [listenAt, ...callAt] = process.argv.slice(2);
const host = createHost({ limits: { timeoutMs: 20_000 } });
const tools = await host.load({ source: 'export const one = () => 1;' });
const key = randomBytes(32);

Object.defineProperty(process, 'platform', { value: 'win32' });
const clients = { app: { key, operations: ['tools.*'] } };
const gateway = await serve({ listen: { socket: listenAt }, peers: { tools }, clients });
const outcomes = [];
for (const address of [gateway.address, gateway.address.socket, ...callAt]) {
  const client = connect(address, { client: 'app', key });
  outcomes.push(
    await client.call('tools.one').then(
      ({ value }) => value,
      ({ message }) => message,
    ),
  );
  await client.close();
}
await gateway.close();
await host.close();
console.log(JSON.stringify({ pipe: gateway.address.socket, outcomes }));
