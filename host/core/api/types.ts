/**
 * The public types of the host and its peers.
 * @module
 */
import type { IntelligenceModule } from '../../../shared/intelligence.js';
import type { Limits } from '../../../shared/limits.js';
import type { Isolation, LogEntry, ProfileName, Receipt } from '../../../shared/receipt.js';
import type { RecordMode } from '../seams/journal.js';
import type { RedactionPolicy } from '../../support/redaction/redactor.js';
import type { ValueMode } from '../../../shared/values/format.js';
import type { InvocationInit } from '../../../shared/wire/messages.js';
import type {
  GrantContext,
  GrantsFor,
  HostOf,
  InputOf,
  MethodMark,
  Operations,
  OutputOf,
  PeerIdentity,
  ReturnOf,
  Sent,
  SourceOf,
  UntypedModule,
  YieldOf,
} from './module-types.js';

export type { GrantContext, PeerIdentity };

// The type is written as a method, so that a grant may declare the input that it expects.
/** A function of yours that a peer may call. The peer chooses `input`, so validate it. */
export type Grant<Context = unknown> = {
  grant(input: unknown, context: GrantContext<Context>): unknown;
}['grant'];

/** The functions that a peer may call, by name. Nest objects to group them, as in `host.crm.find`. */
export interface Grants<Context = unknown> {
  readonly [name: string]: Grant<Context> | MethodMark | Grants<Context> | undefined;
}

/** Describes a call that is about to start. The host passes it to `admit`. */
export interface Admission<Context = unknown> {
  /** The peer's name and digest. For `host.run`, the digest is that of the script's text. */
  peer: PeerIdentity;
  /** The name of the exported function that is being called. */
  operation: string;
  /** The SHA-256 digest of the input, as it will appear in the receipt. */
  inputDigest: string;
  /** The call's `context` option. */
  context: Context;
  /** The call's `tags` option. */
  tags: Record<string, string>;
  /** The `lease_b64` field of the request, if the call came through `peer.accept`. */
  lease: string | undefined;
}

/** Decides whether a call may start. Only `true` allows it. */
export type Admit<Context = unknown> = (admission: Admission<Context>) => boolean | PromiseLike<boolean>;

/** The options of `createHost`. */
export interface HostOptions<Context = unknown> {
  /** How many worker threads the peers share. They start when needed. Default: one per core, from 2 to 8. */
  workers?: number | undefined;
  /**
   * The memory for cached snapshots of loaded peers, in MiB, divided evenly among `workers`. Each spare thread
   * gets one more share. Default: a quarter of the container's or machine's memory.
   */
  snapshotMb?: number | undefined;
  /** The default limits of every peer on this host. */
  limits?: Limits | undefined;
  /** How many calls may wait to start. Further calls fail with `ERR_BUSY`. Default: 100,000. */
  maxQueue?: number | undefined;
  /**
   * Runs before each call joins the queue, and before a script is built. Unless it returns `true`, the call
   * fails with `ERR_DENIED`.
   */
  admit?: Admit<Context> | undefined;
  /** Receives the receipt of every call. It is not awaited. If it throws, the host emits a process warning. */
  onReceipt?: ((receipt: Receipt) => unknown) | undefined;
  /** Secrets to remove from logs, errors, patch previews and the output of commands. */
  redact?: RedactionPolicy | undefined;
  /**
   * A ledger from `openLedger`, which stores every receipt. It closes when the last host that uses it closes.
   */
  ledger?: object | undefined;
  /** A pool from `natsPool`, which runs calls on other machines instead of on local workers. */
  pool?: object | undefined;
}

/**
 * The code to load: a path or file URL, a registry's content id (`sha256:…`), `'peerward:intelligence'`, `{
 * source }` with JavaScript or TypeScript text, `{ files, entry }` with files in memory, or the result of
 * `buildPeer`.
 */
export type LoadSource =
  | string
  | URL
  | { source: string }
  | { files: Readonly<Record<string, string | Uint8Array>>; entry: string }
  | { bundle: string; digest?: string | undefined; warnings?: readonly string[] | undefined };

/** The defaults of a peer's `Intl` and `Date`. They never come from the machine's settings. */
export interface LocaleOptions {
  /** A language tag, such as `de-CH`. Default `en-US`. */
  locale?: string | undefined;
  /** The name of a time zone, such as `Europe/Zurich`. Default `UTC`. */
  timeZone?: string | undefined;
}

/** The options of `host.load`. */
export interface LoadOptions<Given = object, Values extends ValueMode = 'json'> extends LocaleOptions {
  /** The peer's name in receipts and error messages. Default: the file's name. */
  name?: string | undefined;
  /** The functions that the peer may call. Each operation receives them as its second parameter. */
  grants?: Given | undefined;
  /** Limits for this peer. Each field that you set overrides the host's. */
  limits?: Limits | undefined;
  /** Whether the peer runs on QuickJS in a `thread` (the default), or on V8 in a child `process`. */
  isolation?: Isolation | undefined;
  /**
   * With `fresh` (the default), every call starts from the module as it was loaded. With `shared`, all calls
   * use one instance of the module and see each other's data. `shared` requires `isolation: 'process'`.
   */
  state?: 'fresh' | 'shared' | undefined;
  /**
   * How values are copied to and from the peer. The default is `json`. With `structured`, they are copied as
   * by `structuredClone`, which preserves a `Date`, a `Map` or a cycle.
   */
  values?: Values | undefined;
  /**
   * A set of size limits from the wire protocol, for the whole peer or for each operation. `limits.valueMb`
   * is simpler. Default: `ordinary`.
   */
  profile?: ProfileName | Readonly<Record<string, ProfileName>> | undefined;
  /** The digest that the bundle must have. If it differs, the load fails with `ERR_LOAD`. */
  digest?: string | undefined;
  /** The folder that a peer loaded from a path may import from. Default: the folder of that file. */
  root?: string | URL | undefined;
  /** The npm packages that a peer may import when it is loaded from `{ source }` or `{ files }`. */
  modules?: readonly string[] | undefined;
  /** Modules of your own that the peer may import, as source text by name: `{ 'acme:sdk': '…' }`. */
  provide?: Readonly<Record<string, string>> | undefined;
  /**
   * The registry, or its folder, in which to look up a content id. Default: `PEERWARD_REGISTRY` if it is set,
   * otherwise `.peerward/registry`.
   */
  registry?: object | string | URL | undefined;
  /** Which of this peer's calls the ledger records for replay. Default: the ledger's own setting. */
  record?: RecordMode | undefined;
  /** Strings to remove from this peer's logs and errors. */
  secrets?: readonly string[] | undefined;
  /** How many calls of this peer may run at once. The others wait in the queue. Default: no limit. */
  concurrency?: number | undefined;
}

/** The options of `peer.call` and `peer.stream`. */
export interface CallOptions<Context = unknown> {
  /** Aborts the call, which then fails with `ERR_ABORTED`. */
  signal?: AbortSignal | undefined;
  /** The timeout for this call. It overrides the peer's `limits.timeoutMs`. */
  timeoutMs?: number | undefined;
  /** Limits for this call. Each field that you set overrides the peer's. */
  limits?: Limits | undefined;
  /**
   * Receives each log entry, redacted, as the peer writes it. It is not awaited. If it throws, the host emits
   * a process warning.
   */
  onLog?: ((entry: LogEntry) => unknown) | undefined;
  /** Any value, such as the current user. Grants and `admit` receive it, and the peer does not. */
  context?: Context | undefined;
  /** Labels to copy into the receipt: at most 16 strings of up to 256 bytes each. */
  tags?: Readonly<Record<string, string>> | undefined;
}

/** The options of `host.run`. */
export interface RunOptions<Context = unknown>
  extends Omit<CallOptions<Context>, 'timeoutMs'>, LocaleOptions {
  /** The value that the script sees as `input`. */
  input?: unknown;
  /** The script's name in receipts and error messages. Default: `script`. */
  name?: string | undefined;
  /** The functions that the script may call. It sees them as `host`. */
  grants?: Grants<Context> | undefined;
  /** Strings to remove from the script's logs and errors. */
  secrets?: LoadOptions['secrets'];
  /** Whether the script runs on QuickJS in a `thread` (the default), or on V8 in a child `process`. */
  isolation?: Isolation | undefined;
  /** How values are copied: as `json` (the default), or as by `structuredClone` with `structured`. */
  values?: ValueMode | undefined;
  /** A set of size limits from the wire protocol. `limits.valueMb` is simpler. Default: `ordinary`. */
  profile?: ProfileName | undefined;
  /** The npm packages that the script may import. */
  modules?: readonly string[] | undefined;
  /** Modules of your own that the script may import, as source text by name. */
  provide?: LoadOptions['provide'];
  /** Whether the ledger records this run for replay. Default: the ledger's own setting. */
  record?: RecordMode | undefined;
}

/** The options of `host.close` and `peer.close`. */
export interface CloseOptions {
  /**
   * How long to wait for queued and running calls. After that they fail with `ERR_ABORTED`. Default: no
   * limit.
   */
  timeoutMs?: number | undefined;
}

/** What a successful call resolves to. */
export interface CallResult<Value = unknown> {
  /** A copy of what the operation returned. */
  value: Value;
  /** What the peer wrote to `console`, with secrets removed. */
  logs: LogEntry[];
  /** The host's record of the call. */
  receipt: Receipt;
}

/**
 * The values that an operation yields. You can iterate over it once. Leaving the loop early aborts the call.
 *
 * ```js
 * const rows = peer.stream('export', { year: 2026 });
 * for await (const row of rows) response.write(row);
 * const { receipt } = await rows.result;
 * ```
 */
export interface CallStream<Chunk = unknown, Value = unknown>
  extends AsyncIterableIterator<Chunk>, AsyncDisposable {
  /** Settles when the call ends. Its `value` is what the generator returned. */
  readonly result: Promise<CallResult<Value>>;
}

/** The options of `peer.accept`. */
export interface AcceptOptions<Context = unknown> {
  /** A 32-byte encryption key. Do not use it for any other session. */
  key: Uint8Array;
  /** The session's id. The caller must pass the same one to `openSession`. */
  sessionId: string;
  /** The invocation that the session is limited to. Its `capability_id` names the operation. */
  admitted: InvocationInit;
  /** Any value. Grants and `admit` receive it for each call of the session. */
  context?: Context | undefined;
  /** Labels to copy into the receipt of each call: at most 16 strings of up to 256 bytes each. */
  tags?: Readonly<Record<string, string>> | undefined;
}

/** Answers the encrypted requests of one wire protocol session. `peer.accept` returns it. */
export interface Session {
  /**
   * Runs the call in a request frame and resolves to the reply frame, even if the call failed. If the frame
   * itself is invalid, it rejects with `ERR_PROTOCOL` and the session stays usable.
   */
  exchange(frame: Uint8Array): Promise<Uint8Array>;
}

/**
 * The message that each call publishes on the `peerward.call` tracing channel. Node adds `result` or `error`.
 */
export interface CallTrace {
  /** The peer's name and digest. */
  peer: PeerIdentity;
  /** The name of the exported function that was called. */
  operation: string;
  /** The call's `tags` option. */
  tags: Record<string, string>;
}

/** Says which protections a peer's child process has on this machine. Its heap is always limited. */
export interface Guards {
  /** Node's permission model denies the child access to files, child processes, threads and addons. */
  permissions: boolean;
  /** The operating system limits the child's memory, including its `ArrayBuffer`s. */
  memoryLimit: boolean;
  /** The child is killed when your application exits, for any reason. */
  diesWithHost: boolean;
  /** The child has its own network namespace, with no active interface. */
  noNetwork: boolean;
}

/** What `host.stats()` returns. */
export interface HostStats {
  /** How many peers are loaded. */
  peers: number;
  /** How many worker threads and child processes are alive. */
  workers: number;
  /** How many calls and loads are waiting to start. */
  queued: number;
  /** How many calls have started and not yet ended. This includes calls that are waiting for a grant. */
  running: number;
  /** How many calls have succeeded since the host was created. */
  succeeded: number;
  /** How many calls have failed since the host was created. */
  failed: number;
  /** The memory that threads hold for calls that are waiting for a grant or a timer. */
  parkedBytes: number;
  /** The memory that peers' snapshots use, on all threads together. */
  snapshotBytes: number;
  /** How many times a thread had no snapshot of a peer, and so ran the peer's top level again. */
  rebuilds: number;
  /** How many snapshots were evicted to make room. If this keeps rising, raise `snapshotMb`. */
  evictions: number;
  /**
   * The protections that process isolation has on this machine. The first read blocks while a test process
   * starts, unless a peer has already run in a process.
   */
  readonly guards: Guards;
}

type CallArguments<Input, Context> = undefined extends Input
  ? [input?: Input, options?: CallOptions<Context>]
  : [input: Input, options?: CallOptions<Context>];

/** A loaded module of untrusted code. `host.load` returns it. */
export interface Peer<Module = UntypedModule, Context = unknown, Values extends ValueMode = 'json'>
  extends PeerIdentity, AsyncDisposable {
  /** The names of the functions that the module exports. */
  readonly operations: readonly string[];
  /** The CPU time that the module's top level used, in milliseconds. */
  readonly loadCpuMs: number;
  /**
   * Calls one of the module's exported functions in the sandbox. If the call fails, the promise rejects with
   * a `PeerwardError` that has the call's `logs` and `receipt`.
   *
   * ```js
   * const { value, logs, receipt } = await peer.call('quote', { cents: 1250 }, { timeoutMs: 200 });
   * ```
   */
  call<Name extends keyof Operations<Module> & string>(
    operation: Name,
    ...rest: CallArguments<Sent<InputOf<Operations<Module>[Name]>, Values>, Context>
  ): Promise<CallResult<OutputOf<Operations<Module>[Name], Values>>>;
  /**
   * Calls an exported generator function and returns an async iterable of what it yields. The peer pauses
   * whenever it gets too far ahead of your loop.
   *
   * ```js
   * for await (const row of peer.stream('export', { year: 2026 })) console.log(row);
   * ```
   */
  stream<Name extends keyof Operations<Module> & string>(
    operation: Name,
    ...rest: CallArguments<Sent<InputOf<Operations<Module>[Name]>, Values>, Context>
  ): CallStream<YieldOf<Operations<Module>[Name], Values>, ReturnOf<Operations<Module>[Name], Values>>;
  /**
   * Opens a session that answers encrypted requests of the wire protocol. Most applications need only `call`.
   */
  accept(options: AcceptOptions<Context>): Session;
  /** Refuses new calls, waits for queued and running ones, and then frees the peer. */
  close(options?: CloseOptions): Promise<void>;
}

/** A peer that uses the global `fetch` does not declare the grant behind it. */
type ModuleGrants<Module, Context, Values extends ValueMode = 'json'> = GrantsFor<
  HostOf<Module>,
  Context,
  Values
> &
  ('fetch' extends keyof HostOf<Module> ? unknown : { fetch?: Grant<Context> | undefined });

/** `grants` must be given when the module's operations need any. */
type LoadArguments<Module, Context> =
  unknown extends HostOf<Module>
    ? [options?: LoadOptions<Grants<Context>, string extends keyof Module ? ValueMode : 'json'>]
    : object extends HostOf<Module>
      ? [options?: LoadOptions<ModuleGrants<Module, Context>>]
      : [options: Omit<LoadOptions, 'grants'> & { grants: ModuleGrants<Module, Context> }];

type StructuredGrants<Module, Context> =
  unknown extends HostOf<Module>
    ? { grants?: Grants<Context> | undefined }
    : object extends HostOf<Module>
      ? { grants?: ModuleGrants<Module, Context, 'structured'> | undefined }
      : { grants: ModuleGrants<Module, Context, 'structured'> };

type StructuredOptions<Module, Context> = Omit<LoadOptions, 'grants' | 'values'> & {
  values: 'structured';
} & StructuredGrants<Module, Context>;

/** Loads peers, runs scripts and owns the workers. `createHost` returns it. */
export interface Host<Context = unknown> extends AsyncDisposable {
  /** Loads the built-in peer that selects context for a model. */
  load(
    from: 'peerward:intelligence',
    options?: LoadOptions<Grants<Context>>,
  ): Promise<Peer<IntelligenceModule, Context>>;
  /**
   * Loads a peer whose values are copied as by `structuredClone`, so that a `Date` or a `Map` keeps its type.
   */
  load<Module = UntypedModule>(
    from: NoInfer<SourceOf<Module, LoadSource>>,
    options: NoInfer<StructuredOptions<Module, Context>>,
  ): Promise<Peer<Module, Context, 'structured'>>;
  /**
   * Bundles a module, runs its top level in a sandbox, and resolves to a peer that you can call many times.
   * Pass the module's type to have operation names, inputs and grants type-checked.
   *
   * ```ts
   * const pricing = await host.load<typeof import('./pricing.js')>('./pricing.ts', {
   *   grants: { rate: (currency) => rates.get(currency) },
   * });
   * ```
   */
  load<Module = UntypedModule>(
    from: NoInfer<SourceOf<Module, LoadSource>>,
    ...rest: NoInfer<LoadArguments<Module, Context>>
  ): Promise<Peer<Module, Context>>;
  /**
   * Runs a script once in a sandbox. The script is the body of an async function, and sees `input` and
   * `host`.
   *
   * ```js
   * const { value } = await host.run('return input * (await host.rate())', {
   *   input: 100,
   *   grants: { rate: () => 1.08 },
   * });
   * ```
   */
  run<Value = unknown>(script: string, options?: RunOptions<Context>): Promise<CallResult<Value>>;
  /** Returns the host's current counts of peers, workers, calls and memory. */
  stats(): HostStats;
  /** Refuses new calls, waits for queued and running ones, and then stops the workers. */
  close(options?: CloseOptions): Promise<void>;
}
