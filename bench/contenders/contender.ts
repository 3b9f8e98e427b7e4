/**
 * What every contender offers, and the terms that they share.
 * @module
 */
export const WORKERS = 2;

/** Every sandbox runs with a deadline, as it would for untrusted code. None should reach it. */
export const TIMEOUT_MS = 30_000;

export interface JobGrants {
  next(value: number): Promise<number>;
}

/** A file of `jobs/`. */
export interface Job {
  work(input: unknown, host?: JobGrants): unknown;
}

export const grants: JobGrants = { next: async (value) => value + 1 };

/** Calls that are ready to be sent. Only `send` is timed. */
export interface Batch {
  send(index: number): Promise<unknown>;
  /** Turns what `send` gave into the job's answer. */
  read?(reply: unknown): unknown;
}

export interface Pool {
  prepare(inputs: readonly unknown[]): Batch;
  /** Set by a contender that refuses calls rather than queue them. */
  maxInFlight?: number;
  close(): unknown;
}

export interface Contender {
  name: string;
  open(job: string): Promise<Pool>;
}

/** Thrown for an optional rival that is absent. It is reported, and is no failure. */
export class NotInstalled extends Error {}

/** For the contenders that have nothing to do ahead of a call. */
export function directly<Input>(call: (input: Input) => Promise<unknown>): Pool['prepare'] {
  return (inputs) => ({ send: (index) => call(inputs[index] as Input) });
}
