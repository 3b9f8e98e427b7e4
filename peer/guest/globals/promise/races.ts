/**
 * Tells a run when one of its `Promise.race` or `Promise.any` calls settles.
 *
 * Calling `then` on the race would hide an unhandled rejection, and returning another promise would change the
 * order of the peer's jobs. So the engine's own method does the work, with a constructor that watches the result.
 * @module
 */
import type { GuestContext } from '../../guest-context.js';

type Settle = (value: unknown) => void;
type Combinator = (this: unknown, promises: unknown) => unknown;

const { apply, defineProperty } = Reflect;

/** Makes the same promises as `Original` does, and calls `onSettled` just before one settles. */
function watchingConstructor(Original: PromiseConstructor, onSettled: () => void): object {
  function watch(settle: Settle): Settle {
    return (value) => {
      onSettled();
      settle(value);
    };
  }
  function Watching(executor: (resolve: Settle, reject: Settle) => void): object {
    return new Original((resolve, reject) => executor(watch(resolve), watch(reject)));
  }
  defineProperty(Watching, 'resolve', { value: (value: unknown) => Original.resolve(value) });
  return Watching;
}

export function watchRaces(currentRun: () => GuestContext | undefined): void {
  for (const name of ['race', 'any'] as const) {
    const native = Reflect.get(Promise, name) as Combinator;
    const watched = {
      [name](this: unknown, promises: unknown): unknown {
        const stretch = currentRun()?.work.start();
        if (!stretch || typeof this !== 'function') return apply(native, this, [promises]);
        const onSettled = (): void => {
          // Where calls share a module, asking for the run also gets it a turn in which to end.
          if (currentRun()) stretch.hasSettledRace = true;
        };
        return apply(native, watchingConstructor(this as PromiseConstructor, onSettled), [promises]);
      },
    };
    defineProperty(Promise, name, { value: watched[name] });
  }
}
