/**
 * The seam between the host and whatever keeps its receipts.
 * @module
 */
import type { SizeLimits } from '../../../shared/limits.js';
import type { LogEntry, Receipt } from '../../../shared/receipt.js';
import type { CallCommand, CallStart, Fault, PeerSpec } from '../../../shared/worker-messages.js';
import type { RunLog } from '../call/machine/run-log.js';
import type { TimeLimits } from '../call/machine/time-budget.js';

export const RECORD_MODES = ['none', 'failures', 'all'] as const;

/** Which calls a ledger records for replay: none of them, only those that fail, or all of them. */
export type RecordMode = (typeof RECORD_MODES)[number];

/** Of a recorded call's input, logs, and grants' arguments and answers together. The host holds them until the call ends. */
export const MAX_RECORDED_LENGTH = 128 * 1024 * 1024;

/** All that a call depended on, and all that it did. */
export interface CallHistory {
  spec: PeerSpec;
  limits: TimeLimits;
  /** If they are not the peer's. */
  callLimits: SizeLimits | undefined;
  start: CallStart;
  input: string;
  speaksJson: true | undefined;
  streams: CallCommand['streams'];
  log: RunLog;
  /** Before redaction. */
  logs: LogEntry[];
  /** It has neither if the host ended the call. */
  ending: { output?: string; fault?: Fault };
}

export interface JournalEntry {
  receipt: Receipt;
  bundle: string;
  /** Present if the call is to be recorded. */
  history: CallHistory | undefined;
}

export interface Journal {
  /** For a peer that does not say. */
  readonly record: RecordMode;
  /** A host begins to use it. Throws if it is closed. */
  attach(): void;
  /** That host has closed, with no call left. */
  detach(): Promise<void>;
  /** Throws if a call that ran now could not be written down. */
  check(): void;
  /**
   * A call is about to use its first grant, which runs after the promise. `receipt` is for the case that the process
   * dies before `write` is given the call's own, which has the same `id`. Call it at most once for a call.
   */
  note(receipt: Receipt, bundle: string): Promise<void> | undefined;
  /** Whether it holds a receipt with the same `id`. It may read the whole ledger, so ask only after a crash. */
  has(receipt: Receipt): Promise<boolean>;
  /** Sets the receipt's `recordingDigest` at once. The call settles after the promise, and fails with it. */
  write(entry: JournalEntry): Promise<void> | undefined;
}

const journals = new WeakMap<object, Journal>();

/** Makes `ledger` a value for the `ledger` option, and shows its user nothing of the seam. */
export function withJournal<Ledger extends object>(ledger: Ledger, journal: Journal): Ledger {
  journals.set(ledger, journal);
  return ledger;
}

export function journalOf(ledger: unknown): Journal | undefined {
  return journals.get(ledger as object);
}
