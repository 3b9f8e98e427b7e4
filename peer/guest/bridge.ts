import type { ErrorCode } from '../../shared/errors.js';
import type { LogEntry } from '../../shared/receipt.js';

/** All that the code in a sandbox can ask of the worker around it, for one run. Only text crosses. */
export interface Bridge {
  /** The clock that timers follow, in milliseconds. */
  now(): number;
  /**
   * Says that the peer is starting a grant use, a timer or a race. The number returned stays the same
   * throughout one synchronous stretch of code, and rises by exactly one with each job.
   * The order of `process.nextTick` depends on that.
   */
  startWork(): number;
  /** Whether this is the first of the two functions that `new Promise` gives to its callback. */
  isResolveFunction(callback: object): boolean;
  /**
   * Asks the host to use a grant, and returns the number under which its answer will be delivered. For an internal
   * request that gets no answer, it returns the length of the input.
   */
  grant(name: string, input: string): number;
  /** The invocation of a callback that the code in progress descends from, or 0. */
  currentInvocation(): number;
  /** It holds until the job or the entry in progress ends, and for the promise jobs that are arranged meanwhile. */
  enterInvocation(invocation: number): void;
  /** Whether another run started the code in progress, as can happen where runs share a module. */
  isOtherRun?(): boolean;
  /** Returns false once the run's log budget is spent. */
  log(level: LogEntry['level'], message: string): boolean;
  /** Gives the run's result: a call's output, or a top level's operations as a JSON list. */
  succeed(output: string): void;
  /**
   * Short cuts, where a worker can read plain data for itself. They do as `grant` and `succeed` do, or give
   * nothing, and then the value must be encoded after all.
   */
  grantIfPlain?(name: string, input: unknown, isStructured: boolean): number | undefined;
  succeedIfPlain?(output: unknown, isStructured: boolean): true | undefined;
  /** Ends the run badly. `thrown` is a `ThrownDetail` as JSON text. */
  fail(code: ErrorCode, thrown: string): void;
}
