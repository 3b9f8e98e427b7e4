/**
 * What a row of the benchmark is, and what it gives.
 * @module
 */
export const CALLS = 'calls/s';
export const P50 = 'p50 ms';
export const P99 = 'p99 ms';
/** How many latencies the percentiles come from. Below 100, p99 is the slowest of them. */
export const SAMPLES = 'timed calls';

/** Values by the heading of their column. */
export type Figures = Record<string, number>;

/** What one side gave: figures, an error, or nothing because it is not installed. */
export interface Result {
  name: string;
  figures?: Figures;
  error?: string;
  absent?: true;
}

export interface Target {
  metric: string;
  /** The side whose figure is held to the bound. */
  of: string;
  /** The side whose figure divides it, if the target is a ratio. */
  to?: string;
  is: 'at least' | 'above' | 'at most' | 'under';
  bound: number;
}

export interface Row {
  /** Selects the row on the command line. The part before a hyphen selects its family. */
  name: string;
  title: string;
  /** What a reader needs in order to judge the figures. */
  note?: string;
  targets: Target[];
  /** Ratios are given for the first side's first figure. */
  measure(): Promise<Result[]>;
}

export interface MeasuredRow {
  row: Row;
  results: Result[];
}

interface Named {
  name: string;
}

/** A target for the ratio of two sides' figures. */
export function ratio(metric: string, of: Named, is: Target['is'], bound: number, to: Named): Target {
  return { metric, of: of.name, to: to.name, is, bound };
}
