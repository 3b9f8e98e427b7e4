/**
 * The standard globals that a compartment leaves out or disables. As in a thread, the clock and randomness
 * are those of the run, so a top level that is run again gives the same module.
 * @module
 */
import type { WorkerRun } from '../../worker-run.js';

const NativeDate = Date;

/** Those of them that this version of Node has are passed on as they are. */
const HARMLESS = ['WeakRef', 'SuppressedError'];

function createDate(now: () => number): object {
  function Date(...inputs: unknown[]): unknown {
    if (!new.target) return new NativeDate(now()).toString();
    return Reflect.construct(NativeDate, inputs.length === 0 ? [now()] : inputs, new.target);
  }
  const hidden = { writable: true, configurable: true };
  Object.defineProperty(NativeDate.prototype, 'constructor', { value: Date });
  return Object.defineProperties(Date, {
    length: { value: NativeDate.length },
    prototype: { value: NativeDate.prototype },
    now: { ...hidden, value: now },
    parse: { ...hidden, value: NativeDate.parse },
    UTC: { ...hidden, value: NativeDate.UTC },
  });
}

/** Draws 53 bits at a time from the run's stream, which is read in blocks. */
function createRandom(activeRun: () => WorkerRun): () => number {
  const FIRST_WORDS = 16;
  const MAX_WORDS = 8192;
  let owner: WorkerRun | undefined;
  let words = new Uint32Array(0);
  let next = 0;
  return function random() {
    const run = activeRun();
    if (run !== owner || next === words.length) {
      const count = run === owner ? Math.min(2 * words.length, MAX_WORDS) : FIRST_WORDS;
      words = new Uint32Array(Uint8Array.from(run.random.bytes(4 * count)).buffer);
      owner = run;
      next = 0;
    }
    return (((words[next++] as number) >>> 5) * 2 ** 26 + ((words[next++] as number) >>> 6)) / 2 ** 53;
  };
}

/** Never calls back, as the standard allows: the callback would run outside any turn, and so untimed. */
class FinalizationRegistry {
  register(): void {}

  unregister(): boolean {
    return false;
  }
}

export function standardGlobals(activeRun: () => WorkerRun): Record<string, unknown> {
  const math = Object.getOwnPropertyDescriptors(Math);
  math.random.value = createRandom(activeRun);
  const present = HARMLESS.filter((name) => name in globalThis);
  return {
    ...Object.fromEntries(present.map((name) => [name, Reflect.get(globalThis, name)])),
    Date: createDate(() => activeRun().now()),
    Math: Object.defineProperties({}, math),
    FinalizationRegistry,
  };
}
