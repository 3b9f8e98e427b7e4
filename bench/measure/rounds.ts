/**
 * Interleaves the sides of a row, so that whatever else the machine does falls on all of them alike.
 * @module
 */
import { NotInstalled } from '../contenders/contender.js';
import type { Figures, Result } from '../rows/row.js';

export const ROUNDS = 5;

/** For the rows in which a round is a new process that works for seconds. */
export const LONG_ROUNDS = 3;

export interface Side {
  name: string;
  /** Sets up and warms up. */
  start(): Promise<Started>;
}

export interface Started {
  round(): Promise<Figures>;
  /** Figures that are taken over all rounds together. Every other is the median of the rounds. */
  overall?(): Figures;
  close?(): unknown;
}

interface Entrant {
  side: Side;
  started?: Started;
  rounds: Figures[];
  /** Set once the side has dropped out. */
  dropped?: Result;
}

/** By nearest rank. */
export function percentile(values: readonly number[], percent: number): number {
  const sorted = values.toSorted((first, second) => first - second);
  return sorted[Math.ceil((sorted.length * percent) / 100) - 1] ?? NaN;
}

export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return 'code' in error ? `${String(error.code)}: ${error.message}` : error.message;
}

async function attempt(entrant: Entrant, step: () => Promise<unknown>): Promise<void> {
  if (entrant.dropped) return;
  try {
    await step();
  } catch (error) {
    const { name } = entrant.side;
    entrant.dropped =
      error instanceof NotInstalled ? { name, absent: true } : { name, error: describeError(error) };
  }
}

function resultOf({ side, started, rounds, dropped }: Entrant): Result {
  if (dropped) return dropped;
  const figures: Figures = {};
  for (const metric of Object.keys(rounds[0] ?? {})) {
    const values = rounds.map((round) => round[metric] ?? NaN);
    figures[metric] = percentile(values, 50);
  }
  return { name: side.name, figures: { ...figures, ...started?.overall?.() } };
}

/** A side that fails drops out, and the others go on. */
export async function interleave(sides: readonly Side[], roundCount = ROUNDS): Promise<Result[]> {
  const entrants = sides.map((side): Entrant => ({ side, rounds: [] }));
  for (const entrant of entrants) {
    await attempt(entrant, async () => (entrant.started = await entrant.side.start()));
  }
  for (let round = 0; round < roundCount; round++) {
    // In both directions, so that no side always follows the same other.
    for (const entrant of round % 2 === 0 ? entrants : entrants.toReversed()) {
      const { started, rounds } = entrant;
      if (started) await attempt(entrant, async () => rounds.push(await started.round()));
    }
  }
  for (const entrant of entrants) await attempt(entrant, async () => entrant.started?.close?.());
  return entrants.map(resultOf);
}
