/**
 * Every bound of the graph, with its default and the most that it can be raised to.
 * @module
 */
import { anInteger, checkOptions, overlay, type Rules } from '../../../shared/options.js';

const MIB = 1024 * 1024;

const BOUNDS = {
  /** The number of files and folders that a scan looks at. */
  files: [200_000, 5_000_000],
  /** How deeply folders may be nested. */
  depth: [32, 256],
  /** The size of a file that a scan reads, or of one line of facts. */
  fileBytes: [MIB, 16 * MIB],
  /** The number of lines of facts. */
  facts: [1_000_000, 5_000_000],
  /** The number of nodes in a snapshot. */
  nodes: [200_000, 1_000_000],
  /** The number of edges in a snapshot. */
  edges: [1_000_000, 3_000_000],
  /** The size of a snapshot file. */
  snapshotBytes: [256 * MIB, 500 * MIB],
  /** The number of edges in a path. */
  pathLength: [64, 4096],
  /** The number of nodes that one query may visit. */
  visited: [20_000_000, 1_000_000_000],
  /** The number of rules in a policy. */
  rules: [256, 4096],
  /** The number of paths, findings or other items in one result. */
  results: [1000, 100_000],
  /** The size of the data in an HTML report. */
  reportBytes: [16 * MIB, 128 * MIB],
} satisfies Record<string, [number, number]>;

export type Limits = Record<keyof typeof BOUNDS, number>;

/** Overrides for the limits of a scan or a query, such as `{ nodes: 500_000 }`. */
export type GraphLimits = Partial<Limits>;

export interface LimitOptions {
  /** Overrides for the default limits, such as `{ nodes: 500_000 }`. */
  limits?: GraphLimits | undefined;
}

const ENTRIES = Object.entries(BOUNDS);

export const DEFAULT_LIMITS = Object.fromEntries(ENTRIES.map(([name, [usual]]) => [name, usual])) as Limits;

const RULES = Object.fromEntries(
  ENTRIES.map(([name, [, most]]) => [name, anInteger(1, most)]),
) as Rules<Limits>;

export function readLimits(given: GraphLimits = {}): Limits {
  checkOptions(given, RULES, 'graph limits');
  return overlay(DEFAULT_LIMITS, given);
}

/** Completes a diagnostic. */
export function pastLimit(name: keyof Limits, limits: Limits): string {
  return `the limit ${name}=${limits[name]} was reached; raise it with --limit`;
}
