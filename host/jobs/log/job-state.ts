/**
 * What a job's log says of it. Every process arrives at the same state by applying the stored entries in order.
 * @module
 */
import type { LogEntry } from '../../../shared/receipt.js';
import { isSlowTask } from '../../../shared/slow-tasks.js';
import type { Arrival, Delivery, GrantRequest } from '../../../shared/worker-messages.js';
import type { Past, Usage } from '../../core/call/machine/events.js';
import type { JobSummary } from '../stores/store.js';
import type { AnswerEntry, EndEntry, Entry, JobHeader, SuspendEntry } from './entries.js';

type EntryOf<Type> = Extract<Entry, { type: Type }>;

export interface StoredRequest extends GrantRequest {
  isIdempotent: boolean;
  /** `running` from its intent on, `answered` while an answer waits for the job, and `done` once it has its delivery. */
  status: 'running' | 'pending' | 'answered' | 'done';
  isProceeding: boolean;
  /** Each is the latest of its kind. */
  pending?: EntryOf<'pending'>;
  answer?: AnswerEntry;
  arrival?: Arrival;
}

/** Whether nothing in the log says what became of the use. That is so while its grant runs, too. */
export function isUnknown({ name, status, pending }: StoredRequest): boolean {
  if (isSlowTask(name) || status === 'done') return false;
  return status === 'running' || pending?.reason === 'unknown';
}

/** Gives the same object if the entry changes nothing. */
export function summaryAfter(summary: JobSummary, entry: Entry): JobSummary {
  switch (entry.type) {
    case 'lease':
      if (summary.endedAt !== undefined) return { ...summary, dueAt: entry.until };
      return { status: 'running', dueAt: entry.until };
    case 'suspend':
      return { status: 'suspended', dueAt: entry.dueAt };
    case 'answer':
      return summary.status === 'suspended' ? { status: 'suspended', dueAt: entry.at } : summary;
    case 'end':
      return { status: entry.status, endedAt: entry.at, dueAt: entry.dueAt };
    case 'reported':
      return { ...summary, dueAt: undefined };
    default:
      return summary;
  }
}

export class JobState {
  summary: JobSummary = { status: 'running' };
  /** Who holds the lease. It may have lapsed. */
  owner: string | undefined;
  start: EntryOf<'start'> | undefined;
  readonly requests: StoredRequest[] = [];
  /** Those that have no delivery, by their numbers. */
  readonly openRequests = new Map<number, StoredRequest>();
  readonly deliveries: Delivery[] = [];
  readonly turns: EntryOf<'turn'>[] = [];
  readonly logs: EntryOf<'log'>[] = [];
  /** Present while it is suspended. */
  suspension: SuspendEntry | undefined;
  /** How many times in a row it could not go on. */
  stallCount = 0;
  ending: EndEntry | undefined;

  constructor(
    readonly id: string,
    readonly header: JobHeader,
  ) {}

  get usage(): Usage {
    return this.turns.at(-1)?.usage ?? { cpuMs: 0, taskMs: 0, memoryBytes: 0 };
  }

  get writtenLogs(): LogEntry[] {
    return this.logs.map(({ level, message }) => ({ level, message }));
  }

  get past(): Past | undefined {
    if (!this.start) return undefined;
    const { requests, deliveries, turns, usage } = this;
    return {
      start: this.start.start,
      requests,
      deliveries,
      takenCount: turns.length > 0 ? turns.reduce((sum, turn) => sum + turn.takenCount, 0) : undefined,
      timerAt: turns.at(-1)?.timerAt,
      logs: this.writtenLogs,
      usage,
    };
  }

  /** Whether an answer waits for the job to take it. */
  get hasAnswers(): boolean {
    return [...this.openRequests.values()].some(({ status }) => status === 'answered');
  }

  isDue(now: number): boolean {
    return (this.summary.dueAt ?? Infinity) <= now;
  }

  /** When it expires, as things stand. It does not while a use is unknown, or an answer that came in time waits for it. */
  get expiresAt(): number {
    const { expiresAt = Infinity } = this.header;
    const holdsIt = (request: StoredRequest): boolean =>
      isUnknown(request) || (request.status === 'answered' && (request.answer?.at ?? Infinity) < expiresAt);
    return [...this.openRequests.values()].some(holdsIt) ? Infinity : expiresAt;
  }

  hasExpired(now: number): boolean {
    return !this.ending && this.expiresAt <= now;
  }

  /** Throws on an entry that cannot follow the earlier ones. */
  apply(entry: Entry): void {
    this.summary = summaryAfter(this.summary, entry);
    switch (entry.type) {
      case 'lease':
        this.owner = entry.owner;
        this.suspension = undefined;
        return;
      case 'start':
        this.start = entry;
        return;
      case 'request':
        return this.#addRequest(entry);
      case 'delivery':
        return this.#addDelivery(entry.delivery);
      case 'turn':
        return void this.turns.push(entry);
      case 'log':
        return void this.logs.push(entry);
      case 'pending':
        return this.#update(entry.request, { status: 'pending', pending: entry });
      case 'answer':
        return this.#update(entry.request, { status: 'answered', answer: entry });
      case 'proceed':
        return this.#update(entry.request, { status: 'running', isProceeding: true });
      case 'suspend':
        this.owner = undefined;
        this.suspension = entry;
        this.stallCount = entry.error ? this.stallCount + 1 : 0;
        return;
      case 'end':
        this.owner = this.suspension = undefined;
        this.ending = entry;
        return;
      case 'reported':
        if (entry.recordingDigest) this.ending!.receipt.recordingDigest = entry.recordingDigest;
        return;
      default:
        throw new TypeError('an entry has an unknown type');
    }
  }

  #addRequest({ name, input, isIdempotent }: EntryOf<'request'>): void {
    const request: StoredRequest = {
      name,
      input,
      isIdempotent: isIdempotent === true,
      status: 'running',
      isProceeding: false,
    };
    this.openRequests.set(this.requests.push(request) - 1, request);
  }

  #addDelivery(delivery: Delivery): void {
    this.deliveries.push(delivery);
    if (delivery.kind === 'timer') return;
    this.#update(delivery.grant, { status: 'done', arrival: delivery });
    this.openRequests.delete(delivery.grant);
  }

  #update(number: number, change: Partial<StoredRequest>): void {
    const request = this.openRequests.get(number);
    if (!request) throw new RangeError(`request ${number} is not open`);
    Object.assign(request, change);
  }
}
