/**
 * What the workspace takes and gives.
 * @module
 */
import type { GrantContext } from '../../core/api/types.js';

/** What a peer passes to `list`. */
export interface ListRequest {
  /** The folder to list, relative to the root. Default: the root. */
  path?: string;
  /** Whether to list subfolders too. Links are not followed. Default false. */
  recursive?: boolean;
}

/** One file, folder or link in a listing. */
export interface ListEntry {
  /** The path relative to the root, with `/` between folders. */
  path: string;
  /** `other` is a socket, pipe or device. */
  type: 'file' | 'folder' | 'link' | 'other';
}

/** What you pass to `patch` or `applyPatch`. */
export interface PatchRequest {
  /** A unified diff, or text from `*** Begin Patch` to `*** End Patch`. */
  patch: string;
  /** Checks the patch and returns the result without writing anything. Default false. */
  dry_run?: boolean;
  /** More strings to redact from the preview. */
  redaction_policy?: { patterns?: readonly string[] };
}

/** A file that a patch changed. */
export interface TouchedFile {
  /** The path relative to the root. For a rename, it is the new path. */
  path: string;
  /** What the patch did to the file. */
  operation: 'add' | 'update' | 'delete' | 'rename';
  /** For a rename, the old path. */
  from?: string;
  /** The old hash in hex, or `null` for a new file. */
  sha256_before: string | null;
  /** The new hash in hex, or `null` for a deleted file. */
  sha256_after: string | null;
  /** The old size in bytes, or `null` for a new file. */
  size_before: number | null;
  /** The new size in bytes, or `null` for a deleted file. */
  size_after: number | null;
}

/** What a patch changed, or would change in a dry run. */
export interface PatchResult {
  /** The hash of the patch's text, in hex. */
  patch_sha256: string;
  /** One entry for each file in the patch. */
  files_touched: TouchedFile[];
  /** The start of the patch's text, with secrets redacted. */
  redacted_preview: string;
}

/** The grant that `workspaceGrant` returns. Paths are relative to its root. */
export type WorkspaceGrant = {
  /** Returns the text of a UTF-8 file. */
  read(request: { path: string } | string, context?: GrantContext): Promise<string>;
  /** Returns a folder's entries, sorted by path. */
  list(request?: ListRequest | string, context?: GrantContext): Promise<ListEntry[]>;
  /** Applies a patch. Either all of its files change or none do. */
  patch(request: PatchRequest, context?: GrantContext): Promise<PatchResult>;
};
