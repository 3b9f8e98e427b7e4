/**
 * What the workspace takes and gives.
 * @module
 */
import type { GrantContext } from '../../core/api/types.js';

export interface ListRequest {
  /** Default: the root. */
  path?: string;
  recursive?: boolean;
}

export interface ListEntry {
  /** From the root, with `/` between folders. */
  path: string;
  type: 'file' | 'folder' | 'link' | 'other';
}

export interface PatchRequest {
  patch: string;
  dry_run?: boolean;
  /** More plain text to remove from the preview. */
  redaction_policy?: { patterns?: readonly string[] };
}

/** Hashes are in hex. A hash or size is `null` where there is no file. */
export interface TouchedFile {
  path: string;
  operation: 'add' | 'update' | 'delete' | 'rename';
  /** For a rename, the path before. */
  from?: string;
  sha256_before: string | null;
  sha256_after: string | null;
  size_before: number | null;
  size_after: number | null;
}

export interface PatchResult {
  patch_sha256: string;
  files_touched: TouchedFile[];
  redacted_preview: string;
}

export type WorkspaceGrant = {
  read(request: { path: string } | string, context?: GrantContext): Promise<string>;
  list(request?: ListRequest | string, context?: GrantContext): Promise<ListEntry[]>;
  patch(request: PatchRequest, context?: GrantContext): Promise<PatchResult>;
};
