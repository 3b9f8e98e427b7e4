import { createHost } from 'peerward';
import { natsPool } from 'peerward/nats';

const [servers, key] = process.argv.slice(2);
const host = createHost({ pool: natsPool({ servers, key: Buffer.from(key, 'hex'), waitMs: 2000 }) });
const { value, code } = await host.run('return 42').catch((error) => error);
console.log(String(value ?? code));
