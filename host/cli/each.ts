/**
 * Calls a peer for each line of input, many at a time, and reports the results in the order of the lines.
 * @module
 */
import { isatty } from 'node:tty';
import Denque from 'denque';
import { PeerwardError } from '../../shared/errors.js';
import { BYTES_PER_MB } from '../../shared/limits.js';
import { maxValueBytes, type ValueBound } from '../../shared/profile-fit.js';
import type { CallResult } from '../core/api/types.js';
import { EXIT } from './exit-codes.js';
import { inputLinesOf } from './input-lines.js';
import { STANDARD_INPUT } from './input.js';
import { canShowStatus, clearStatus, flush, showStatus, printNote } from './output.js';
import { reportOutcome } from './report.js';

export type Call = (input: unknown) => Promise<CallResult>;

/** The memory that pending lines may use if every input and result is as large as it may be. */
const MAX_PENDING_BYTES = 512 * BYTES_PER_MB;

const REDRAW_MS = 100;

export function defaultConcurrency(bound: ValueBound): number {
  const bytes = maxValueBytes(bound, 'input') + maxValueBytes(bound, 'output');
  // A small bound on values is no reason to hold more lines than usual.
  return Math.floor(MAX_PENDING_BYTES / Math.max(bytes, 2 * BYTES_PER_MB));
}

export async function attempt(call: Call, readInput: () => unknown): Promise<CallResult | PeerwardError> {
  try {
    return await call(readInput());
  } catch (error) {
    if (error instanceof PeerwardError) return error;
    throw error;
  }
}

/** A line is pending from when it is read until its result is written, so a slow reader slows the input. */
export async function callForEach(
  path: string,
  call: Call,
  { json, concurrency }: { json: boolean; concurrency: number },
): Promise<void> {
  const pending = new Denque<Promise<void>>();
  let done = 0;
  let failed = 0;
  const showProgress = (): void => showStatus(`${done} done, ${failed} failed`);
  // Redrawing would wipe out input that is being typed.
  const isTyped = path === STANDARD_INPUT && isatty(0);
  const redraw = canShowStatus() && !isTyped ? setInterval(showProgress, REDRAW_MS) : undefined;

  async function report(outcome: CallResult | PeerwardError, line: number): Promise<void> {
    done += 1;
    if (outcome instanceof PeerwardError) {
      failed += 1;
      process.exitCode = EXIT.failed;
    }
    reportOutcome(outcome, { json, line });
    await flush();
  }

  let reported = Promise.resolve();
  try {
    for await (const line of inputLinesOf(path)) {
      const { number } = line;
      const outcome = attempt(call, () => line.read());
      reported = reported.then(async () => report(await outcome, number));
      pending.push(reported);
      if (pending.length >= concurrency) await pending.shift();
    }
  } finally {
    await reported;
    clearInterval(redraw);
    clearStatus();
    if (failed > 0) printNote(`${failed} of ${done} inputs failed`);
  }
}
