/**
 * What a peer's process and the harness in one of its V8 contexts hand to each other, when the context is made.
 * @module
 */
import type { Bridge } from '../bridge.js';
import type { CallBridged } from '../lazy-modules/call-worker.js';
import type { ModuleBody } from '../lazy-modules/scope.js';
import type { Entries } from '../quickjs/handover.js';

/** The process's functions. They take and give primitives, but for `evaluateModule`, whose result is the context's own. */
export interface V8Natives {
  // These are the methods of a `Bridge`, for the run with this id.
  now(run: number): number;
  startWork(run: number): number;
  /** Gives a message instead if it refuses. */
  grant(run: number, name: string, input: string): number | string;
  currentInvocation(run: number): number;
  enterInvocation(run: number, invocation: number): void;
  log(run: number, ...inputs: Parameters<Bridge['log']>): boolean;
  succeed(run: number, output: string): void;
  fail(run: number, ...inputs: Parameters<Bridge['fail']>): void;

  /** The id of the run that started the code in progress, unless it has ended. */
  currentRun(): number | undefined;
  /** Whether the peer's innermost call in progress passes a promise's `reject` function. */
  passesReject(): boolean;
  dateNow(): number;
  /** As `Date.prototype.toString` in English, for a valid time. */
  formatDate(time: number): string;
  /** Eight bytes in hex, from which the selected run's `Math.random` starts. */
  mathState(): string;

  callBridged: CallBridged;
  moduleIndex(): string;
  evaluateModule(moduleName: string): ModuleBody;
  /** Bytes cross as a string with one character for each. */
  toBase64(binary: string): string;
  /** Gives nothing unless `text` is base64. */
  fromBase64(text: string): string | undefined;

  /** Whether the process has to be told of memory outside V8's heap, because the operating system sets no limit. */
  countsMemory(): boolean;
  countBytes(bytes: number): void;
  /** Comes before a built-in that would write to all of this memory before it returns. */
  checkRoomFor(bytes: number): void;
  /** Ends the process if this error message says that a buffer was refused. */
  checkRefusal(message: string): void;
  sharesState(): boolean;
}

/** The harness's functions. Those that both engines have act on the selected run. */
export interface V8Entries extends Omit<Entries, 'preload' | 'prepareCalls'> {
  /** `grantNames` is a JSON list. */
  openRun(run: number, grantNames: string): void;
  selectRun(run: number): void;
  closeRun(run: number): void;
  /** Gives the error with which `import()` rejects. */
  refuseImport(specifier: string): unknown;
}

/** Evaluating the harness gives this function, which puts the entries in its argument. */
export type StartHarness = (handover: V8Handover) => void;

export interface V8Handover {
  natives: V8Natives;
  entries?: V8Entries;
}
