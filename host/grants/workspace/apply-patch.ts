/**
 * One request to patch a root, from a peer or from the application.
 * @module
 */
import { hash } from 'node:crypto';
import { PeerwardError } from '../../../shared/errors.js';
import { aBoolean, aRecord, checkOptions, type Rules } from '../../../shared/options.js';
import { REDACTION_RULES } from '../../support/redaction/redactor.js';
import { redactorOf } from '../../core/loading/redactors.js';
import type { GrantContext } from '../../core/api/types.js';
import { aRoot, realRoot } from '../confined-path.js';
import { readFields } from '../options.js';
import { parsePatch } from '../patch/parse.js';
import { withFolderMutex } from '../folder-mutex.js';
import { commit, recover } from './commit.js';
import type { UndoneFile } from './journal.js';
import { readLimits, type Limits, type WorkspaceLimits } from './options.js';
import { planPatch, type Plan } from './plan.js';
import { refuseUnfinishedPatch } from './read-only.js';
import type { PatchRequest, PatchResult } from './types.js';

const PATCH_RULES: Rules<PatchRequest> = {
  patch: {
    accepts: (value) => typeof value === 'string' && value.isWellFormed(),
    expected: 'the text of a patch, with no lone surrogate',
  },
  dry_run: aBoolean,
  redaction_policy: aRecord,
};

export function readPatchRequest(given: unknown, { patchBytes }: Limits): PatchRequest {
  const request = readFields(given, PATCH_RULES, ['patch'], 'patch');
  checkOptions(
    request.redaction_policy ?? {},
    { patterns: REDACTION_RULES.patterns },
    'patch: redaction_policy',
  );
  const size = Buffer.byteLength(request.patch);
  if (size <= patchBytes) return request;
  const advice = 'split it, or raise limits.patchBytes';
  throw new PeerwardError(
    'ERR_LIMIT',
    `the patch has ${size} bytes, and the limit is ${patchBytes}; ${advice}`,
  );
}

/** `root` is a real path, and `request` has been read. */
export async function patchRoot(
  root: string,
  { patch, dry_run: isDryRun, redaction_policy: policy = {} }: PatchRequest,
  limits: Limits,
  context?: GrantContext,
): Promise<PatchResult> {
  const changes = parsePatch(patch);
  const signal = context?.signal;
  const plan = (): Promise<Plan> => planPatch(root, changes, limits);
  const { touched } = isDryRun
    ? await withFolderMutex(root, 'read', signal, () => refuseUnfinishedPatch(root, signal).then(plan))
    : await withFolderMutex(root, 'patch', signal, () => commit(root, signal, plan));
  return {
    patch_sha256: hash('sha256', patch),
    files_touched: touched,
    redacted_preview: redactorOf(context).with(policy).redactAndCut(patch, limits.previewBytes).text,
  };
}

/** Undoes the patch that the journal in `root` records, wherever it was written. Only the user may ask for this. */
export function recoverRoot(root: string): Promise<UndoneFile[]> {
  return withFolderMutex(root, 'patch', undefined, () => recover(root, 'any'));
}

/**
 * Applies a patch to the files in `root`. Either all of them change or none do. With `recover`, it first rolls back
 * an unfinished patch, even if the journal was copied from another folder.
 *
 * ```js
 * const { files_touched } = await applyPatch('project', { patch: await readFile('fix.diff', 'utf8') });
 * ```
 */
export async function applyPatch(
  root: string | URL,
  request: PatchRequest,
  options: { limits?: WorkspaceLimits; recover?: boolean } = {},
): Promise<PatchResult> {
  readFields({ root }, { root: aRoot }, ['root'], 'applyPatch');
  checkOptions(options, { limits: aRecord, recover: aBoolean }, 'applyPatch');
  const limits = readLimits(options.limits ?? {}, 'applyPatch');
  const real = await realRoot(root);
  const read = readPatchRequest(request, limits);
  if (options.recover && read.dry_run) {
    throw new PeerwardError(
      'ERR_OPTIONS',
      'applyPatch: recover changes files, so it cannot be combined with dry_run; pass only one',
    );
  }
  if (options.recover) await recoverRoot(real);
  return patchRoot(real, read, limits);
}
