/**
 * Every bound of the graph, with its default and the most that it can be raised to.
 * @module
 */
import { anInteger, checkOptions, overlay, type Rules } from '../../../shared/options.js';

const MIB = 1024 * 1024;

const BOUNDS = {
  /** Entries that a scan looks at. */
  files: [200_000, 5_000_000],
  /** Folders within each other. */
  depth: [32, 256],
  /** Of a file that a scan reads, or a line of facts. */
  fileBytes: [MIB, 16 * MIB],
  /** Lines of facts. */
  facts: [1_000_000, 5_000_000],
  nodes: [200_000, 1_000_000],
  edges: [1_000_000, 3_000_000],
  snapshotBytes: [256 * MIB, 500 * MIB],
  /** Edges in a path. */
  pathLength: [64, 4096],
  /** Nodes that one question may visit, over all its searches. */
  visited: [20_000_000, 1_000_000_000],
  /** Rules in a policy. */
  rules: [256, 4096],
  /** Paths, findings or items in one answer. */
  results: [1000, 100_000],
  /** The data in an HTML report. */
  reportBytes: [16 * MIB, 128 * MIB],
} satisfies Record<string, [number, number]>;

export type Limits = Record<keyof typeof BOUNDS, number>;

export type GraphLimits = Partial<Limits>;

export interface LimitOptions {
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
