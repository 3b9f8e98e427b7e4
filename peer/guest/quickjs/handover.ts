/**
 * What the thread worker and the harness inside QuickJS hand to each other, once, when the engine starts.
 * @module
 */
import type { CallCommand, PeerSpec } from '../../../shared/worker-messages.js';
import type { Bridge } from '../bridge.js';
import type { CallBridged } from '../lazy-modules/call-worker.js';
import type { ModuleBody } from '../lazy-modules/scope.js';

export const HANDOVER_GLOBAL = '__peerward_handover';

/** The worker's functions. */
export interface Natives extends Required<Omit<Bridge, 'isResolveFunction' | 'isOtherRun'>> {
  /** The engine's number for the kind of object that this is. */
  classOf: (value: object) => number;
  callBridged: CallBridged;
  /** A `ModuleIndex` as JSON text. */
  moduleIndex: () => string;
  evaluateModule: (moduleName: string) => ModuleBody;
}

/** The harness's functions. */
export interface Entries {
  preload(moduleName: string): void;
  /** Defines the global `fetch`, which will use the grant of this name. */
  offerFetch(grant: string, streamsBodies: boolean): void;
  /** Comes before `load`. `jsonGrants` is a JSON list. */
  useStructuredValues(jsonGrants: string): void;
  /** Comes before `load`. `names` is a JSON list of the grants that take any number of arguments. */
  useMethods(names: string): void;
  /** Comes before `load`. */
  allowLongTimers(): void;
  load(main: unknown, describes: PeerSpec['describes'], tests: unknown): void;
  /** Drops what the top level left pending, and builds the run that every call will start from. */
  prepareCalls(grantNames: string): void;
  call(
    operation: string,
    input: string,
    isPlain: boolean,
    speaksJson: boolean,
    streams: CallCommand['streams'],
  ): void;
  /** Only for an image in which no peer has run. `proved` is a `ProvedOperation` as JSON text. */
  callProved(proved: string, input: string, isPlain: boolean): void;
  review(operation: string, input: string, isPlain: boolean, output: string | undefined): void;
  answerGrant(grant: number, value: string, isPlain: boolean): void;
  failGrant(grant: number, failure: string): void;
  fireTimer(now: number): boolean;
  nextTimerAt(): number | undefined;
  tryToEnd(deadline: number): number | undefined;
  fail(thrown: unknown): void;
}

export interface Handover {
  natives: Natives;
  entries?: Entries;
  /** Wraps a function that a promise job will call, so that the job goes on in the current invocation. */
  bindToInvocation?: (handler: unknown) => unknown;
}
