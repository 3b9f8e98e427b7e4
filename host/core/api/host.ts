/**
 * The host: it loads peers, runs scripts, and owns the pools. What builds bundles and what runs them are
 * handed in, so this folder knows neither.
 * @module
 */
import { SCRIPT_OPERATION, splitBundle } from '../../../shared/bundle-format.js';
import { PeerwardError } from '../../../shared/errors.js';
import type { Limits } from '../../../shared/limits.js';
import { checkOptions } from '../../../shared/options.js';
import type { Isolation } from '../../../shared/receipt.js';
import type { PeerSpec } from '../../../shared/worker-messages.js';
import { REDACTION_RULES, Redactor } from '../../support/redaction/redactor.js';
import { abortError, unlessAborted } from '../call/abort-watch.js';
import { Backlog } from '../scheduling/backlog.js';
import { startCall } from '../call/start-call.js';
import { closeDeadlineError, closeWithin } from './close-deadline.js';
import { Dispatcher } from '../scheduling/dispatcher.js';
import { globalsIn, grantTableOf, traitsIn } from '../loading/grant-table.js';
import type { HostAccess } from '../seams/host-access.js';
import { journalOf } from '../seams/journal.js';
import { LoadedPeer, type HostState, type PeerSettings } from '../loading/loaded-peer.js';
import { roundMs } from '../call/machine/time-budget.js';
import { nestingDepth } from '../call/nesting.js';
import { DEFAULT_MAX_QUEUE, HOST_RULES, LOAD_RULES, mergeLimits, RUN_RULES } from './option-rules.js';
import { canonicalLocaleOptions } from './locale-options.js';
import { PeerHandle } from './peer-handle.js';
import type { Pool } from '../seams/pool.js';
import type { Bundled } from '../seams/resolver.js';
import { admitScript } from './script-admission.js';
import { redactSourceError, type StackMapper } from '../call/thrown.js';
import { runTopLevel } from '../call/top-level.js';
import type {
  CallResult,
  CloseOptions,
  Guards,
  HostOptions,
  HostStats,
  LoadOptions,
  LoadSource,
  RunOptions,
} from './types.js';

export interface HostParts {
  createPool(isolation: Isolation, options: HostOptions): Pool;
  guards(): Guards;
  /** Finds or builds the bundle, with the name that its peer gets by default. */
  resolve(
    from: LoadSource,
    options: LoadOptions,
    globals: PeerSpec['globals'],
  ): Promise<Bundled & { name: string }>;
  /** A script's text as a bundle, without a build. It can run only if the script is plain JavaScript. */
  wrapScript(script: string): Bundled & { needsBuild: boolean };
  buildScript(script: string, options: Pick<RunOptions, 'modules' | 'provide'>): Promise<Bundled>;
  createStackMapper(bundle: string): StackMapper;
}

/** A script's top level only defines it, which is warming up, and must not fail under a tiny limit. */
const SCRIPT_SET_UP = { timeoutMs: 1000, cpuMs: 1000 };

function closedError(): PeerwardError {
  return new PeerwardError('ERR_CLOSED', 'the host is closed; create another');
}

/** Its types come from the `Host` interface. */
export class HostCore {
  readonly #parts: HostParts;
  readonly #options: HostOptions;
  readonly #limits: Limits;
  readonly #state: HostState;
  readonly #dispatchers = new Map<Isolation | Pool, Dispatcher>();
  readonly #peers = new Set<LoadedPeer>();
  /** Loads and scripts in progress, which closing waits for. */
  readonly #tasks = new Set<Promise<unknown>>();
  /** Fires when the deadline for closing has passed. */
  readonly #overdue = new AbortController();
  readonly #dependents = new Set<() => Promise<void>>();
  #closed: Promise<void> | undefined;

  constructor(parts: HostParts, options: HostOptions) {
    checkOptions(options, HOST_RULES, 'createHost');
    const { admit, onReceipt, redact = {}, maxQueue = DEFAULT_MAX_QUEUE } = options;
    checkOptions(redact, REDACTION_RULES, 'createHost: redact');
    this.#parts = parts;
    this.#options = { ...options };
    this.#limits = mergeLimits({}, options.limits, 'createHost');
    this.#state = {
      admit,
      onReceipt,
      journal: journalOf(options.ledger),
      redactor: new Redactor(redact),
      backlog: new Backlog(maxQueue),
      counts: { unsettled: 0, succeeded: 0, failed: 0 },
      livePeers: new Set(),
    };
    this.#state.journal?.attach();
  }

  /** What stands behind a host that a user has handed to a feature, or nothing if it is not a host. */
  static accessTo(host: unknown): HostAccess | undefined {
    if (!(host instanceof HostCore)) return undefined;
    return {
      state: host.#state,
      limits: host.#limits,
      dependents: host.#dependents,
      overdue: host.#overdue.signal,
      checkIsOpen: () => host.#checkIsOpen(),
      settingsFor: (options, subject) => host.#settingsFor(options, subject),
      resolve: (from, options) => host.#resolve(from, options, { fetch: 'fetch' }),
      wrapScript: (script) => host.#parts.wrapScript(script),
      peerOf: (bundled, settings) => host.#peerOf(bundled, settings),
      open: (bundled, settings) => host.#open(bundled, settings),
      restore: (bundled, settings, spec, operations) =>
        host.#prepare(bundled, settings, (peer) => {
          Object.assign(peer.spec, spec);
          peer.openWith(operations);
        }),
      openScript: (script, wrapped, settings, options) =>
        host.#openScript(script, wrapped, settings, options),
    };
  }

  load(from: LoadSource, options: LoadOptions = {}): Promise<PeerHandle> {
    return this.#track(this.#load(from, options));
  }

  run(script: string, options: RunOptions = {}): Promise<CallResult<unknown>> {
    return this.#track(this.#run(script, options));
  }

  stats(): HostStats {
    const pools = [...this.#dispatchers.values()].map(({ pool }) => pool.stats());
    const { backlog, counts } = this.#state;
    const parts = this.#parts;
    return {
      peers: this.#peers.size,
      workers: pools.reduce((sum, pool) => sum + pool.workers, 0),
      queued: backlog.calls,
      running: Math.max(0, counts.unsettled - backlog.calls),
      succeeded: counts.succeeded,
      failed: counts.failed,
      parkedBytes: pools.reduce((sum, pool) => sum + pool.parkedBytes, 0),
      snapshotBytes: pools.reduce((sum, pool) => sum + (pool.snapshotBytes ?? 0), 0),
      rebuilds: pools.reduce((sum, pool) => sum + (pool.rebuilds ?? 0), 0),
      evictions: pools.reduce((sum, pool) => sum + (pool.evictions ?? 0), 0),
      get guards() {
        return parts.guards();
      },
    };
  }

  close(options?: CloseOptions): Promise<void> {
    const close = (): Promise<void> => (this.#closed ??= this.#drain());
    return closeWithin({ close, abort: () => this.#abort() }, options, 'host.close');
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #drain(): Promise<void> {
    const state = this.#state;
    for (const peer of this.#peers) peer.refuseNewCalls();
    if (this.#dependents.size > 0) await Promise.all([...this.#dependents].map((stop) => stop()));
    // No peer is freed before the end, since a grant of any call may still call it.
    while (state.counts.unsettled > 0 || this.#tasks.size > 0) {
      if (state.counts.unsettled > 0) await new Promise<void>((resolve) => (state.onIdle = resolve));
      await Promise.allSettled(this.#tasks);
    }
    await Promise.all([...this.#peers].map((peer) => peer.close()));
    this.#peers.clear();
    await Promise.all([...this.#dispatchers.values()].map(({ pool }) => pool.close()));
    await state.journal?.detach();
  }

  #abort(): void {
    this.#overdue.abort();
    for (const peer of this.#state.livePeers) peer.abort();
  }

  /** For work that cannot be stopped, such as a build. Past the deadline for closing, it is left to end alone. */
  #unlessOverdue<Result>(work: Promise<Result>): Promise<Result> {
    const { signal } = this.#overdue;
    return unlessAborted(work, signal).catch((error: unknown) => {
      throw signal.aborted ? closeDeadlineError() : error;
    });
  }

  #awaitBuild<Result>(build: Promise<Result>, secrets: readonly string[] = []): Promise<Result> {
    return this.#unlessOverdue(build).catch((error: unknown) => {
      throw redactSourceError(error, this.#state.redactor.with({ secrets }));
    });
  }

  async #track<Result>(task: Promise<Result>): Promise<Result> {
    this.#tasks.add(task);
    try {
      return await task;
    } finally {
      this.#tasks.delete(task);
    }
  }

  async #load(from: LoadSource, options: LoadOptions): Promise<PeerHandle> {
    checkOptions(options, LOAD_RULES, 'host.load');
    const settings = this.#settingsFor(options, 'host.load');
    const { name, ...bundled } = await this.#resolve(from, options, globalsIn(settings.grants));
    const peer = await this.#open(bundled, {
      ...settings,
      name: options.name ?? name,
      profile: options.profile,
    });
    if (this.#isRefusing) {
      await peer.close();
      throw closedError();
    }
    this.#peers.add(peer);
    return new PeerHandle(peer, () => void this.#peers.delete(peer));
  }

  async #resolve(
    from: LoadSource,
    options: LoadOptions,
    globals: PeerSpec['globals'],
  ): Promise<Bundled & { name: string }> {
    const resolved = await this.#awaitBuild(this.#parts.resolve(from, options, globals), options.secrets);
    if (options.digest === undefined || options.digest === resolved.digest) return resolved;
    const message = `the code has the digest ${resolved.digest}, not the pinned ${options.digest}; check the code, or update digest`;
    throw new PeerwardError('ERR_LOAD', message, { fault: 'caller' });
  }

  async #run(script: string, options: RunOptions): Promise<CallResult<unknown>> {
    checkOptions(options, RUN_RULES, 'host.run');
    if (typeof script !== 'string')
      throw new PeerwardError('ERR_OPTIONS', 'host.run: the script must be a string');
    const { input, signal, context, tags, onLog, profile, name = 'script' } = options;
    const settings = { ...this.#settingsFor(options, 'host.run'), name, profile };
    if (signal?.aborted) throw abortError(signal);

    const wrapped = this.#parts.wrapScript(script);
    const callOptions = { signal, context, tags, onLog };
    const callInput = this.#state.admit
      ? await admitScript(this.#peerOf(wrapped, settings), { value: input }, callOptions)
      : { value: input };

    const opening = this.#openScript(script, wrapped, settings, options);
    let peer: LoadedPeer | undefined;
    try {
      peer = await unlessAborted(opening, signal);
      return await startCall(peer, SCRIPT_OPERATION, callInput, callOptions);
    } finally {
      if (peer) await peer.close();
      else this.#track(opening.then((late) => late.close())).catch(() => undefined);
    }
  }

  async #openScript(
    script: string,
    wrapped: Bundled & { needsBuild: boolean },
    settings: PeerSettings,
    { modules, provide }: RunOptions,
  ): Promise<LoadedPeer> {
    try {
      if (!wrapped.needsBuild) return await this.#open(wrapped, settings, true);
    } catch (error) {
      // It may be TypeScript. If it is simply wrong, the builder explains that better than the engine.
      if (!((error as Error).cause instanceof SyntaxError)) throw error;
    }
    const built = await this.#awaitBuild(
      this.#parts.buildScript(script, { modules, provide }),
      settings.secrets,
    );
    return this.#open(built, settings, true);
  }

  #peerOf({ bundle, digest, verified }: Bundled, settings: PeerSettings): LoadedPeer {
    if (this.#overdue.signal.aborted) throw closeDeadlineError();
    const mapStack = this.#parts.createStackMapper(bundle);
    const { code } = splitBundle(bundle);
    const keepsBundle =
      settings.isDurable === true || this.#state.journal !== undefined || this.#options.pool !== undefined;
    // A slice of a string keeps the whole string alive, and a clone does not.
    const kept = keepsBundle ? { text: code, bundle } : { text: structuredClone(code), bundle: '' };
    return new LoadedPeer(this.#state, { ...kept, digest, verified, mapStack }, settings);
  }

  #open(bundled: Bundled, settings: PeerSettings, isScript = false): Promise<LoadedPeer> {
    return this.#prepare(bundled, settings, async (peer) =>
      peer.open(await runTopLevel(peer, isScript ? SCRIPT_SET_UP : peer.policy.timeLimits())),
    );
  }

  async #prepare(
    bundled: Bundled,
    settings: PeerSettings,
    open: (peer: LoadedPeer) => Promise<void> | void,
  ): Promise<LoadedPeer> {
    for (const traits of traitsIn(settings.grants)) {
      if (traits.prepare) await this.#unlessOverdue(traits.prepare());
    }
    const peer = this.#peerOf(bundled, settings);
    try {
      await peer.code.mapStack.prepare();
      if (this.#overdue.signal.aborted) throw closeDeadlineError();
      await open(peer);
      return peer;
    } catch (error) {
      await peer.close();
      const { cpuMs } = peer.spec.topLevel;
      if (error instanceof PeerwardError && cpuMs > 0) error.loadCpuMs ??= roundMs(cpuMs);
      throw error;
    }
  }

  /** A grant of a call that is still running may go on using a closing host. */
  get #isRefusing(): boolean {
    return this.#closed !== undefined && nestingDepth() === 0;
  }

  #checkIsOpen(): void {
    if (this.#isRefusing) throw closedError();
  }

  #settingsFor(options: LoadOptions | RunOptions, subject: string): Omit<PeerSettings, 'name' | 'profile'> {
    this.#checkIsOpen();
    const { journal } = this.#state;
    const { isolation = 'thread', values = 'json', record = journal?.record ?? 'none' } = options;
    if (!journal && record !== 'none') {
      throw new PeerwardError(
        'ERR_OPTIONS',
        `${subject}: recordings are kept in a ledger, so give the host one`,
      );
    }
    const sharesState = 'state' in options && options.state === 'shared';
    if (sharesState && isolation !== 'process') {
      throw new PeerwardError(
        'ERR_OPTIONS',
        `${subject}: state "shared" needs isolation "process"; set that too, or leave state out`,
      );
    }
    return {
      ...canonicalLocaleOptions(options),
      isolation,
      sharesState,
      values,
      record,
      grants: grantTableOf(options.grants),
      secrets: [...(options.secrets ?? [])],
      concurrency: 'concurrency' in options ? options.concurrency : undefined,
      limits: mergeLimits(this.#limits, options.limits, subject),
      dispatcher: this.#dispatcherFor(isolation),
    };
  }

  #dispatcherFor(isolation: Isolation): Dispatcher {
    const pool = this.#options.pool as Pool | undefined;
    let dispatcher = this.#dispatchers.get(pool ?? isolation);
    if (!dispatcher) {
      dispatcher = new Dispatcher(pool ?? this.#parts.createPool(isolation, this.#options));
      this.#dispatchers.set(pool ?? isolation, dispatcher);
    }
    return dispatcher;
  }
}
