/**
 * Prints the bytes by which a busy process grows for each peer that it loads and calls.
 * @module
 */
import { readFileSync } from 'node:fs';
import { createHost } from 'peerward';
import { WORKERS } from '../contenders/contender.js';
import { inTurn, loadPeers } from '../contenders/many-peers.js';
import { Traffic } from '../measure/traffic.js';

/** Enough turns for a peer to reach every worker that it is going to. */
const CALLS = 4000;

const bundles = JSON.parse(readFileSync(process.argv[2] as string, 'utf8')) as string[];
const host = createHost({ workers: WORKERS });

async function residentAfterCalling(some: string[]): Promise<number> {
  await new Traffic(await loadPeers(host, some), inTurn(some.length), 64).send(CALLS);
  return process.memoryUsage.rss();
}

const before = await residentAfterCalling(bundles.slice(0, 1));
const after = await residentAfterCalling(bundles);
console.log((after - before) / bundles.length);
await host.close();
