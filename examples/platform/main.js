// Starts the platform on loopback, with two tenants, and prints their tokens.
import { randomBytes } from 'node:crypto';
import { createHost } from 'peerward';
import { createPlatform } from './server.js';
import { Tenant } from './tenant.js';

const host = createHost();
const tenants = new Map();
for (const name of ['acme', 'globex']) {
  const token = randomBytes(24).toString('hex');
  tenants.set(token, new Tenant(host, name, { isolation: process.env.ISOLATION }));
  console.log(`${name.toUpperCase()}=${token}`);
}

const server = createPlatform(tenants).listen(Number(process.env.PORT ?? 0), '127.0.0.1', () => {
  console.log(`PLATFORM=http://127.0.0.1:${server.address().port}`);
});
