// Calls without end, and prints the id of each call that was acknowledged, or how it failed.
import { writeSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { createHost } from 'peerward';
import { openLedger } from 'peerward/receipts';

const [dir, key, inFlight] = process.argv.slice(2);
const say = (line) => writeSync(1, `${JSON.stringify(line)}\n`);

const host = createHost({ workers: 1, ledger: await openLedger(dir, { key }) });
const source = 'export const work = (_, host) => host.effect()';
const peer = await host.load(
  { source },
  { grants: { effect: (_, { callId }) => void say({ ran: callId }) } },
);

async function callForEver() {
  for (;;) {
    try {
      say({ acknowledged: (await peer.call('work')).receipt.id });
    } catch ({ code, message }) {
      say({ code, message });
      await setTimeout(20);
    }
  }
}

await Promise.all(Array.from({ length: Number(inFlight) }, callForEver));
