/**
 * The right to store a job's steps. It lasts until the log names another owner or an end, whatever any clock says, so a
 * process that was paused can store nothing once it has been replaced.
 *
 * Entries are queued, and those that are ready together share one append. A store that is down is tried again.
 * @module
 */
import { deliveryLength } from '../../../shared/worker-messages.js';
import type { AnswerEntry, Entry } from '../log/entries.js';
import type { JobLog, ShouldRetry } from '../log/job-log.js';
import type { JobState } from '../log/job-state.js';
import type { Timing } from './timing.js';

/** About what an entry takes beside its text. */
const ENTRY_BYTES = 100;

/** Entries that nothing waits for are stored too, when they are this large together. */
const MAX_QUEUED_BYTES = 256 * 1024;

/** How long an answer waits for the peer's next request, so that the two can share one append. */
const SHARE_WITHIN_MS = 2;

export function leaseEntry(owner: string, { leaseMs }: Timing): Entry {
  return { type: 'lease', owner, until: Date.now() + leaseMs };
}

function sizeOf(entry: Entry): number {
  if (entry.type === 'request') return ENTRY_BYTES + entry.input.length;
  if (entry.type === 'delivery') return ENTRY_BYTES + deliveryLength(entry.delivery);
  return ENTRY_BYTES + (entry.type === 'log' ? entry.message.length : 0);
}

export class Lease {
  /** Called when another writer has added to the log, or may have. */
  onChange: (() => void) | undefined;
  /** Why the store was given up on. */
  failure: Error | undefined;
  /** How many uses wait for an answer, those whose entries are still queued included. */
  pendingCount: number;
  readonly #owner: string;
  readonly #timing: Timing;
  readonly #shouldRetry: ShouldRetry;
  readonly #heartbeat: NodeJS.Timeout;
  readonly #taken = new WeakSet<AnswerEntry>();
  #queued: Entry[] = [];
  #unstoredBytes = 0;
  /** The append that will take the queued entries. */
  #nextFlush: Promise<boolean> | undefined;
  #lastFlush = Promise.resolve(true);
  #delayedFlush: NodeJS.Timeout | undefined;
  #isBeating = false;

  /** The log must already name `owner`. */
  constructor(
    readonly log: JobLog,
    owner: string,
    timing: Timing,
    shouldRetry: ShouldRetry,
  ) {
    this.#owner = owner;
    this.#timing = timing;
    this.#shouldRetry = shouldRetry;
    this.pendingCount = [...log.state.openRequests.values()].filter(
      ({ status }) => status !== 'running',
    ).length;
    const beatMs = Math.min(timing.sweepMs, timing.leaseMs / 6);
    this.#heartbeat = setInterval(() => void this.#beat(), beatMs).unref();
  }

  get isHeld(): boolean {
    return this.failure === undefined && this.log.state.owner === this.#owner;
  }

  get logBytes(): number {
    return this.log.byteLength + this.#unstoredBytes;
  }

  /** Oldest first. */
  untakenAnswers(): AnswerEntry[] {
    const answers: AnswerEntry[] = [];
    for (const { status, answer } of this.log.state.openRequests.values()) {
      if (status === 'answered' && answer && !this.#taken.has(answer)) answers.push(answer);
    }
    return answers.sort((first, second) => first.at - second.at);
  }

  noteTaken(answer: AnswerEntry): void {
    this.#taken.add(answer);
    this.pendingCount--;
  }

  /** The entry is stored with the next flush. */
  add(entry: Entry): void {
    this.#queued.push(entry);
    if (entry.type === 'pending') this.pendingCount++;
    if ((this.#unstoredBytes += sizeOf(entry)) > MAX_QUEUED_BYTES) this.flushSoon();
  }

  /** Says whether all that was added so far has been stored. It never rejects. */
  flush(): Promise<boolean> {
    clearTimeout(this.#delayedFlush);
    this.#delayedFlush = undefined;
    this.#nextFlush ??= this.#lastFlush = this.#lastFlush.then(() => {
      this.#nextFlush = undefined;
      return this.#queued.length > 0 ? this.#appendQueued() : this.isHeld;
    });
    return this.#nextFlush;
  }

  flushSoon(): void {
    void this.flush();
  }

  flushWithNextStep(): void {
    this.#delayedFlush ??= setTimeout(() => this.flushSoon(), SHARE_WITHIN_MS);
  }

  /** Takes in what others have stored. */
  async refresh(): Promise<void> {
    // A store that is down shows at the next append.
    await this.log.refresh(() => false).catch(() => undefined);
    this.onChange?.();
  }

  /** Stores what is queued, and then the entry that gives the job up. Says whether it still held the job. */
  async release(last: (state: JobState) => Entry, needsWholeState: boolean): Promise<boolean> {
    clearInterval(this.#heartbeat);
    clearTimeout(this.#delayedFlush);
    this.onChange = undefined;
    const hasSteps = this.#queued.some(
      ({ type }) => type === 'request' || type === 'delivery' || type === 'start',
    );
    await (needsWholeState && hasSteps ? this.flush() : this.#lastFlush);
    return this.#appendQueued(last);
  }

  async #appendQueued(last?: (state: JobState) => Entry): Promise<boolean> {
    const entries = this.#queued;
    this.#queued = [];
    const decide = (state: JobState): Entry[] | undefined => {
      if (!this.isHeld) return undefined;
      return last ? [...entries, last(state)] : entries;
    };
    let isStored = false;
    try {
      isStored = await this.log.append(decide, this.#shouldRetry);
    } catch (error) {
      this.failure = error as Error;
    }
    for (const entry of entries) this.#unstoredBytes -= sizeOf(entry);
    this.onChange?.();
    return isStored;
  }

  async #beat(): Promise<void> {
    if (this.#isBeating) return;
    this.#isBeating = true;
    const leftMs = (this.log.state.summary.dueAt ?? 0) - Date.now();
    if (leftMs < (2 / 3) * this.#timing.leaseMs) this.add(leaseEntry(this.#owner, this.#timing));
    await (this.#queued.length > 0 ? this.flush() : this.refresh());
    this.#isBeating = false;
  }
}
