/**
 * A ledger as the host's journal. While one group of receipts and notes is being flushed, the next gathers.
 *
 * A group that cannot be written is kept and tried again, and until that works no call may start.
 * @module
 */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { digestOf } from '../../../shared/digest.js';
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import type { Receipt } from '../../../shared/receipt.js';
import type { RecordMode } from '../../core/seams/journal.js';
import type { Journal, JournalEntry } from '../../core/seams/journal.js';
import { OUT_OF_ROOM } from '../../support/files/write-file.js';
import { packRecording } from '../replay/recording.js';
import type { Appender, NoteChanges } from './appender.js';
import type { Attachments, AttachmentStore } from './attachments.js';
import { packReceipt } from './format.js';
import { Reader } from './reader.js';

const MAX_GROUP_BYTES = 1024 * 1024;

/** Past this, calls wait for the disk whatever the option says, and refused calls leave no receipt. */
const MAX_BACKLOG_BYTES = 16 * 1024 * 1024;

const RETRY_AFTER_MS = 250;

export interface WriterSettings {
  record: RecordMode;
  awaitFlush: boolean;
  /** Lets go of the lock. */
  release(): Promise<void>;
}

class PendingGroup implements Attachments, NoteChanges {
  readonly bodies: Buffer[] = [];
  readonly notes = new Map<string, string>();
  readonly finished: string[] = [];
  readonly bundles = new Map<string, string>();
  readonly recordings = new Map<string, Buffer>();
  bytes = 0;
  settle!: (failure?: { cause: unknown }) => void;
  readonly outcome = new Promise<{ cause: unknown } | undefined>((resolve) => (this.settle = resolve));
}

function writeError(thrown: unknown, consequence: string): PeerwardError {
  const cause = thrown instanceof PeerwardError ? thrown.cause : thrown;
  const { code = '' } = cause as NodeJS.ErrnoException;
  if (!OUT_OF_ROOM.includes(code)) {
    return new PeerwardError(
      'ERR_CRASHED',
      `${consequence}: the ledger cannot be written (${messageOf(cause)})`,
      { cause },
    );
  }
  return new PeerwardError(
    'ERR_LIMIT',
    `${consequence}: the ledger's disk is full (${code}); free some space`,
    { cause },
  );
}

function closedError(consequence: string): PeerwardError {
  return new PeerwardError('ERR_CLOSED', `${consequence}: the ledger was closed; close the host instead`);
}

const RAN_UNRECORDED = 'the call has ended, but its receipt is not stored';
const GRANT_NOT_RUN = 'the call was stopped before its first grant';

export class Writer implements Journal {
  readonly record: RecordMode;
  readonly #settings: WriterSettings;
  readonly #appender: Appender;
  readonly #attachments: AttachmentStore;
  readonly #groups: PendingGroup[] = [];
  /** The one that takes new receipts. */
  #open: PendingGroup | undefined;
  /** The ids of the calls that were noted and have not ended. */
  readonly #noted = new Set<string>();
  #backlogBytes = 0;
  #draining: Promise<void> | undefined;
  #failure: { cause: unknown } | undefined;
  #retry: NodeJS.Timeout | undefined;
  #hosts = 0;
  #closed: Promise<void> | undefined;

  constructor(appender: Appender, attachments: AttachmentStore, settings: WriterSettings) {
    this.record = settings.record;
    this.#settings = settings;
    this.#appender = appender;
    this.#attachments = attachments;
  }

  get isClosed(): boolean {
    return this.#closed !== undefined;
  }

  attach(): void {
    this.#checkOpen();
    this.#hosts++;
  }

  async detach(): Promise<void> {
    if (--this.#hosts === 0) await this.close();
  }

  check(): void {
    this.#checkOpen();
    if (this.#failure) throw writeError(this.#failure.cause, 'the call was not run');
  }

  note(receipt: Receipt, bundle: string): Promise<void> | undefined {
    if (this.#closed) return Promise.reject(closedError(GRANT_NOT_RUN));
    if (this.#failure) return Promise.reject(writeError(this.#failure.cause, GRANT_NOT_RUN));
    const isBacklogged = this.#backlogBytes > MAX_BACKLOG_BYTES;
    const group = this.#openGroup();
    const json = JSON.stringify(receipt);
    this.#noted.add(receipt.id);
    group.notes.set(receipt.id, json);
    this.#count(group, json.length);
    // The receipt that this note may become names the bundle.
    this.#addBundle(group, receipt.peer, bundle);
    return this.#store(group, isBacklogged, GRANT_NOT_RUN);
  }

  write(entry: JournalEntry): Promise<void> | undefined {
    const hasRun = entry.receipt.requestDigest !== undefined;
    if (this.#closed) return hasRun ? Promise.reject(closedError(RAN_UNRECORDED)) : undefined;
    const isBacklogged = this.#backlogBytes > MAX_BACKLOG_BYTES;
    if (this.#failure) {
      if (hasRun || !isBacklogged) this.#add(entry);
      return hasRun ? Promise.reject(writeError(this.#failure.cause, RAN_UNRECORDED)) : undefined;
    }
    return this.#store(this.#add(entry), isBacklogged, RAN_UNRECORDED);
  }

  async has({ id }: Receipt): Promise<boolean> {
    await this.flush();
    return new Reader(this.#attachments.layout).has(id);
  }

  /** Resolves when all that was written so far is on disk. */
  async flush(): Promise<void> {
    const failure = this.#failure
      ? await this.#drain().then(() => this.#failure)
      : await this.#groups.at(-1)?.outcome;
    if (!failure) return;
    const count = this.#groups.reduce((sum, { bodies }) => sum + bodies.length, 0);
    throw writeError(failure.cause, `${count} receipts are not stored`);
  }

  close(): Promise<void> {
    return (this.#closed ??= this.flush().finally(async () => {
      clearTimeout(this.#retry);
      await this.#appender.close().finally(() => this.#settings.release());
    }));
  }

  #checkOpen(): void {
    if (this.#closed)
      throw new PeerwardError(
        'ERR_CLOSED',
        'the ledger is closed, which also happens when its last host closes; open it again',
      );
  }

  /** Starts the write, and gives a promise if the call must wait for it. */
  #store(group: PendingGroup, isBacklogged: boolean, consequence: string): Promise<void> | undefined {
    void this.#drain();
    if (!this.#settings.awaitFlush && !isBacklogged) return undefined;
    return group.outcome.then((failure) => {
      if (failure) throw writeError(failure.cause, consequence);
    });
  }

  #openGroup(): PendingGroup {
    if (!this.#open || this.#open.bytes >= MAX_GROUP_BYTES)
      this.#groups.push((this.#open = new PendingGroup()));
    return this.#open;
  }

  #add({ receipt, bundle, history }: JournalEntry): PendingGroup {
    const group = this.#openGroup();
    const packed = history && packRecording(receipt, history);
    if (packed) {
      receipt.recordingDigest = digestOf(packed);
      group.recordings.set(this.#attachments.layout.recording(receipt), packed);
      this.#count(group, packed.length);
    }
    this.#addBundle(group, receipt.peer, bundle);
    const body = packReceipt(receipt);
    group.bodies.push(body);
    this.#count(group, body.length);
    // A note in the same group as its receipt need not be written.
    if (this.#noted.delete(receipt.id) && !group.notes.delete(receipt.id)) group.finished.push(receipt.id);
    return group;
  }

  #addBundle(group: PendingGroup, digest: string, bundle: string): void {
    if (this.#attachments.hasBundle(digest) || group.bundles.has(digest)) return;
    group.bundles.set(digest, bundle);
    this.#count(group, bundle.length);
  }

  #count(group: PendingGroup, bytes: number): void {
    group.bytes += bytes;
    this.#backlogBytes += bytes;
  }

  #drain(): Promise<void> {
    return (this.#draining ??= this.#writeAll());
  }

  async #writeAll(): Promise<void> {
    clearTimeout(this.#retry);
    // Answers come from the workers in batches, and the rest of this one belongs in the same group.
    await nextTurn();
    try {
      for (let group = this.#groups[0]; group; group = this.#groups[0]) {
        if (group === this.#open) this.#open = undefined;
        if (group.bundles.size + group.recordings.size > 0) {
          this.#appender.checkPlace();
          await this.#attachments.write(group);
        }
        await this.#appender.append(group.bodies, group);
        this.#groups.shift();
        this.#backlogBytes -= group.bytes;
        group.settle();
      }
      this.#failure = undefined;
    } catch (cause) {
      this.#failure = { cause };
      for (const group of this.#groups) group.settle(this.#failure);
      this.#retry = setTimeout(() => void this.#drain(), RETRY_AFTER_MS).unref();
    }
    this.#draining = undefined;
  }
}
