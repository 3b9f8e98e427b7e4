import { randomFillSync } from 'node:crypto';

const SEED_BYTES = 32;

// Drawn many at a time, since each draw from the system costs more than a small call.
const supply = Buffer.alloc(SEED_BYTES * 256);
let used = supply.length;

/** A secret seed for one run, in base64. */
export function drawSeed(): string {
  if (used === supply.length) {
    randomFillSync(supply);
    used = 0;
  }
  return supply.toString('base64', used, (used += SEED_BYTES));
}
