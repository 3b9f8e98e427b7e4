/**
 * What a host and its workers say to each other. Every message is plain JSON data.
 *
 * A *run* is a call or a module's top level. It advances in *turns*: a command starts each turn, and one
 * closing event ends it. The host owns the clock, the seed and the order of deliveries, so a run depends
 * on nothing but its commands.
 * @module
 */
import type { ProvedOperation } from './contract-texts.js';
import type { SizeLimits } from './limits.js';
import type { Dropped, ErrorCode, LogEntry, ProfileName } from './receipt.js';

/** A turn this long keeps others waiting. It is timed by the host, and what stands behind it may go elsewhere. */
export const LONG_TURN_MS = 10;

/** What a peer has unless it was loaded with others. */
export const DEFAULT_LOCALE = 'en-US';
export const DEFAULT_TIME_ZONE = 'UTC';

export interface RunStart {
  /** 32 secret bytes in base64, from which all of the run's randomness comes. */
  seed: string;
  /** The clock, in Unix milliseconds. It stands still until the next delivery. */
  now: number;
}

export interface CallStart extends RunStart {
  /** The reading of the run's clock at which `performance.now()` is 0. Default: when the top level began. */
  timeOrigin?: number | undefined;
  /**
   * When the call's time runs out, by the run's clock. A call without one does not wait for unfinished work, and
   * ends at its return. A registry's tests run so, and version 1 recordings were made so.
   */
  deadline?: number | undefined;
}

/** When something arrived for a run. */
export interface ArrivalTime {
  /** The run's clock, which its timers follow: its start plus the time since, by a monotonic clock. */
  now: number;
  /** How far the system clock has moved ahead of the run's. Only `Date` follows it. */
  clockStep?: number | undefined;
  /** The call's deadline, which moves on by any time that the call has waited for a worker. */
  deadline?: number | undefined;
}

/** All that a peer sees of a grant's failure. */
export interface GrantFailure {
  name: string;
  message: string;
  code?: string | number;
  /** Only of a method. */
  status?: string | number;
  /** The invocation of a callback whose error the grant has rethrown. */
  invocation?: number;
}

export type Arrival =
  | { kind: 'answer'; grant: number; value: string }
  | { kind: 'failure'; grant: number; failure: GrantFailure }
  | { kind: 'timer' };

export type Delivery = Arrival & ArrivalTime;

export interface PeerSpec {
  /** One for each load, even at the same digest. */
  id: number;
  digest: string;
  /** The bundle without its source map. */
  code: string;
  /** Grant names; a dot separates a group from its member. */
  grants: string[];
  /** Those of the grants that take any number of arguments. */
  methods?: string[] | undefined;
  /** Globals that exist only with a grant, such as `fetch`, each with the name of the grant that it uses. */
  globals: Record<string, string | undefined>;
  limits: SizeLimits;
  /** The defaults of `Intl` and `Date`, in their canonical spelling. Absent for `en-US` and `UTC`. */
  locale?: string | undefined;
  timeZone?: string | undefined;
  /** For a recording of version 1: a date's text in a thread does not name its zone, and `fetch` reads a body whole. */
  actsAsVersion1?: boolean | undefined;
  /** Its calls are stored as they run: a timer may be of any length, and `fetch` reads a body whole. */
  isDurable?: true | undefined;
  /** Its calls share one instance of the module. Only a process can do that. */
  sharesState?: boolean | undefined;
  /** Present if its values are structured. The grants that it lists speak JSON all the same. */
  structured?: { jsonGrants: string[] } | undefined;
  /** The top level says more of each contract than its grants: what a caller needs, or all its terms and texts. */
  describes?: 'inputs' | 'terms';
  /** These run from their texts, whatever the top level exports. */
  proved?: ProvedOperation[] | undefined;
  /** A bundle of tests, without its map, whose tests are then the operations. Only a thread runs them. */
  tests?: string;
  /** What the top level depended on, from which any worker can run it again with the same result. */
  topLevel: RunStart & { deliveries: Delivery[]; requests?: GrantRequest[] | undefined; cpuMs: number };
}

/** Both are spans, since the clocks of host and worker need not agree. */
export interface TurnBudget {
  /** How long the turn may last, apart from pauses of the process. */
  budgetMs: number;
  /** How much processor time it may use. */
  cpuBudgetMs: number;
}

interface Turn extends TurnBudget {
  run: number;
  peer: number;
}

export interface LoadCommand extends Turn {
  type: 'load';
  spec: PeerSpec;
}

export const STREAMED_PARTS = ['input', 'output', 'both'] as const;

export interface CallCommand extends Turn, CallStart {
  type: 'call';
  operation: string;
  /** The text of a value. */
  input: string;
  /** The input and the result are JSON, although the peer's values are structured. */
  speaksJson?: true | undefined;
  /** Whether the input holds streams, and whether the caller reads what the operation yields. */
  streams?: (typeof STREAMED_PARTS)[number] | undefined;
  /** Names the request. The answer must repeat it. */
  requestDigest: string;
  profile: ProfileName;
  /** How much of the profile's ceiling on a response is taken by the fields around the output. */
  envelopeBytes: number;
  /** Others depend on it, or it is being rebuilt, so it may start when new calls must queue. */
  isUrgent: boolean;
  /** In place of the peer's. */
  limits?: SizeLimits | undefined;
}

export interface ResumeCommand extends Turn {
  type: 'resume';
  deliveries: Delivery[];
}

export type Command = LoadCommand | CallCommand | ResumeCommand;

/** Why a run failed. */
export interface Fault {
  code: ErrorCode;
  message: string;
  /** A `ThrownDetail` as JSON text. It was written inside the sandbox, so a peer may have shaped it. */
  thrown?: string;
}

/** How many causes below the thrown value a `ThrownDetail` holds. */
export const MAX_CAUSES = 8;

export interface ThrownDetail {
  name: string;
  message: string;
  /** Frames that point into the bundle. */
  stack?: string;
  /** The error's own fields, each as the text of a value. */
  data?: [string, string][];
  /** The use of a grant whose failure this is. */
  grant?: number;
  /** A name that the peer had looked for on `host` in vain, which may well be why it threw. */
  missingGrant?: string;
  cause?: ThrownDetail;
}

/** Ends a turn. `cpuMs` is the processor time of that turn alone, and `wallMs` its length less any pause. `memoryBytes` is the most that the peer held in it. */
export type ClosingEvent = { run: number; cpuMs: number; wallMs?: number; memoryBytes?: number } &
  /** With `hasReturned`, it waits only for work that its operation did not await. */
  (
    | { type: 'waiting'; timerAt?: number | undefined; hasReturned?: true | undefined }
    /** `operations` is a JSON list of names or descriptions, written inside the sandbox. */
    | { type: 'loaded'; operations: string }
    /** A call succeeded. The two digests bind the answer to its request and its output. */
    | {
        type: 'answered';
        requestDigest: string;
        outputDigest: string;
        output: string;
        dropped?: Dropped | undefined;
      }
    | { type: 'failed'; fault: Fault }
    /** From the pool: the run's worker is gone, through no fault of the run. `fate` follows "the call's worker". */
    | { type: 'lost'; fate: string }
  );

export interface GrantRequest {
  name: string;
  /** The text of a value. */
  input: string;
}

export interface GrantEvent extends GrantRequest {
  type: 'grant';
  run: number;
  /** Counts the run's uses of grants, from 0. */
  grant: number;
}

export type RunEvent =
  | ClosingEvent
  | GrantEvent
  | { type: 'log'; run: number; entry: LogEntry }
  /**
   * The turn has begun and is not a short one. From here the host times it by its own clock. The pool then repeats
   * the event, with the processor time that the turn has used since.
   */
  | { type: 'running'; run: number; usedMs?: number }
  /** The run needs a turn: another run's code has settled what it waited for. Only where runs share a module. */
  | { type: 'woken'; run: number };

export function deliveryLength(delivery: Arrival): number {
  if (delivery.kind === 'timer') return 0;
  return (delivery.kind === 'answer' ? delivery.value : delivery.failure.message).length;
}

/** How much text a command carries, in characters. */
export function payloadLength(command: Command): number {
  if (command.type === 'call') return command.input.length;
  if (command.type === 'load') return command.spec.code.length;
  return command.deliveries.reduce((sum, each) => sum + deliveryLength(each), 0);
}

/** A turn lasts at least as long as its processor time, whatever a worker says. */
export function wallMsOf({ cpuMs, wallMs = 0 }: ClosingEvent): number {
  return Math.max(cpuMs > 0 ? cpuMs : 0, wallMs > 0 ? wallMs : 0);
}

export function isClosing(event: RunEvent): event is ClosingEvent {
  return 'cpuMs' in event;
}
