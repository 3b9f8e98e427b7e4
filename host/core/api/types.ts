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

/** Written as a method, so that a grant may declare the input that it expects. */
export type Grant<Context = unknown> = {
  grant(input: unknown, context: GrantContext<Context>): unknown;
}['grant'];

/** Functions that a peer may call, alone or in named groups. */
export interface Grants<Context = unknown> {
  readonly [name: string]: Grant<Context> | MethodMark | Grants<Context> | undefined;
}

/** What `admit` is asked about. */
export interface Admission<Context = unknown> {
  peer: PeerIdentity;
  operation: string;
  inputDigest: string;
  context: Context;
  tags: Record<string, string>;
  /** A frame's `lease_b64`, as it came. */
  lease: string | undefined;
}

export type Admit<Context = unknown> = (admission: Admission<Context>) => boolean | PromiseLike<boolean>;

export interface HostOptions<Context = unknown> {
  /** Sandbox threads, started as they are needed. Default: one for each core, from 2 to 8. */
  workers?: number | undefined;
  /** Memory for peers' snapshots, shared evenly by the threads. Default: a quarter of the container's or machine's. */
  snapshotMb?: number | undefined;
  limits?: Limits | undefined;
  /** Calls that may wait to start, before more get `ERR_BUSY`. Default 100,000. */
  maxQueue?: number | undefined;
  /** Asked before each call, and before a script is built. Anything but `true` refuses it with `ERR_DENIED`. */
  admit?: Admit<Context> | undefined;
  /** Given the receipt of each call. It is not awaited, and a throw becomes a process warning. */
  onReceipt?: ((receipt: Receipt) => unknown) | undefined;
  /** More to remove from logs, errors, previews and commands' output. */
  redact?: RedactionPolicy | undefined;
  /** From `openLedger`. It keeps each call's receipt, and closes with the last host that uses it. */
  ledger?: object | undefined;
  /** Where peers run instead of this process's own workers. From `natsPool`. */
  pool?: object | undefined;
}

/** A path or file URL, a content id, `'peerward:intelligence'`, JavaScript or TypeScript text, files in memory, or a built bundle. */
export type LoadSource =
  | string
  | URL
  | { source: string }
  | { files: Readonly<Record<string, string | Uint8Array>>; entry: string }
  | { bundle: string; digest?: string | undefined; warnings?: readonly string[] | undefined };

/** The defaults of a peer's `Intl` and `Date`. They are never taken from the machine. */
export interface LocaleOptions {
  /** A language tag, such as `de-CH`. Default `en-US`. */
  locale?: string | undefined;
  /** The name of a time zone, such as `Europe/Zurich`. Default `UTC`. */
  timeZone?: string | undefined;
}

export interface LoadOptions<Given = object, Values extends ValueMode = 'json'> extends LocaleOptions {
  /** For receipts and messages. Default: the file's name. */
  name?: string | undefined;
  grants?: Given | undefined;
  limits?: Limits | undefined;
  isolation?: Isolation | undefined;
  /**
   * `fresh`, the default, starts every call from the module as it was loaded. `shared` keeps one warm module for all
   * calls, which then see each other's data. It needs `isolation: 'process'`.
   */
  state?: 'fresh' | 'shared' | undefined;
  /**
   * How inputs, results, and grants' arguments and answers cross: as `json`, the default, or `structured`, which keeps
   * what `structuredClone` keeps, such as a `Date`, a `Map` or a cycle.
   */
  values?: Values | undefined;
  /** The size ceilings, for the peer or for each operation. Default `ordinary`. */
  profile?: ProfileName | Readonly<Record<string, ProfileName>> | undefined;
  /** Refuses code with any other digest. */
  digest?: string | undefined;
  /** The folder that a peer loaded from a path may import from. Default: its own. */
  root?: string | URL | undefined;
  /** The packages that a peer from text or from files in memory may import. */
  modules?: readonly string[] | undefined;
  /** Modules of your own that the peer may import, by name, as source text: `{ 'acme:sdk': '…' }`. */
  provide?: Readonly<Record<string, string>> | undefined;
  /** Where a content id is resolved: a registry, or its folder. Default: `PEERWARD_REGISTRY`, else `.peerward/registry`. */
  registry?: object | string | URL | undefined;
  /** Which of its calls the ledger records. Default: the ledger's own setting. */
  record?: RecordMode | undefined;
  /** Strings to remove from this peer's logs and errors. */
  secrets?: readonly string[] | undefined;
  /** The most calls of this peer that may have started at once. The others wait. Default: no limit. */
  concurrency?: number | undefined;
}

export interface CallOptions<Context = unknown> {
  signal?: AbortSignal | undefined;
  /** Replaces `limits.timeoutMs` for this call. */
  timeoutMs?: number | undefined;
  /** Overrides the peer's limits for this call, field by field. */
  limits?: Limits | undefined;
  /** Given each log entry as the peer writes it, redacted. It is not awaited, and a throw becomes a process warning. */
  onLog?: ((entry: LogEntry) => unknown) | undefined;
  /** Passed to grants and to `admit`, never to the peer. */
  context?: Context | undefined;
  /** Up to 16 short strings, copied to the receipt. */
  tags?: Readonly<Record<string, string>> | undefined;
}

export interface RunOptions<Context = unknown>
  extends Omit<CallOptions<Context>, 'timeoutMs'>, LocaleOptions {
  input?: unknown;
  name?: string | undefined;
  grants?: Grants<Context> | undefined;
  secrets?: LoadOptions['secrets'];
  isolation?: Isolation | undefined;
  /** `json`, the default, or `structured`, as for `load`. */
  values?: ValueMode | undefined;
  /** The size ceilings. Default `ordinary`. */
  profile?: ProfileName | undefined;
  /** The packages that the script may reach by `await import()`. */
  modules?: readonly string[] | undefined;
  /** Modules of your own that the script may import, by name, as source text. */
  provide?: LoadOptions['provide'];
  record?: RecordMode | undefined;
}

export interface CloseOptions {
  /** How long calls may take to finish. Those still queued or running then fail with `ERR_ABORTED`. Default: no limit. */
  timeoutMs?: number | undefined;
}

export interface CallResult<Value = unknown> {
  value: Value;
  logs: LogEntry[];
  receipt: Receipt;
}

/**
 * What an operation yields. It can be read once, and leaving the loop early ends the call.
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

export interface AcceptOptions<Context = unknown> {
  /** 32 bytes that serve this session alone. */
  key: Uint8Array;
  sessionId: string;
  /** The invocation that fixes the session's scope. Its `capability_id` names the operation. */
  admitted: InvocationInit;
  context?: Context | undefined;
  /** Up to 16 short strings, copied to the receipt of each call. */
  tags?: Readonly<Record<string, string>> | undefined;
}

export interface Session {
  /** Resolves to the reply, for a failed call too. A refused frame has none, and rejects with `ERR_PROTOCOL`. */
  exchange(frame: Uint8Array): Promise<Uint8Array>;
}

/** The message on the `peerward.call` tracing channel. Node adds `result` or `error`. */
export interface CallTrace {
  peer: PeerIdentity;
  operation: string;
  tags: Record<string, string>;
}

/** The guards that a peer's process has on this machine, besides its heap limit. */
export interface Guards {
  /** Node's permission model refuses it files, child processes, threads and addons. */
  permissions: boolean;
  /** The operating system limits its memory, `ArrayBuffer`s included. */
  memoryLimit: boolean;
  /** It is killed when the host dies, however that happens. */
  diesWithHost: boolean;
  /** It has a network namespace of its own, with no interface up. */
  noNetwork: boolean;
}

export interface HostStats {
  peers: number;
  workers: number;
  /** Calls and loads that are waiting to start. */
  queued: number;
  /** Calls that have started and not settled, those that await a grant among them. */
  running: number;
  succeeded: number;
  failed: number;
  /** Memory that threads hold for calls that await a grant or a timer. */
  parkedBytes: number;
  /** Memory that peers' snapshots take, over all threads. */
  snapshotBytes: number;
  /** How often a thread had no snapshot of a peer, and ran its top level again. */
  rebuilds: number;
  /** How many snapshots were dropped for lack of room. If it keeps rising, raise `snapshotMb`. */
  evictions: number;
  /** Found by trial when first read, which blocks while a child starts, unless a process has run already. */
  readonly guards: Guards;
}

type CallArguments<Input, Context> = undefined extends Input
  ? [input?: Input, options?: CallOptions<Context>]
  : [input: Input, options?: CallOptions<Context>];

export interface Peer<Module = UntypedModule, Context = unknown, Values extends ValueMode = 'json'>
  extends PeerIdentity, AsyncDisposable {
  readonly operations: readonly string[];
  /** The processor time that the module's top level used. */
  readonly loadCpuMs: number;
  /** Runs one operation. A failure is a `PeerwardError` with the call's `logs` and `receipt`. */
  call<Name extends keyof Operations<Module> & string>(
    operation: Name,
    ...rest: CallArguments<Sent<InputOf<Operations<Module>[Name]>, Values>, Context>
  ): Promise<CallResult<OutputOf<Operations<Module>[Name], Values>>>;
  /** Runs an operation that is an async generator. The peer is paused while you are behind with reading. */
  stream<Name extends keyof Operations<Module> & string>(
    operation: Name,
    ...rest: CallArguments<Sent<InputOf<Operations<Module>[Name]>, Values>, Context>
  ): CallStream<YieldOf<Operations<Module>[Name], Values>, ReturnOf<Operations<Module>[Name], Values>>;
  /** Opens a session that takes sealed request frames. */
  accept(options: AcceptOptions<Context>): Session;
  /** Lets queued and running calls finish, refuses new ones, and then frees the peer. */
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

export interface Host<Context = unknown> extends AsyncDisposable {
  /** Loads the built-in peer, whose operations are typed. */
  load(
    from: 'peerward:intelligence',
    options?: LoadOptions<Grants<Context>>,
  ): Promise<Peer<IntelligenceModule, Context>>;
  /** Loads a peer whose values cross as `structuredClone` copies them, and are typed so. */
  load<Module = UntypedModule>(
    from: NoInfer<SourceOf<Module, LoadSource>>,
    options: NoInfer<StructuredOptions<Module, Context>>,
  ): Promise<Peer<Module, Context, 'structured'>>;
  /** Bundles a module if need be, and runs its top level. `Module` is `typeof import('./the-peer.js')`. */
  load<Module = UntypedModule>(
    from: NoInfer<SourceOf<Module, LoadSource>>,
    ...rest: NoInfer<LoadArguments<Module, Context>>
  ): Promise<Peer<Module, Context>>;
  /** Runs the body of an async function that sees `input` and `host`. */
  run<Value = unknown>(script: string, options?: RunOptions<Context>): Promise<CallResult<Value>>;
  stats(): HostStats;
  /** Lets queued and running calls finish, refuses new ones, and then stops the workers. */
  close(options?: CloseOptions): Promise<void>;
}
