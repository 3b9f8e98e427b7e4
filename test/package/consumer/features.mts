import { createHost } from 'peerward';
import { fetchGrant, processGrant, workspaceGrant } from 'peerward/grants';
import { checkGraph, scanGraph } from 'peerward/graph';
import { natsPool } from 'peerward/nats';
import { openLedger, replay } from 'peerward/receipts';

const host = createHost({ ledger: await openLedger('ledger', { key: 'ledger.key', record: 'all' }) });
const { receipt } = await host.run('return 1', {
  grants: {
    fetch: fetchGrant({ allow: ['example.com'] }),
    workspace: workspaceGrant({ root: '.' }),
    process: processGrant({ root: '.', allow: ['ls'] }),
  },
});

export const remote = createHost({ pool: natsPool({ servers: '127.0.0.1', key: new Uint8Array(32) }) });
export const isSame = (await replay(receipt.id, { ledger: 'ledger' })).verdict === 'same';
export const passed: boolean = checkGraph(await scanGraph('.')).passed;

// @ts-expect-error There is no such mode.
await openLedger('ledger', { key: 'ledger.key', record: 'some' });
