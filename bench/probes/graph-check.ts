/**
 * Reads a snapshot and holds it to a policy.
 * @module
 */
import { checkGraph, readPolicy, readSnapshot } from 'peerward/graph';

const [snapshot = '', policy = ''] = process.argv.slice(2);

const start = performance.now();
const result = checkGraph(await readSnapshot(snapshot), { policy: await readPolicy(policy) });
const seconds = (performance.now() - start) / 1000;
if (!result.passed || result.unmatched.length > 0) throw new Error(JSON.stringify(result).slice(0, 500));

console.log(JSON.stringify({ seconds, peakBytes: process.resourceUsage().maxRSS * 1024 }));
