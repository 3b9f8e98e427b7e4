/**
 * Prints the bytes by which a busy process grows for each peer that it loads and calls.
 * @module
 */
import { readFileSync } from 'node:fs';
import { inTurn, loadPeers, PEER_KINDS } from '../contenders/many-peers.js';
import { newHost } from '../contenders/peerward.js';
import { Traffic } from '../measure/traffic.js';

export interface MemoryReport {
  residentBytes: number;
  snapshotBytes: number;
}

/** Enough turns for a peer to reach every worker that it is going to. */
const CALLS = 4000;

const [kind, bundleFile, peers] = process.argv.slice(2) as [keyof typeof PEER_KINDS, string, string];
const bundle = readFileSync(bundleFile, 'utf8');
const host = newHost();

async function memoryAfterCalling(count: number): Promise<MemoryReport> {
  await new Traffic(await loadPeers(host, bundle, count), inTurn(PEER_KINDS[kind], count), 64).send(CALLS);
  return { residentBytes: process.memoryUsage.rss(), snapshotBytes: host.stats().snapshotBytes };
}

const count = Number(peers);
const before = await memoryAfterCalling(1);
const after = await memoryAfterCalling(count);
const report: MemoryReport = {
  residentBytes: (after.residentBytes - before.residentBytes) / count,
  snapshotBytes: (after.snapshotBytes - before.snapshotBytes) / count,
};
console.log(JSON.stringify(report));
await host.close();
