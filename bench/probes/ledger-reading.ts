/**
 * Verifies a ledger, and then opens it to append.
 * @module
 */
import { openLedger, verifyLedger } from 'peerward/receipts';

const [folder = '', key = '', count] = process.argv.slice(2);

const verifyStart = performance.now();
const outcome = await verifyLedger(folder, { key });
const verifySeconds = (performance.now() - verifyStart) / 1000;
const peakBytes = process.resourceUsage().maxRSS * 1024;
if (!outcome.ok || outcome.receipts !== Number(count)) throw new Error(JSON.stringify(outcome));

const openStart = performance.now();
const ledger = await openLedger(folder, { key });
const openMs = performance.now() - openStart;
await ledger.close();

console.log(JSON.stringify({ verifySeconds, peakBytes, openMs }));
