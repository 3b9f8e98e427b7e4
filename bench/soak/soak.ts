/**
 * `npm run bench:soak -- [parts] [--isolation kind] [--scale n] [--write]`. Exits with 1 if a part failed or
 * a call was lost, answered twice or answered wrongly, and 2 for bad usage. A missed target is reported, and
 * is no failure.
 * @module
 */
import { Command, InvalidArgumentError, Option } from 'commander';
import type { Isolation } from 'peerward';
import { runNode } from '../measure/child.js';
import { describeError } from '../measure/rounds.js';
import { describeMachine } from '../report/tables.js';
import type { Findings, Part } from './part.js';
import { PARTS } from './parts/index.js';
import { type MeasuredPart, partText, writePage } from './report.js';

const ISOLATIONS: Isolation[] = ['thread', 'process'];
const PART_NAMES = PARTS.map(({ name }) => name).join(', ');
const MAX_SCALE = 100;
const PART_CAP_SECONDS = 600;

/** A part that is too stuck to end itself at its cap is ended from here. */
const GRACE_SECONDS = 10;

function parseScale(typed: string): number {
  const scale = Number(typed);
  if (scale > 0 && scale <= MAX_SCALE) return scale;
  throw new InvalidArgumentError(`Give a number above 0 and up to ${MAX_SCALE}, such as 0.1.`);
}

const program: Command = new Command('npm run bench:soak --')
  .argument('[parts...]', `(default: all) ${PART_NAMES}`)
  .addOption(new Option('--isolation <kind>', '(default: both)').choices(ISOLATIONS))
  .option('--scale <factor>', 'multiplies the number of mixed calls and of scripts', parseScale, 1)
  .option('--write', 'put the figures of a whole run into docs/soak-results.md')
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .parse();

const options = program.opts<{ isolation?: Isolation; scale: number; write?: true }>();

function partNamed(typed: string): Part {
  const part = PARTS.find(({ name }) => name === typed.toLowerCase());
  return part ?? program.error(`There is no part ${JSON.stringify(typed)}. The parts: ${PART_NAMES}`);
}

async function measure({ name }: Part, isolation: Isolation): Promise<Findings> {
  const seconds = PART_CAP_SECONDS * Math.max(1, options.scale);
  const inputs = [name, isolation, String(options.scale), String(seconds)];
  const caps = {
    flags: ['--expose-gc', '--max-old-space-size=2048'],
    timeoutMs: Math.ceil(seconds + GRACE_SECONDS) * 1000,
  };
  try {
    return (await runNode<Findings>('soak-part', inputs, caps)).report;
  } catch (error) {
    return { figures: [], faults: [describeError(error)] };
  }
}

const parts = program.args.length === 0 ? PARTS : [...new Set(program.args.map(partNamed))];
if (options.write && (program.args.length > 0 || options.isolation || options.scale !== 1)) {
  program.error('--write needs a whole run, so give no parts, --isolation or --scale with it');
}

console.log(`${describeMachine()}\n`);
const measured: MeasuredPart[] = [];
for (const part of parts) {
  console.log(`${part.name}: ${part.title}. ${part.note}\n`);
  for (const isolation of options.isolation ? [options.isolation] : ISOLATIONS) {
    const start = performance.now();
    const result = { part, isolation, ...(await measure(part, isolation)) };
    measured.push(result);
    console.log(partText(result, (performance.now() - start) / 1000));
  }
}

const failed = measured.filter(({ faults }) => faults.length > 0);
if (failed.length > 0) {
  const names = failed.map(({ part, isolation }) => `${part.name} in a ${isolation}`);
  console.error(`These parts failed${options.write ? ', so nothing was written' : ''}: ${names.join(', ')}`);
  process.exitCode = 1;
} else if (options.write) {
  await writePage(measured);
}
