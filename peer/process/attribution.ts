/**
 * Follows the jobs of promises, in every context. It numbers the synchronous stretches of a peer's code and, where calls
 * share a module, traces each job to the run that started it.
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

export const progress = {
  /** Changes whenever the process enters a sandbox, and before each job. */
  stretch: 0,
  /** The id of the run that started the code in progress. */
  run: undefined as number | undefined,
};

export const runThatMade = (promise: object): number | undefined => Mark.runOf(promise);

export function followJobs(sharesState: boolean): void {
  if (!sharesState) return void promiseHooks.onBefore(() => void progress.stretch++);
  promiseHooks.onInit((promise) => void new Mark(promise));
  promiseHooks.onBefore((promise) => {
    progress.stretch++;
    progress.run = Mark.runOf(promise);
  });
}
