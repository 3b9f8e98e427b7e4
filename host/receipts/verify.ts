/**
 * `verifyLedger`: checks the chain, the signatures, the head record, and each bundle and recording that a receipt names.
 * @module
 */
import { LRUCache } from 'lru-cache';
import { digestOf } from '../../shared/digest.js';
import { aFunction, checkOptions, isRecord, type Rule, type Rules } from '../../shared/options.js';
import type { Receipt } from '../../shared/receipt.js';
import { aKeySource, readPublicKey, type KeySource } from './keys.js';
import { layoutOf } from './ledger.js';
import { readIfPresent, REMEMBERED_BUNDLES } from './store/attachments.js';
import { CHECKPOINT_VERSION, isSignedBy, type Checkpoint } from './store/format.js';
import { namesIn, type Layout } from './store/layout.js';
import { belongsTo, damaged, damageOf, Reader, receiptsIn } from './store/reader.js';
import { holds, type Segment } from './store/segment.js';

/** The options of `verifyLedger`. */
export interface VerifyOptions {
  /** The public key. Without it, the ledger is verified with the key that it contains. */
  key?: KeySource | undefined;
  /** A checkpoint that you stored elsewhere. Verification fails if the ledger was rolled back since. */
  checkpoint?: Checkpoint | undefined;
  /** Called with the number of receipts checked so far. */
  onProgress?: ((receipts: number) => void) | undefined;
}

/** The result of `verifyLedger`. Check `ok` first. */
export type Verification =
  | {
      ok: true;
      /** What it was verified against. With `itself`, a completely forged ledger would have passed too. */
      heldTo: 'key' | 'checkpoint' | 'itself';
      /** How many receipts the ledger has. */
      receipts: number;
      /** The ledger's last checkpoint. */
      checkpoint: Checkpoint;
      /** How many recordings were checked. */
      recordings: number;
      /** How many recordings have been deleted. */
      prunedRecordings: number;
      /** The size of a write that was interrupted, or is under way. The next writer sets these bytes aside. */
      tornBytes: number;
      /** The files in `torn/`, which hold earlier interrupted writes. */
      tornFiles: string[];
    }
  | {
      ok: false;
      /** The first receipt that cannot be trusted, counted from 1. */
      record: number;
      /** What is wrong, as a message for people. */
      problem: string;
    };

export const aCheckpoint: Rule = {
  accepts: (value) =>
    isRecord(value) &&
    value.version === CHECKPOINT_VERSION &&
    Number.isSafeInteger(value.receipts) &&
    [value.ledger, value.head, value.time, value.signature].every((field) => typeof field === 'string'),
  expected: 'a checkpoint, as "peerward receipts checkpoint" prints',
};

const VERIFY_RULES: Rules<VerifyOptions> = {
  key: aKeySource,
  checkpoint: aCheckpoint,
  onProgress: aFunction,
};

class AttachmentCheck {
  recordings = 0;
  prunedRecordings = 0;
  readonly #bundles = new LRUCache<string, true>({ max: REMEMBERED_BUNDLES });

  constructor(readonly layout: Layout) {}

  async checkAll(segment: Segment): Promise<void> {
    for (const [receipt, record] of receiptsIn(segment)) {
      if (!this.#bundles.get(receipt.peer)) await this.#checkBundle(receipt, record);
      if (receipt.recordingDigest) await this.#checkRecording(receipt, record);
    }
  }

  async #checkBundle({ peer }: Receipt, record: number): Promise<void> {
    const bytes = await readIfPresent(this.layout.bundle(peer));
    if (!bytes || digestOf(bytes) !== peer) {
      throw damaged(record, `the bundle of record ${record}, ${peer}, was ${bytes ? 'changed' : 'removed'}`);
    }
    this.#bundles.set(peer, true);
  }

  async #checkRecording(receipt: Receipt, record: number): Promise<void> {
    const bytes = await readIfPresent(this.layout.recording(receipt));
    if (!bytes) this.prunedRecordings++;
    else if (digestOf(bytes) === receipt.recordingDigest) this.recordings++;
    else throw damaged(record, `the recording of record ${record} was changed`);
  }
}

/** The error for a ledger that does not hold a checkpoint that was kept elsewhere. */
function missingCheckpoint(kept: Checkpoint, last: Segment): Error {
  if (!belongsTo(kept, last)) return damaged(1, 'the checkpoint is from another ledger, or was changed');
  const record = Math.min(last.end.receipts + 1, kept.receipts);
  const problem =
    kept.receipts <= last.end.receipts
      ? `the ledger was rewritten at or before record ${record}: it differs from the checkpoint`
      : `record ${record} was removed: the checkpoint has ${kept.receipts}, so the tail was cut off`;
  return damaged(record, problem);
}

/**
 * Checks that no receipt, bundle or recording in a ledger was changed. Damage is reported in the result, not thrown.
 *
 * ```js
 * const { ok } = await verifyLedger('ledger', { key: 'ledger.key.pub' });
 * ```
 */
export async function verifyLedger(folder: string | URL, options: VerifyOptions = {}): Promise<Verification> {
  const layout = layoutOf(folder, 'verifyLedger');
  checkOptions(options, VERIFY_RULES, 'verifyLedger');
  const { checkpoint: kept, onProgress } = options;
  const reader = new Reader(layout, options.key === undefined ? undefined : await readPublicKey(options.key));
  const attachments = new AttachmentCheck(layout);
  let last!: Segment;
  let hasKept = false;
  try {
    for await (last of reader.segments()) {
      await attachments.checkAll(last);
      hasKept ||= kept !== undefined && holds(last, kept);
      onProgress?.(last.end.receipts);
    }
    if (kept && !(hasKept && isSignedBy(kept, last.key))) throw missingCheckpoint(kept, last);
  } catch (error) {
    const damage = damageOf(error);
    if (damage) return { ok: false, ...damage };
    throw error;
  }
  const withoutKey = kept ? 'checkpoint' : 'itself';
  return {
    ok: true,
    heldTo: options.key === undefined ? withoutKey : 'key',
    receipts: last.end.receipts,
    checkpoint: last.checkpoint,
    recordings: attachments.recordings,
    prunedRecordings: attachments.prunedRecordings,
    tornBytes: last.bytes.length - last.signedLength,
    tornFiles: await namesIn(layout.torn),
  };
}
