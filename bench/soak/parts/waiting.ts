import { setTimeout as sleep } from 'node:timers/promises';
import { createHost } from 'peerward';
import { WORKERS } from '../../contenders/contender.js';
import { order } from '../../inputs.js';
import { checkAnswer } from '../../measure/traffic.js';
import { corpusFile, PATIENT, PROJECT, sendRange } from '../calls.js';
import { atMost, type Figure, type Findings, type Part, type Setting } from '../part.js';
import { MB, peakDuring, residentMb } from '../resident.js';

const CALLS = 1000;
const WAIT_MS = 100;
const HELD_MB = 3;
const PARKING_BUDGET_MB = 256;

/** The budget may be passed by one call for each thread. A call has under 1 MB beside what it holds. */
const MAX_PARKED_MB = PARKING_BUDGET_MB + WORKERS * (HELD_MB + 1);

/** A process parks nothing. Its waiting calls share one `memoryMb`, so the caller must bound them. */
const IN_FLIGHT_IN_A_PROCESS = 50;

const grants = { answer: (input: unknown) => sleep(WAIT_MS, input) };

/** An answer that is wrong, or a failure, ends the part. */
async function timeCalls(inFlight: number, send: (call: number) => Promise<void>): Promise<number> {
  const start = performance.now();
  await sendRange([0, CALLS], inFlight, send);
  return performance.now() - start;
}

async function measure({ isolation }: Setting): Promise<Findings> {
  const host = createHost({ workers: WORKERS, limits: PATIENT });

  const small = await host.load(corpusFile('everyday'), { isolation, grants });
  const smallMs = await timeCalls(CALLS, async (call) => {
    checkAnswer((await small.call('ask', call)).value, call);
  });

  const large = await host.load(new URL('bench/soak/peers/holder.ts', PROJECT), {
    isolation,
    grants,
    root: PROJECT,
    modules: ['zod'],
    limits: { memoryMb: PARKING_BUDGET_MB },
  });
  const before = await residentMb();
  const timing = timeCalls(isolation === 'thread' ? CALLS : IN_FLIGHT_IN_A_PROCESS, async (call) => {
    const input = { order: order(call, 256), bytes: HELD_MB * MB, mark: call + 1 };
    const { value } = await large.call('hold', input);
    checkAnswer(value, { order: input.order, marks: [input.mark, input.mark] });
  });
  const [parked, resident] = await Promise.all([
    peakDuring(timing, () => host.stats().parkedBytes / MB),
    peakDuring(timing, residentMb),
  ]);

  const figures: Figure[] = [
    { name: 'small peer: ms for all', value: smallMs, target: { is: 'under', bound: 2000 } },
    { name: 'large peer: ms for all', value: await timing },
    { name: 'large peer: MB more resident at the peak', value: resident - before },
  ];
  if (isolation === 'thread')
    figures.push(atMost(MAX_PARKED_MB, 'large peer: MB parked at the peak', parked));
  return { figures, faults: [] };
}

export const waitingPart: Part = {
  name: 'waiting',
  title: `1,000 calls that each await a grant for ${WAIT_MS} ms`,
  note: `On ${WORKERS} workers. The large peer uses zod and holds ${HELD_MB} MB in each call. The parking budget is ${PARKING_BUDGET_MB} MB and one more call for each thread. A process parks nothing, and its calls share one \`memoryMb\`, so there the large peer is sent ${IN_FLIGHT_IN_A_PROCESS} at a time.`,
  measure,
};
