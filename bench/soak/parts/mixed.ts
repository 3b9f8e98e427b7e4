import { randomInt } from 'node:crypto';
import { createHost } from 'peerward';
import { WORKERS } from '../../contenders/contender.js';
import { PATIENT, sendRange } from '../calls.js';
import { Judge } from '../mixed/judge.js';
import { Killer } from '../mixed/killer.js';
import { type Kind, loadMix } from '../mixed/kinds.js';
import { Ledger } from '../mixed/ledger.js';
import { withPauses } from '../mixed/pauses.js';
import { atMost, type Figure, type Findings, type Part, type Setting } from '../part.js';
import { growthOver } from '../resident.js';

/** A process makes a new context for each call, so as many calls would not fit in a part's time limit. */
const CALLS = { thread: 200_000, process: 40_000 };
const IN_FLIGHT = 64;
const CALLS_PER_KILL = 2000;

/** No worker is killed this near a rest, so that the pool is whole again when memory is measured. */
const CALM_CALLS = 1000;

async function measure({ isolation, scale }: Setting): Promise<Findings> {
  const count = Math.ceil(CALLS[isolation] * scale);
  const killer = new Killer();
  const ledger = new Ledger(count);
  const charges = new Uint8Array(count);
  const judge = new Judge(isolation, ledger, killer);
  const host = createHost({
    workers: WORKERS,
    limits: PATIENT,
    onReceipt(receipt) {
      // Only `revive` calls `ok`.
      if (receipt.operation !== 'ok') ledger.record(receipt);
    },
  });
  const { kinds, revive } = await loadMix(host, isolation, (call) => charges[call]!++);
  const lots = kinds.flatMap((kind) => new Array<Kind>(kind.share).fill(kind));

  let pauses = 0;
  const growth = await growthOver(count, async ([from, to]) => {
    const send = (call: number): Promise<void> => {
      if (call < to - CALM_CALLS && randomInt(CALLS_PER_KILL) === 0) killer.killOne(isolation);
      return judge.try(lots[randomInt(lots.length)] as Kind, call);
    };
    pauses += await withPauses(() => sendRange([from, to], IN_FLIGHT, send));
    await revive();
  });

  const { counts, faults } = judge;
  const repeats = ledger.countRepeats();
  if (repeats > 0) faults.push(`${repeats} receipts repeat a call or an id`);
  const doubled = charges.filter((runs) => runs > 1).length;
  if (doubled > 0) faults.push(`${doubled} calls ran a grant twice`);
  const { parkedBytes } = host.stats();
  if (parkedBytes > 0) faults.push(`${parkedBytes} bytes are still parked, with no call left`);
  const figures: Figure[] = [
    { name: 'calls', value: count },
    { name: 'workers killed', value: killer.kills, target: { is: 'above', bound: 0 } },
    { name: 'pauses of the process', value: pauses, target: { is: 'above', bound: 0 } },
    { name: 'calls that a kill ended', value: counts.killed },
    { name: 'calls ended by another call of their peer', value: counts['shared its fate'] },
    atMost(0, 'lost', counts.lost),
    atMost(0, 'answered twice', repeats),
    atMost(0, 'grants run twice', doubled),
    atMost(0, 'answered wrongly', counts.wrong),
    ...growth,
  ];
  return { figures, faults };
}

export const mixedPart: Part = {
  name: 'soak',
  title: 'Mixed calls, with workers killed and the process paused at random',
  note: `Plain calls and encrypted frames, seven peers, grants, timers, aborts and scripts, ${IN_FLIGHT} at a time; 1% misbehave. Each pause lasts 60 ms, and a fifth of the calls have a limit of 20 ms. Every answer is checked against its receipt, and \`ERR_CRASHED\` counts as wrong unless a kill explains it or, in a process, another call of the same peer. Memory is that of the host and its peers' processes, at rest.`,
  measure,
};
