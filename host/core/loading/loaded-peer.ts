/**
 * One load of a peer, from before its top level runs until it is closed and its last call has settled.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { quote, suggest } from '../../../shared/options.js';
import type { LogEntry, Receipt } from '../../../shared/receipt.js';
import type { PeerSpec } from '../../../shared/worker-messages.js';
import { callHook } from '../../support/process-warning.js';
import type { Redactor } from '../../support/redaction/redactor.js';
import { closeDeadlineError } from '../api/close-deadline.js';
import type { HostOptions, LocaleOptions, PeerIdentity } from '../api/types.js';
import { JSON_CODEC, type Codec } from '../call/codecs.js';
import type { StackMapper } from '../call/thrown.js';
import type { Backlog } from '../scheduling/backlog.js';
import { ConcurrencyLimit } from '../scheduling/concurrency.js';
import type { Dispatcher } from '../scheduling/dispatcher.js';
import { PeerTraffic } from '../scheduling/peer-traffic.js';
import type { Journal } from '../seams/journal.js';
import type { Bundled } from '../seams/resolver.js';
import { methodNamesIn, globalsIn } from './grant-table.js';
import { readOperations, type OperationTable } from './operations.js';
import { PeerPolicy, type PolicySettings } from './peer-policy.js';
import { createRedactor, redactLogs } from './redactors.js';

/** What all the peers of a host have in common. */
export interface HostState extends Pick<HostOptions, 'admit' | 'onReceipt'> {
  readonly journal: Journal | undefined;
  readonly redactor: Redactor;
  readonly backlog: Backlog;
  readonly counts: { unsettled: number; succeeded: number; failed: number };
  /** Every peer that has not been freed, scripts and those that are still loading too. */
  readonly livePeers: Set<LoadedPeer>;
  /** Called whenever the last unsettled call settles. */
  onIdle?: () => void;
}

export interface PeerSettings extends PolicySettings, LocaleOptions {
  name: string;
  dispatcher: Dispatcher;
  secrets: readonly string[];
  concurrency: number | undefined;
  /** Its calls are stored as they run, and its bundle with them. */
  isDurable?: true;
}

export interface PeerCode extends Omit<Bundled, 'bundle'> {
  /** The bundle without its source map. */
  readonly text: string;
  /** Empty unless a ledger, a job or a remote worker needs it, since it is often larger than the peer's snapshot. */
  readonly bundle: string;
  readonly mapStack: StackMapper;
  /** When its top level began, on the monotonic clock. */
  loadedAt?: number;
}

export class LoadedPeer {
  readonly identity: PeerIdentity;
  /** What a worker needs to run it. */
  readonly spec: PeerSpec;
  readonly policy: PeerPolicy;
  readonly traffic: PeerTraffic;
  readonly redactor: Redactor;
  readonly concurrency: ConcurrencyLimit | undefined;
  /** Set for a peer of the command line or MCP, whose callers have only JSON. */
  hasJsonCallers = false;
  readonly #settings: PeerSettings;
  /** By `memoryMb`, for calls that set their own. */
  readonly #otherProcesses = new Map<number, PeerTraffic>();
  #unsettled = 0;
  #isRefusing = false;
  #isFreed = false;
  #closed: Promise<void> | undefined;
  #onDrained: (() => void) | undefined;

  constructor(
    readonly host: HostState,
    readonly code: PeerCode,
    settings: PeerSettings,
  ) {
    const { digest, text, verified } = code;
    this.identity = Object.freeze({ name: settings.name, digest });
    this.policy = new PeerPolicy(settings, verified !== undefined);
    this.traffic = new PeerTraffic(settings.dispatcher, host.backlog);
    this.redactor = createRedactor(
      this.identity,
      host.redactor.with({ secrets: settings.secrets }),
      settings.grants,
    );
    if (settings.concurrency !== undefined) this.concurrency = new ConcurrencyLimit(settings.concurrency);
    this.spec = {
      ...verified?.spec,
      id: this.traffic.peerId,
      digest,
      code: text,
      grants: [...settings.grants.keys()],
      globals: globalsIn(settings.grants),
      limits: this.policy.sizes,
      locale: settings.locale,
      timeZone: settings.timeZone,
      sharesState: settings.sharesState,
      isDurable: settings.isDurable,
      structured: this.policy.structured,
      methods: methodNamesIn(this.policy.grants),
      topLevel: { seed: '', now: 0, deliveries: [], cpuMs: 0 },
    };
    this.#settings = settings;
    host.livePeers.add(this);
  }

  /** Another load of the same code, whose top level has not run. */
  loadAgain(): LoadedPeer {
    return new LoadedPeer(this.host, { ...this.code }, this.#settings);
  }

  /** Makes the peer callable, given what its top level has listed. */
  open(listed: unknown[]): void {
    this.openWith((this.code.verified?.readOperations ?? readOperations)(listed));
  }

  /** The spec must hold the record of its top level, from which each worker runs it. */
  openWith(operations: OperationTable): void {
    this.policy.setOperations(operations);
    this.traffic.dispatcher.addPeer(this.spec);
  }

  /** A process has one limit on its memory. So to its pool, a call with another limit belongs to another peer. */
  trafficFor({ isolation, sizes: { memoryMb } }: PeerPolicy): PeerTraffic {
    if (isolation !== 'process' || memoryMb === this.spec.limits.memoryMb || this.#isFreed)
      return this.traffic;
    let traffic = this.#otherProcesses.get(memoryMb);
    if (!traffic) {
      this.#otherProcesses.set(
        memoryMb,
        (traffic = new PeerTraffic(this.traffic.dispatcher, this.host.backlog)),
      );
      traffic.dispatcher.addPeer({
        ...this.spec,
        id: traffic.peerId,
        limits: { ...this.spec.limits, memoryMb },
      });
    }
    return traffic;
  }

  get #allTraffic(): PeerTraffic[] {
    return [this.traffic, ...this.#otherProcesses.values()];
  }

  /** For the input and result of a plain call. A proof is about JSON values, so a proved operation gets no others. */
  codecOf(operation: string): Codec {
    const { codec } = this.policy;
    if (codec === JSON_CODEC || this.hasJsonCallers) return JSON_CODEC;
    return this.spec.proved?.some(({ name }) => name === operation) ? JSON_CODEC : codec;
  }

  checkCallable(operation: string, isNested: boolean): void {
    const { name } = this.identity;
    if (isNested ? this.#isFreed : this.#isRefusing)
      throw new PeerwardError('ERR_CLOSED', `the peer ${quote(name)} is closed; load it again`);
    if (this.policy.has(operation)) return;
    const advice = suggest(operation, this.policy.operations);
    throw new PeerwardError(
      'ERR_NO_OPERATION',
      `${quote(name)} has no operation ${quote(operation)}; ${advice}`,
    );
  }

  /** Also points the frames of logged errors at the author's files. */
  redactLogs(
    logs: LogEntry[],
    logBytes: number = this.spec.limits.logBytes,
    redactor = this.redactor,
  ): LogEntry[] {
    if (logs.length === 0) return logs;
    const mapped = this.code.mapStack.inLogs(logs.map(({ message }) => message));
    return redactLogs(logs, mapped, redactor, logBytes);
  }

  /** Counts a call, which must later be `settled`. */
  called(): void {
    this.#unsettled++;
    this.host.counts.unsettled++;
  }

  /** A script's admission leaves no receipt if it succeeds, since the script's own call follows. */
  settled(receipt: Receipt | undefined): void {
    const { counts, onReceipt } = this.host;
    counts.unsettled--;
    if (receipt) counts[receipt.status]++;
    if (receipt && onReceipt) callHook('onReceipt', onReceipt, receipt);
    if (--this.#unsettled === 0) this.#onDrained?.();
    if (counts.unsettled === 0) this.host.onIdle?.();
  }

  /** From now on it takes only nested calls, which calls in progress depend on. */
  refuseNewCalls(): void {
    this.traffic.framePacer.releaseAll();
    this.#isRefusing = true;
  }

  /** Refuses new calls at once, and frees the peer when the others have settled. */
  close(): Promise<void> {
    this.refuseNewCalls();
    this.#closed ??= new Promise<void>((resolve) => {
      this.#onDrained = () => {
        this.#isFreed = true;
        resolve();
      };
      if (this.#unsettled === 0) this.#onDrained();
    }).then(() => {
      this.host.livePeers.delete(this);
      for (const { dispatcher, peerId } of this.#allTraffic) dispatcher.removePeer(peerId);
    });
    return this.#closed;
  }

  /** Fails every run that has not ended, and refuses even nested calls from now on. */
  abort(): void {
    this.#isRefusing = this.#isFreed = true;
    // Newest first, so that no call is given the place of one that has just been ended.
    const runs = this.#allTraffic.flatMap((traffic) => traffic.runs.list());
    for (const run of runs.reverse()) run.fail(closeDeadlineError());
  }
}
