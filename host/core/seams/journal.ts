/**
 * The seam between the host and whatever keeps its receipts.
 * @module
 */
import type { Receipt } from '../../../shared/receipt.js';
import type { Recording, RecordMode } from '../../receipts/replay/recording.js';

export interface JournalEntry {
  receipt: Receipt;
  bundle: string;
  recording: Recording | undefined;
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
