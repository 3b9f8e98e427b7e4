/**
 * What the host and a builder process say to each other.
 * @module
 */
import type { SourceLocation } from '../support/source-location.js';

export type FileContents = string | Uint8Array;

/** Paths are absolute, and have no link in them. */
export interface BuildJob {
  entry: { kind: 'file'; path: string } | { kind: 'source' | 'script'; text: string };
  root: string;
  /** The only packages that the author's code may import. Left out, it may import any installed one. */
  modules: readonly string[] | undefined;
  /** Files in memory, by relative path. They are all that `root` holds, and that folder is not on the disk. */
  files?: ReadonlyMap<string, FileContents>;
  /** The text of each of the application's own modules, by name. */
  provided?: ReadonlyMap<string, string> | undefined;
  /** Where a provided module's package is looked for if it is not installed above a peer's `root`. */
  workingFolder?: string;
  /** The folder from which files are named in the bundle. Default: `root`. */
  base?: string;
  /** For tests: an import of `entry` becomes a link to the component, and one of its other `files` is refused. */
  component?: { entry: string; files: readonly string[] };
}

/** A file that a build has read. `isOwn` is false for a package's. */
export interface BuiltFile {
  path: string;
  isOwn: boolean;
}

export interface Problem {
  text: string;
  location?: SourceLocation;
}

export type BuildOutcome =
  { bundle: string; warnings: string[]; files: BuiltFile[] } | { problems: Problem[] };

export function describeProblem({ text, location }: Problem): string {
  return location === undefined ? text : `${location.file}:${location.line}:${location.column}: ${text}`;
}
