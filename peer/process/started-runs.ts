/**
 * The runs that have started and not ended, and the memory that they take.
 *
 * Each call with a fresh state holds a whole instance of the module, and all of them share `memoryMb`. So when memory
 * runs short, some waiting calls lose their sandboxes and keep only their records. If that is not enough, new calls wait.
 * @module
 */
import { BYTES_PER_MB } from '../../shared/limits.js';
import type { CallCommand, CallStart, Fault, PeerSpec } from '../../shared/worker-messages.js';
import { RunMonitor } from '../runtime/run-monitor.js';
import { addToDigest, CallRecord } from './call-record.js';
import { collectGarbage, PeakMemory, usedBytes } from './memory-count.js';
import { send } from './output.js';
import type { Run } from './natives.js';
import type { Sandbox, Steps } from './sandbox.js';
import { Sandboxes } from './sandboxes.js';

// Each of these is a share of `memoryMb`.
/** When more is in use between turns, sandboxes are freed until `KEPT_SHARE` is. The rest is for the running call. */
const CROWDED_SHARE = 1 / 2;
const KEPT_SHARE = 1 / 4;
/** When more is in use that cannot be freed, no more calls start than have started. */
const FULL_SHARE = 3 / 4;
/** For the record of one call, and for all of them. A character counts as a byte. */
const RECORD_SHARE = 1 / 64;
const ALL_RECORDS_SHARE = 1 / 8;
/** A sandbox this small may be made ahead while calls wait. A larger one is worth measuring exactly. */
const SMALL_SANDBOX_SHARE = 1 / 16;

export interface Placed {
  run: Run;
  sandbox: Sandbox;
}

/** It has one of these at least. */
interface Entry {
  placed?: Placed | undefined;
  record?: CallRecord | undefined;
  /** The record's length as it is counted in `#recordsLength`. */
  countedLength: number;
}

export class StartedRuns {
  readonly sandboxes: Sandboxes;
  readonly peak: PeakMemory;
  /** Oldest first. */
  readonly #entries = new Map<number, Entry>();
  readonly #spec: PeerSpec;
  readonly #onStop: (run: number, fault: Fault) => void;
  readonly #limitBytes: number;
  /** What the process uses with no sandbox in it. */
  readonly #ownBytes: number;
  #sandboxBytes = 0;
  #recordsLength = 0;
  /** Memory is not looked into again until this much is in use, since that takes a collection. */
  #nextCheckBytes = 0;
  #maxRuns = Infinity;
  #isRebuilding = false;

  constructor(spec: PeerSpec, onStop: (run: number, fault: Fault) => void) {
    this.#spec = spec;
    this.#onStop = onStop;
    this.#limitBytes = spec.limits.memoryMb * BYTES_PER_MB;
    this.sandboxes = new Sandboxes(spec);
    this.#ownBytes = usedBytes();
    this.peak = new PeakMemory();
  }

  get takesNewCalls(): boolean {
    return this.#entries.size < this.#maxRuns;
  }

  get hasRoomToPrepare(): boolean {
    if (this.#entries.size === 0) return true;
    return this.takesNewCalls && this.#sandboxBytes <= SMALL_SANDBOX_SHARE * this.#limitBytes;
  }

  /** To be called while the process holds one sandbox, whose top level has just ended. */
  measureSandbox(): void {
    if (this.#spec.sharesState) return;
    if (this.#inUse() > SMALL_SANDBOX_SHARE * this.#limitBytes) collectGarbage();
    this.#sandboxBytes = Math.max(0, this.#inUse());
  }

  add(id: number, start: CallStart | CallCommand, sandbox: Sandbox): Placed {
    const record = 'input' in start && !this.#spec.sharesState ? new CallRecord(start) : undefined;
    const entry: Entry = { record, countedLength: 0 };
    entry.placed = { run: this.#createRun(id, start, entry), sandbox };
    this.#entries.set(id, entry);
    return entry.placed;
  }

  /** Gives nothing for a run that has no sandbox. */
  find(id: number): Placed | undefined {
    return this.#entries.get(id)?.placed;
  }

  /** Adds a turn after which the run waits to its record, or drops a record that has grown too large. */
  noteTurn(id: number, deliveries: CallRecord['deliveries'], cpuMs: number): void {
    const entry = this.#entries.get(id);
    if (!entry?.record) return;
    const { record } = entry;
    record.addDeliveries(deliveries);
    record.cpuMs += cpuMs;
    const othersLength = this.#recordsLength - entry.countedLength;
    const room = Math.min(
      RECORD_SHARE * this.#limitBytes,
      ALL_RECORDS_SHARE * this.#limitBytes - othersLength,
    );
    if (record.length > room || !record.isQuickToRebuild) entry.record = undefined;
    entry.countedLength = entry.record?.length ?? 0;
    this.#recordsLength = othersLength + entry.countedLength;
  }

  remove(id: number): void {
    const entry = this.#entries.get(id);
    entry?.placed?.sandbox.close(id);
    this.#recordsLength -= entry?.countedLength ?? 0;
    this.#entries.delete(id);
  }

  /** Makes room for the next turn, which is that of the run `id`. */
  makeRoom(id: number): void {
    if (this.#spec.sharesState) return;
    const hasOthers = this.#entries.size > (this.#entries.has(id) ? 1 : 0);
    const newBytes = this.find(id) || this.sandboxes.hasReady ? 0 : this.#sandboxBytes;
    const neededBytes = (): number => this.#inUse() + newBytes;
    if (!hasOthers || neededBytes() <= CROWDED_SHARE * this.#limitBytes) {
      this.#maxRuns = Infinity;
      this.#nextCheckBytes = 0;
      return;
    }
    if (neededBytes() <= this.#nextCheckBytes) return;

    collectGarbage();
    while (this.#freeSandboxes(1 - (KEPT_SHARE * this.#limitBytes) / neededBytes(), id)) collectGarbage();
    const left = Math.min(neededBytes(), this.#limitBytes);
    this.#nextCheckBytes = left + (this.#limitBytes - left) / 4;
    // A module may be that large by itself, and then waiting for the other calls to end would free nothing.
    const isFull =
      left > FULL_SHARE * this.#limitBytes && this.#inUse() > ALL_RECORDS_SHARE * this.#limitBytes;
    this.#maxRuns = isFull ? this.#entries.size : Infinity;
  }

  /** Runs a call again from its record, in silence. It gets no sandbox unless it did as it had done before. */
  *rebuild(id: number): Steps {
    const entry = this.#entries.get(id);
    if (!entry?.record || entry.placed) return;
    const { record } = entry;
    const sandbox = yield* this.sandboxes.take();
    if (!sandbox) return;
    const { command, requestsDigest } = record;
    const run = this.#createRun(id, command, entry);
    record.requestsDigest = '';
    this.#isRebuilding = true;
    yield* this.sandboxes.call(sandbox, run, command);
    yield* sandbox.deliver(run, record.deliveries);
    yield* sandbox.runJobs();
    this.#isRebuilding = false;
    if (!run.monitor.hasEnded && record.requestsDigest === requestsDigest) entry.placed = { run, sandbox };
  }

  #inUse(): number {
    return usedBytes() - this.#ownBytes;
  }

  #createRun(id: number, start: CallStart, entry: Entry): Run {
    const monitor = new RunMonitor(id, this.#spec, start, (event) => {
      const { record } = entry;
      if (record && event.type === 'grant') record.requestsDigest = addToDigest(record.requestsDigest, event);
      if (!this.#isRebuilding) send(event);
    });
    return { monitor, onStop: (fault) => void (this.#isRebuilding || this.#onStop(id, fault)) };
  }

  /**
   * Frees this share of the sandboxes, as far as it can, and says whether it freed any. The newest go first: calls
   * take their turns in rotation, so freeing the oldest would mean a rebuild for every turn.
   */
  #freeSandboxes(share: number, spared: number): boolean {
    const placed = [...this.#entries].filter(([, entry]) => entry.placed);
    const count = Math.max(0, Math.ceil(share * placed.length));
    const freed = placed
      .filter(([id, { record }]) => record && id !== spared)
      .reverse()
      .slice(0, count);
    for (const [, entry] of freed) {
      entry.placed?.sandbox.release();
      entry.placed = undefined;
    }
    return freed.length > 0;
  }
}
