/**
 * The standard globals that a compartment leaves out or disables. As in a thread, the clock and randomness
 * are those of the run, so a top level that is run again gives the same module.
 * @module
 */
import type { RunMonitor } from '../../runtime/run-monitor.js';

const NativeDate = Date;

/** These are given to the peer unchanged, if this version of Node has them. */
const PASSED_THROUGH = ['WeakRef', 'SuppressedError'];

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

/** Marsaglia's xorshift128, seeded from the run's stream whenever another run draws from it. */
function createRandom(activeRun: () => RunMonitor): () => number {
  const state = new Int32Array(4);
  let owner: RunMonitor | undefined;

  function nextWord(): number {
    const oldest = (state[0] as number) ^ ((state[0] as number) << 11);
    const newest = state[3] as number;
    state[0] = state[1] as number;
    state[1] = state[2] as number;
    state[2] = newest;
    return (state[3] = newest ^ (newest >>> 19) ^ oldest ^ (oldest >>> 8));
  }

  return function random() {
    const run = activeRun();
    if (run !== owner) new Uint8Array(state.buffer).set((owner = run).random.bytes(state.byteLength));
    return ((nextWord() >>> 5) * 2 ** 26 + (nextWord() >>> 6)) / 2 ** 53;
  };
}

/** Never calls back, as the standard allows: the callback would run outside any turn, and so untimed. */
class FinalizationRegistry {
  register(): void {}

  unregister(): boolean {
    return false;
  }
}

export function standardGlobals(activeRun: () => RunMonitor): Record<string, unknown> {
  const math = Object.getOwnPropertyDescriptors(Math);
  math.random.value = createRandom(activeRun);
  const present = PASSED_THROUGH.filter((name) => name in globalThis);
  return {
    ...Object.fromEntries(present.map((name) => [name, Reflect.get(globalThis, name)])),
    Date: createDate(() => activeRun().dateNow()),
    Math: Object.defineProperties({}, math),
    FinalizationRegistry,
  };
}
