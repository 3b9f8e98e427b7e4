/**
 * Measures one part under one kind of isolation, and ends itself if it passes its time or its memory.
 * To run it alone: `node --expose-gc bench/dist/soak-part.js <part> <isolation> <scale> <seconds>`.
 * @module
 */
import type { Isolation } from 'peerward';
import { PARTS } from './parts/index.js';
import { bundlerMb, residentMb } from './resident.js';

/** For this process and its children together. Several times what any part needs. */
const MEMORY_CAP_MB = 3072;
const CHECK_EVERY_MS = 250;

const [name, isolation, scale, seconds] = process.argv.slice(2);
const part = PARTS.find((known) => known.name === name);
if (!part) throw new Error(`name one of these parts: ${PARTS.map((known) => known.name).join(', ')}`);

/** On `exit`, unlike on a signal, the host ends its children on every system. */
function giveUp(cap: string): never {
  console.error(`${name} passed its cap of ${cap}`);
  process.exit(1);
}

setTimeout(() => giveUp(`${seconds} s`), Number(seconds) * 1000);
setInterval(async () => {
  if ((await residentMb()) + (await bundlerMb()) > MEMORY_CAP_MB) giveUp(`${MEMORY_CAP_MB} MB`);
}, CHECK_EVERY_MS);

const findings = await part.measure({ isolation: isolation as Isolation, scale: Number(scale) });

// The host is not closed, since that would wait for any call that was lost.
process.stdout.write(`${JSON.stringify(findings)}\n`, () => process.exit());
