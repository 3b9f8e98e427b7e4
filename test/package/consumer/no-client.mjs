import { createHost } from 'peerward';
import { natsPool } from 'peerward/nats';

const host = createHost({ pool: natsPool({ servers: '127.0.0.1:1', key: new Uint8Array(32) }) });
await host.run('').catch((error) => console.log(error.message));
await host.close();
