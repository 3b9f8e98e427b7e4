import { createHost } from 'peerward';
import { WORKERS } from '../../contenders/contender.js';
import { checkAnswer } from '../../measure/traffic.js';
import { PATIENT, sendRange } from '../calls.js';
import type { Findings, Part, Setting } from '../part.js';
import { growthOver } from '../resident.js';

const SCRIPTS = { thread: 100_000, process: 200 };
const IN_FLIGHT = 8;

/** One script in this many has types, and so goes through the bundler. */
const TYPED_EVERY = 100;

/** Each has a name and a string of its own, which an engine that kept them would pile up. */
function scriptFor(number: number): string {
  const type = number % TYPED_EVERY === 0 ? ': string' : '';
  return `const label${number}${type} = 'script ${number}'; return [label${number}, input + 1];`;
}

async function measure({ isolation, scale }: Setting): Promise<Findings> {
  const host = createHost({ workers: WORKERS, limits: PATIENT });
  const count = Math.ceil(SCRIPTS[isolation] * scale);

  /** An answer that is wrong, or a failure, ends the part. */
  async function run(number: number): Promise<void> {
    const { value } = await host.run(scriptFor(number), { isolation, input: number });
    checkAnswer(value, [`script ${number}`, number + 1]);
  }

  const growth = await growthOver(count, (range) => sendRange(range, IN_FLIGHT, run));
  return { figures: [{ name: 'scripts', value: count }, ...growth], faults: [] };
}

export const scriptsPart: Part = {
  name: 'scripts',
  title: 'One-off scripts, all different',
  note: `One in ${TYPED_EVERY} is TypeScript. Under process isolation each is a process, so far fewer are run. Memory is that of the host and its peers' processes, at rest.`,
  measure,
};
