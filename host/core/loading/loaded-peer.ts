/**
 * What the host knows of one load: its code, grants and limits, and how many of its calls are unsettled.
 * @module
 */
import { splitBundle } from '../../../shared/bundle-format.js';
import { digestOf } from '../../../shared/digest.js';
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import { BYTES_PER_MB, type Limits } from '../../../shared/limits.js';
import { quote, suggest } from '../../../shared/options.js';
import type { Isolation, ProfileName, Receipt } from '../../../shared/receipt.js';
import type { RecordMode } from '../../receipts/replay/recording.js';
import type { Redactor } from '../../support/redaction/redactor.js';
import type { Invocation } from '../../../shared/wire/messages.js';
import type { PeerSpec } from '../../../shared/worker-messages.js';
import type { Abortable } from '../call/abort-watch.js';
import type { Backlog, Share } from '../scheduling/backlog.js';
import { closeDeadlineError } from '../api/close-deadline.js';
import type { Dispatcher } from '../scheduling/dispatcher.js';
import { fetchGrantIn, traitsIn, type GrantTable } from './grant-table.js';
import type { Journal } from '../seams/journal.js';
import {
  checkProvided,
  covers,
  readOperations,
  verifiedOperations,
  type OperationTable,
} from './operations.js';
import { DEFAULT_TIMEOUT_MS, sizeLimitsOf } from '../api/option-rules.js';
import { Pacer, type Total } from '../scheduling/pacer.js';
import { emitWarning } from '../../support/process-warning.js';
import { createRedactor } from './redactors.js';
import type { Verified } from '../seams/resolver.js';
import type { TimeLimits } from '../call/run-clock.js';
import { drawSeed } from '../call/seeds.js';
import type { StackMapper } from '../call/thrown.js';
import type { HostOptions, LoadOptions, PeerIdentity } from '../api/types.js';

/** What all the peers of a host have in common. */
export interface HostState {
  readonly hooks: Pick<HostOptions, 'admit' | 'onReceipt'>;
  readonly journal: Journal | undefined;
  readonly redactor: Redactor;
  readonly backlog: Backlog;
  readonly counts: { unsettled: number; succeeded: number; failed: number };
  /** Every peer that has not been freed, scripts and those that are still loading too. */
  readonly livePeers: Set<LoadedPeer>;
  /** Called whenever the last unsettled call settles. */
  onIdle?: () => void;
}

export interface PeerSettings {
  name: string;
  bundle: string;
  digest: string;
  verified?: Verified | undefined;
  grants: GrantTable;
  limits: Limits;
  isolation: Isolation;
  record: RecordMode;
  profile: LoadOptions['profile'];
  mapStack: StackMapper;
  dispatcher: Dispatcher;
}

/** While more than this of a peer's arguments and results waits to be decoded, no new call of it starts. */
const MAX_UNDECODED_BYTES = 4 * BYTES_PER_MB;

/** Of all peers together. */
const unopenedFrames: Total = { bytes: 0 };

let lastPeerId = 0;

function warnOfThrow(thrown: unknown): void {
  emitWarning(`onReceipt threw: ${messageOf(thrown)}`);
}

export class LoadedPeer {
  readonly identity: PeerIdentity;
  readonly spec: PeerSpec;
  readonly grants: GrantTable;
  readonly isolation: Isolation;
  readonly mapStack: StackMapper;
  readonly redactor: Redactor;
  readonly dispatcher: Dispatcher;
  readonly hooks: HostState['hooks'];
  readonly journal: Journal | undefined;
  readonly record: RecordMode;
  readonly bundle: string;
  readonly backlog: Backlog;
  readonly share: Share = { calls: 0, length: 0 };
  readonly framePacer = new Pacer(unopenedFrames);
  readonly decodingPacer = new Pacer();
  /** Its calls that have not ended, or its top level. */
  readonly runs = new Set<Abortable>();
  /** When its top level began, on the scale of `performance.now()`. */
  loadedAt = 0;
  readonly sourceRef: string;
  readonly admission: Invocation['policy_admission'];
  readonly #limits: Limits;
  readonly #profiles: ProfileName | Map<string, ProfileName | undefined>;
  readonly #host: HostState;
  readonly #settings: PeerSettings;
  #operations: OperationTable = new Map();
  #unsettled = 0;
  #isRefusing = false;
  #isFreed = false;
  #closed: Promise<void> | undefined;
  #onDrained: (() => void) | undefined;

  constructor(host: HostState, settings: PeerSettings) {
    const { digest, grants, limits, isolation, profile = 'ordinary' } = settings;
    this.identity = Object.freeze({ name: settings.name, digest });
    this.spec = {
      id: ++lastPeerId,
      digest,
      code: splitBundle(settings.bundle).code,
      grants: [...grants.keys()],
      fetchGrant: fetchGrantIn(grants),
      proved: settings.verified?.proved,
      limits: sizeLimitsOf(limits, isolation),
      topLevel: { seed: drawSeed(), now: 0, deliveries: [], cpuMs: 0 },
    };
    this.grants = grants;
    this.isolation = isolation;
    this.mapStack = settings.mapStack;
    this.redactor = createRedactor(this.identity, host.redactor, grants);
    this.dispatcher = settings.dispatcher;
    this.hooks = host.hooks;
    this.journal = host.journal;
    this.record = settings.record;
    this.bundle = settings.bundle;
    this.backlog = host.backlog;
    this.#host = host;
    this.#settings = settings;
    this.#limits = limits;
    this.#profiles = typeof profile === 'string' ? profile : new Map(Object.entries(profile));
    this.sourceRef = `peer:${digest}`;
    this.admission = { policy_ref: `policy:${digestOf(this.#describePolicy())}`, decision: 'admitted' };
    host.livePeers.add(this);
  }

  get operations(): string[] {
    return [...this.#operations.keys()];
  }

  get isBackedUp(): boolean {
    return this.decodingPacer.total.bytes > MAX_UNDECODED_BYTES;
  }

  /** Another load of the same code, whose top level has not run. */
  loadAgain(): LoadedPeer {
    return new LoadedPeer(this.#host, this.#settings);
  }

  /** Makes the peer callable, given what its top level has listed. */
  open(listed: unknown[]): void {
    const { verified } = this.#settings;
    this.#operations = verified ? verifiedOperations(verified, listed) : readOperations(listed);
    checkProvided(this.#operations, this.grants);
    for (const name of typeof this.#profiles === 'string' ? [] : this.#profiles.keys()) {
      if (this.#operations.has(name)) continue;
      const advice = suggest(name, this.operations);
      throw new PeerwardError(
        'ERR_OPTIONS',
        `profile names ${quote(name)}, which is no operation; ${advice}`,
      );
    }
    this.dispatcher.addPeer(this.spec);
  }

  mayUse(operation: string, grant: string): boolean {
    return covers(this.#operations.get(operation), grant);
  }

  profileOf(operation: string): ProfileName {
    return typeof this.#profiles === 'string'
      ? this.#profiles
      : (this.#profiles.get(operation) ?? 'ordinary');
  }

  timeLimits(callTimeoutMs?: number, deadline?: number): TimeLimits {
    const timeoutMs = callTimeoutMs ?? this.#limits.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    return { timeoutMs, cpuMs: this.#limits.cpuMs ?? timeoutMs, deadline };
  }

  checkCallable(operation: string, isNested: boolean): void {
    const { name } = this.identity;
    if (isNested ? this.#isFreed : this.#isRefusing)
      throw new PeerwardError('ERR_CLOSED', `the peer ${quote(name)} is closed; load it again`);
    if (this.#operations.has(operation)) return;
    const advice = suggest(operation, this.operations);
    throw new PeerwardError(
      'ERR_NO_OPERATION',
      `${quote(name)} has no operation ${quote(operation)}; ${advice}`,
    );
  }

  /** Counts a call, which must later be `concluded`, or `withdrawn` if it leaves no receipt. */
  called(): void {
    this.#unsettled++;
    this.#host.counts.unsettled++;
  }

  concluded(receipt: Receipt): void {
    this.#host.counts.unsettled--;
    this.#host.counts[receipt.status]++;
    try {
      const outcome: unknown = this.hooks.onReceipt?.(receipt);
      if (outcome instanceof Promise) outcome.catch(warnOfThrow);
    } catch (thrown) {
      warnOfThrow(thrown);
    }
    this.#noteSettled();
  }

  withdrawn(): void {
    this.#host.counts.unsettled--;
    this.#noteSettled();
  }

  /** From now on it takes only nested calls, which calls in progress depend on. */
  refuseNewCalls(): void {
    this.framePacer.releaseAll();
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
      this.#host.livePeers.delete(this);
      this.dispatcher.removePeer(this.spec.id);
    });
    return this.#closed;
  }

  /** Fails every run that has not ended, and refuses even nested calls from now on. */
  abort(): void {
    this.#isRefusing = this.#isFreed = true;
    for (const run of this.runs) run.fail(closeDeadlineError());
  }

  #noteSettled(): void {
    if (--this.#unsettled === 0) this.#onDrained?.();
    if (this.#host.counts.unsettled === 0) this.#host.onIdle?.();
  }

  #describePolicy(): string {
    const { timeoutMs, cpuMs } = this.timeLimits();
    const grants = this.spec.grants.toSorted();
    const reach = traitsIn(this.grants).map((traits) => traits.reach);
    return JSON.stringify({
      grants,
      ...(reach.length > 0 && { reach }),
      ...(this.#settings.verified && { verified: true }),
      isolation: this.isolation,
      limits: { timeoutMs, cpuMs, ...this.spec.limits },
    });
  }
}
