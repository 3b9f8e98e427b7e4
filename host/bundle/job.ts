/**
 * What the host and a builder process say to each other.
 * @module
 */
import type { SourceLocation } from '../../shared/source-location.js';

/** Paths are absolute, and have no link in them. */
export interface BuildJob {
  entry: { kind: 'file'; path: string } | { kind: 'source' | 'script'; text: string };
  root: string;
  modules: readonly string[];
}

export interface Problem {
  text: string;
  location?: SourceLocation;
}

export type BuildOutcome = { bundle: string; warnings: string[] } | { problems: Problem[] };

export function describeProblem({ text, location }: Problem): string {
  return location === undefined ? text : `${location.file}:${location.line}:${location.column}: ${text}`;
}
