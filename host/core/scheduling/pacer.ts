/**
 * Spreads work over iterations of the event loop. Opening a frame or decoding a value takes time in proportion to
 * its size, so without this a burst of large ones would stall the application.
 * @module
 */
import { setImmediate } from 'node:timers';
import Denque from 'denque';

/** One large frame or value, or about three milliseconds of the smallest frames. */
const BYTES_PER_ITERATION = 64 * 1024;

interface Task {
  bytes: number;
  /** Returns true if it has more to do, and must keep its place for another iteration. */
  run(): boolean | void;
}

/** The bytes of the tasks that are waiting in one pacer, or in several. */
export interface Total {
  bytes: number;
}

// There is one event loop, so there is one allowance, which pacers share round robin.
const waiting = new Set<Pacer>();
let spentBytes = 0;

function spend(bytes: number): void {
  if (spentBytes === 0) setImmediate(beginIteration);
  spentBytes += Math.max(bytes, 1);
}

/** Leaves all further tasks to the next iteration, after one that took longer than its size suggests. */
export function spendIteration(): void {
  spend(BYTES_PER_ITERATION);
}

function beginIteration(): void {
  spentBytes = 0;
  for (const pacer of waiting) {
    if (spentBytes >= BYTES_PER_ITERATION) return;
    pacer.releaseOne();
  }
}

/** A queue of one peer's tasks, which run in the order that they came. */
export class Pacer {
  #held: Denque<Task> | undefined;

  constructor(readonly total: Total = { bytes: 0 }) {}

  /** Says whether a task may run now, and if so counts it. */
  admits(bytes: number): boolean {
    if (spentBytes >= BYTES_PER_ITERATION || waiting.has(this)) return false;
    spend(bytes);
    return true;
  }

  hold(task: Task): void {
    (this.#held ??= new Denque()).push(task);
    this.total.bytes += task.bytes;
    waiting.add(this);
  }

  releaseOne(): void {
    const held = this.#held;
    const task = held?.shift();
    waiting.delete(this);
    if (!held || !task) return;
    if (!held.isEmpty()) waiting.add(this);
    this.total.bytes -= task.bytes;
    spend(task.bytes);
    if (!task.run()) return;
    held.unshift(task);
    this.total.bytes += task.bytes;
    waiting.add(this);
  }

  releaseAll(): void {
    while (waiting.has(this)) this.releaseOne();
  }
}

/** Returns a function that asks for `task` to run soon. All the requests of one iteration lead to one run. */
export function batched(task: () => void): () => void {
  let isAsked = false;
  function run(): void {
    isAsked = false;
    task();
  }
  return () => {
    if (!isAsked) setImmediate(run);
    isAsked = true;
  };
}
