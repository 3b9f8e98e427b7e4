// Makes one call, and kills itself as soon as that call has paid.
import { writeSync } from 'node:fs';
import { createHost } from 'peerward';
import { openLedger } from 'peerward/receipts';

const [dir, key] = process.argv.slice(2);
const host = createHost({ workers: 1, ledger: await openLedger(dir, { key, record: 'all' }) });

function pay(_, { callId }) {
  writeSync(1, callId);
  process.kill(process.pid, 'SIGKILL');
}

const source = 'export const refund = (card, host) => host.pay(card)';
const peer = await host.load({ source }, { grants: { pay }, limits: { timeoutMs: 60_000 } });
await peer.call('refund', 'card 4242', { tags: { order: '1234' } });
