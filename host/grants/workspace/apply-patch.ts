/**
 * One request to patch a root, from a peer or from the application.
 * @module
 */
import { hash } from 'node:crypto';
import { PeerwardError } from '../../../shared/errors.js';
import { aBoolean, aRecord, checkOptions, type Rules } from '../../../shared/options.js';
import { REDACTION_RULES } from '../../../shared/redaction/redactor.js';
import { redactorOf } from '../../core/redactors.js';
import type { GrantContext } from '../../core/types.js';
import { aRoot, realRoot } from '../confined-path.js';
import { readEnvelope } from '../envelope.js';
import { parsePatch } from '../patch/parse.js';
import { inTurn } from '../root-turns.js';
import { commit, recover } from './commit.js';
import { readLimits, type Limits, type WorkspaceLimits } from './options.js';
import { planPatch, type Plan } from './plan.js';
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
  const request = readEnvelope(given, PATCH_RULES, ['patch'], 'patch');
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
  const { touched } = await inTurn(root, isDryRun ? 'read' : 'patch', context?.signal, async () => {
    if (isDryRun) return recover(root, context?.signal).then(() => planPatch(root, changes, limits));
    let plan: Plan;
    await commit(root, context?.signal, async () => {
      plan = await planPatch(root, changes, limits);
      return plan.steps;
    });
    return plan!;
  });
  return {
    patch_sha256: hash('sha256', patch),
    files_touched: touched,
    redacted_preview: redactorOf(context).with(policy).redactAndCut(patch, limits.previewBytes).text,
  };
}

/** Applies a patch under `root`, all or nothing, as the workspace grant does for a peer. */
export async function applyPatch(
  root: string | URL,
  request: PatchRequest,
  options: { limits?: WorkspaceLimits } = {},
): Promise<PatchResult> {
  readEnvelope({ root }, { root: aRoot }, ['root'], 'applyPatch');
  checkOptions(options, { limits: aRecord }, 'applyPatch');
  const limits = readLimits(options.limits ?? {}, 'applyPatch');
  return patchRoot(await realRoot(root), readPatchRequest(request, limits), limits);
}
