/**
 * Follows the jobs of promises, in every context. It numbers the synchronous stretches of a peer's code and, where calls
 * share a module, traces each job to the run that started it. While a run has callbacks, it also traces each job to
 * the invocation that it descends from.
 *
 * `AsyncLocalStorage` would do the tracing too, but it keeps its store on the promise, where the peer can read it.
 * @module
 */
import { promiseHooks } from 'node:v8';

/** Its constructor gives back its argument, so that a subclass adds its private fields to that object. */
class Adopter {
  constructor(target: object) {
    return target;
  }
}

/** Marks a promise with the run that made it, in a field that no other code can see. */
class Mark extends Adopter {
  readonly #run = progress.run;

  static runOf(promise: object): number | undefined {
    return #run in promise ? promise.#run : undefined;
  }
}

class InvocationMark extends Adopter {
  readonly #invocation = progress.invocation;

  static invocationOf(promise: object): number {
    return #invocation in promise ? promise.#invocation : 0;
  }
}

export const progress = {
  /** Changes whenever the process enters a sandbox, and before each job. */
  stretch: 0,
  /** The id of the run that started the code in progress. */
  run: undefined as number | undefined,
  /** The invocation of one of that run's callbacks that the code descends from, or 0. */
  invocation: 0,
};

export const runThatMade = (promise: object): number | undefined => Mark.runOf(promise);

const runsWithInvocations = new Set<number>();
let stopMarking: (() => void) | undefined;

export function enterInvocation(run: number, invocation: number): void {
  progress.invocation = invocation;
  runsWithInvocations.add(run);
  stopMarking ??= promiseHooks.createHook({
    init: (promise) => void (progress.invocation !== 0 && new InvocationMark(promise)),
    before: (promise) => void (progress.invocation = InvocationMark.invocationOf(promise)),
  }) as () => void;
}

/** For a run that has ended. The hooks go with the last such run, so that calls without callbacks do not pay for them. */
export function forgetInvocations(run: number): void {
  if (!runsWithInvocations.delete(run) || runsWithInvocations.size > 0) return;
  stopMarking?.();
  stopMarking = undefined;
  progress.invocation = 0;
}

export function followJobs(sharesState: boolean): void {
  if (!sharesState) return void promiseHooks.onBefore(() => void progress.stretch++);
  promiseHooks.onInit((promise) => void new Mark(promise));
  promiseHooks.onBefore((promise) => {
    progress.stretch++;
    progress.run = Mark.runOf(promise);
  });
}
