/**
 * Times a turn from inside its worker: the processor time that it has used, and its wall time less any pause of the
 * process. Reading a processor clock takes a system call, so a short turn reads none and is charged its wall time.
 * @module
 */
import { Buffer } from 'node:buffer';
import { openSync, readlinkSync, readSync } from 'node:fs';
import { millisecondsOf, MIN_PAUSE_MS, processorMsIn } from '../../shared/processor-time.js';

/** The clocks are read at most this often, so a turn may be charged up to this much too much. */
const READ_EVERY_MS = 1;

interface Reading {
  /** On the scale of `performance.now()`. */
  at: number;
  processMs: number;
  threadMs: number;
}

/** Node 20 does not have this. */
const nodeClocks = process as { threadCpuUsage?: () => NodeJS.CpuUsage };
const schedstatBytes = Buffer.alloc(32);
let schedstat: number | undefined;
let latest: Reading = { at: -Infinity, processMs: 0, threadMs: 0 };

function readThreadMs(): number | undefined {
  if (nodeClocks.threadCpuUsage) return millisecondsOf(nodeClocks.threadCpuUsage());
  if (schedstat === undefined) return undefined;
  const length = readSync(schedstat, schedstatBytes, 0, schedstatBytes.length, 0);
  return processorMsIn(schedstatBytes.toString('latin1', 0, length));
}

/** Where a thread has no clock, that of the process stands in. A turn is never charged more than its wall time. */
function readClocks(at: number): Reading {
  // First, because it makes Linux bring this thread's `schedstat` up to date.
  const processMs = millisecondsOf(process.cpuUsage());
  return (latest = { at, processMs, threadMs: readThreadMs() ?? processMs });
}

/**
 * On Linux, opens this thread's clock, which then works when no descriptor is free. Node closes it when the thread
 * ends. Gives the system's id of the thread, or 0.
 */
export function openThreadClock(): number {
  if (process.platform !== 'linux') return 0;
  try {
    if (!nodeClocks.threadCpuUsage) schedstat ??= openSync('/proc/thread-self/schedstat', 'r');
    return Number(readlinkSync('/proc/thread-self').split('/').at(-1));
  } catch {
    return 0;
  }
}

export class TurnTimer {
  /** Both are as of the latest `update`. */
  wallMs = 0;
  cpuMs = 0;
  readonly #budgetMs: number;
  readonly #cpuBudgetMs: number;
  readonly #first: Reading;
  #last: Reading;
  #updatedAt = performance.now();
  #readAt = this.#updatedAt;

  constructor(budgetMs = Infinity, cpuBudgetMs = Infinity) {
    this.#budgetMs = budgetMs;
    this.#cpuBudgetMs = cpuBudgetMs;
    const now = this.#updatedAt;
    this.#first = this.#last = now - latest.at < READ_EVERY_MS ? latest : readClocks(now);
  }

  /** Whether the turn is this far past either of its budgets. */
  isLateBy(ms: number): boolean {
    this.update();
    return this.wallMs >= this.#budgetMs + ms || this.cpuMs >= this.#cpuBudgetMs + ms;
  }

  update(): this {
    const now = performance.now();
    const passedMs = now - this.#updatedAt;
    this.#updatedAt = now;
    this.wallMs += passedMs;
    this.cpuMs += passedMs;
    if (now - this.#readAt < READ_EVERY_MS) return this;

    const reading = readClocks(now);
    // For at least this long, no thread of the process ran.
    const stillMs = now - this.#readAt - (reading.processMs - this.#last.processMs);
    if (stillMs >= MIN_PAUSE_MS) this.wallMs -= stillMs;
    this.cpuMs = Math.min(this.wallMs, reading.threadMs - this.#first.threadMs);
    this.#last = reading;
    this.#readAt = now;
    return this;
  }
}
