/**
 * Sends calls to a pool in timed batches, and checks every answer once the clock has stopped.
 * @module
 */
import { inspect, isDeepStrictEqual } from 'node:util';
import type { Batch, Pool } from '../contenders/contender.js';

export interface Case {
  input: unknown;
  expected: unknown;
}

/** Gives the case for the call with this number. */
export type Cases = (call: number) => Case;

export interface Timing {
  callsPerSecond: number;
  latenciesMs: number[];
}

/** Wraps the timed part of a batch. */
export type Watch = (timed: () => Promise<void>) => Promise<void>;

/** Few enough to make ahead, and enough that a neighbour's answer is a wrong one. */
const VARIANTS = 17;

export function cycling(make: (variant: number) => Case, variants = VARIANTS): Cases {
  const cases = Array.from({ length: variants }, (_, variant) => make(variant));
  return (call) => cases[call % variants] as Case;
}

export function echoing(make: (variant: number) => unknown): Cases {
  return cycling((variant) => {
    const input = make(variant);
    return { input, expected: input };
  });
}

export function checkAnswer(answer: unknown, expected: unknown): void {
  if (isDeepStrictEqual(answer, expected)) return;
  const shown = inspect(answer, { maxStringLength: 40, maxArrayLength: 2, breakLength: Infinity });
  throw new Error(`a wrong answer: ${shown}`);
}

export class Traffic {
  #sent = 0;
  #callsPerSecond = 0;
  readonly #inFlight: number;

  constructor(
    readonly pool: Pool,
    readonly cases: Cases,
    inFlight: number,
  ) {
    this.#inFlight = Math.min(inFlight, pool.maxInFlight ?? Infinity);
  }

  async warmUp(ms: number): Promise<void> {
    const end = performance.now() + ms;
    do await this.sendFor(ms / 4);
    while (performance.now() < end);
  }

  /** Sends as many calls as the last batch suggests will take `ms`. */
  sendFor(ms: number, watch?: Watch): Promise<Timing> {
    return this.send(Math.max(this.#inFlight, Math.round((this.#callsPerSecond * ms) / 1000)), watch);
  }

  async send(count: number, watch: Watch = (timed) => timed()): Promise<Timing> {
    const cases = Array.from({ length: count }, () => this.cases(this.#sent++));
    const batch = this.pool.prepare(cases.map(({ input }) => input));
    const replies = new Array<unknown>(count);
    const latenciesMs = new Array<number>(count).fill(0);
    await watch(async () => {
      const start = performance.now();
      await this.#drain(batch, replies, latenciesMs);
      this.#callsPerSecond = (count * 1000) / (performance.now() - start);
    });
    cases.forEach(({ expected }, index) => {
      checkAnswer(batch.read ? batch.read(replies[index]) : replies[index], expected);
    });
    return { callsPerSecond: this.#callsPerSecond, latenciesMs };
  }

  async #drain(batch: Batch, replies: unknown[], latenciesMs: number[]): Promise<void> {
    let next = 0;
    const caller = async (): Promise<void> => {
      while (next < replies.length) {
        const index = next++;
        const start = performance.now();
        replies[index] = await batch.send(index);
        latenciesMs[index] = performance.now() - start;
      }
    };
    await Promise.all(Array.from({ length: this.#inFlight }, caller));
  }
}
