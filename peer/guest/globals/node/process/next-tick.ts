/**
 * `process.nextTick`. As on Node, ticks run straight after a timer's callback, and otherwise once the promise jobs
 * have run out. Ticks that ticks add run before any further job.
 * @module
 */
import type { GuestContext } from '../../../guest-context.js';
import type { ModuleScope } from '../../../lazy-modules/scope.js';
import { checkType, type AnyFunction } from '../errors.js';

/** Resolves when the job queue is next empty. There is only ever one, since two would each wait for the other. */
let idle: Promise<void> | undefined;

/** Both engines add one to the stretch's number for each job. So a step of one shows that no other job was queued. */
async function outlastJobs({ bridge }: GuestContext): Promise<void> {
  let stretch = -Infinity;
  let before;
  do {
    before = stretch;
    // eslint-disable-next-line @typescript-eslint/await-thenable -- goes to the back of the job queue.
    await undefined;
    stretch = bridge.startWork();
  } while (stretch > before + 1);
  idle = undefined;
}

/** Each run has its own, so that where calls share their state, what a tick starts belongs to the right one. */
class TickQueue {
  readonly #run: GuestContext;
  #ticks: (() => void)[] = [];
  #isWaiting = false;

  constructor(run: GuestContext) {
    this.#run = run;
    run.timers.afterCallback = () => this.#drain();
  }

  add(callback: AnyFunction, inputs: unknown[]): void {
    this.#ticks.push(this.#run.bindToInvocation(() => void callback(...inputs)));
    if (!this.#isWaiting) void this.#drainWhenIdle();
  }

  async #drainWhenIdle(): Promise<void> {
    this.#isWaiting = true;
    await (idle ??= outlastJobs(this.#run));
    this.#drain();
    this.#isWaiting = false;
  }

  #drain(): void {
    try {
      while (this.#ticks.length > 0) {
        const due = this.#ticks;
        this.#ticks = [];
        for (const tick of due) tick();
      }
    } catch (error) {
      this.#ticks = [];
      this.#run.fail(error);
    }
  }
}

export function createNextTick({
  currentRun,
}: ModuleScope): (callback: AnyFunction, ...inputs: unknown[]) => void {
  const queues = new WeakMap<GuestContext, TickQueue>();
  return function nextTick(callback, ...inputs) {
    checkType(callback, 'callback', 'function');
    const run = currentRun();
    // Code that outlived its run may still be finishing work that later calls share.
    if (!run) return queueMicrotask(() => void callback(...inputs));
    if (!queues.has(run)) queues.set(run, new TickQueue(run));
    queues.get(run)?.add(callback, inputs);
  };
}
