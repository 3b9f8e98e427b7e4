/**
 * The options of a workspace grant, and its limits.
 * @module
 */
import { aBoolean, anInteger, aRecord, checkOptions, overlay, type Rules } from '../../../shared/options.js';
import { aRoot } from '../confined-path.js';
import { mapOf, optional, type OptionTable } from '../options.js';

/** Size limits for a workspace grant or `applyPatch`. */
export interface WorkspaceLimits {
  /** Largest patch, in UTF-8 bytes. Default 256 KiB. */
  patchBytes?: number;
  /** Most files that one patch may change. Default 64. */
  files?: number;
  /** Largest file that is read or patched, before and after, in bytes. Default 2 MiB. */
  fileBytes?: number;
  /** Longest preview, in UTF-8 bytes. Default 16 KiB. */
  previewBytes?: number;
  /** Most entries that one `list` call returns. Default 10,000. */
  listEntries?: number;
}

/** The options of `workspaceGrant`. */
export interface WorkspaceGrantOptions {
  /** The folder. A relative path starts at the working directory. */
  root: string | URL;
  /** Whether `patch` may change files. Default false. */
  write?: boolean;
  /** Overrides for the default size limits. */
  limits?: WorkspaceLimits;
}

export type Limits = Required<WorkspaceLimits>;

const KIB = 1024;
const MIB = 1024 * KIB;

/** The most that `limits.files` can be, which also bounds a journal. */
export const MAX_FILES = 4096;
export const MAX_FILE_BYTES = 64 * MIB;

export const DEFAULT_LIMITS: Limits = {
  patchBytes: 256 * KIB,
  files: 64,
  fileBytes: 2 * MIB,
  previewBytes: 16 * KIB,
  listEntries: 10_000,
};

const LIMIT_RULES: Rules<WorkspaceLimits> = {
  patchBytes: anInteger(1, 64 * MIB),
  files: anInteger(1, MAX_FILES),
  fileBytes: anInteger(1, MAX_FILE_BYTES),
  previewBytes: anInteger(64, 64 * MIB),
  listEntries: anInteger(1, 1_000_000),
};

export const WORKSPACE_OPTIONS: OptionTable<Required<WorkspaceGrantOptions>> = {
  root: { ...aRoot, config: { type: 'path', description: 'The folder that the code may read.' } },
  write: optional(aBoolean, false, 'Whether it may apply patches. Default false.'),
  limits: optional(aRecord, {}, mapOf({ type: 'integer' }, 'See docs/reference/workspace-grant.md.')),
};

export function readLimits(given: WorkspaceLimits, subject: string): Limits {
  checkOptions(given, LIMIT_RULES, `${subject}: limits`);
  return overlay(DEFAULT_LIMITS, given);
}
