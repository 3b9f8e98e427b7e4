/**
 * Installs the guest harness in a new engine, and calls into it.
 * @module
 */
import { readFileSync } from 'node:fs';
import { HANDOVER_GLOBAL, type Entries, type Natives } from '../guest/quickjs/handover.js';
import type { Engine, NativeFunction } from './engine/engine.js';
import type { Value } from './engine/exports.js';
import type { Input, Scalar } from './engine/guest-values.js';
import type { HeapImage } from './engine/heap-image.js';

const ENTRY_NAMES: (keyof Entries)[] = [
  'preload',
  'offerFetch',
  'useStructuredValues',
  'useMethods',
  'allowLongTimers',
  'load',
  'prepareCalls',
  'call',
  'callProved',
  'review',
  'answerGrant',
  'failGrant',
  'fireTimer',
  'nextTimerAt',
  'tryToEnd',
  'fail',
];

export class Harness {
  /** The engine with the harness and nothing else: the parent of every snapshot. */
  readonly base: HeapImage;
  readonly #engine: Engine;
  readonly #entries: Record<keyof Entries, Value>;

  constructor(engine: Engine, natives: Record<keyof Natives, NativeFunction>) {
    const { values } = engine;
    const handover = engine.newObject();
    const nativeTable = engine.newObject();
    for (const [name, native] of Object.entries(natives))
      values.set(nativeTable, name, engine.newFunction(native));
    values.set(handover, 'natives', nativeTable);
    values.set(engine.global, HANDOVER_GLOBAL, handover);
    engine.evaluate(readFileSync(new URL('./guest/harness.bytecode', import.meta.url)));

    engine.asyncContext.bind = values.get(handover, 'bindToInvocation');
    const entryTable = values.get(handover, 'entries');
    const entries = ENTRY_NAMES.map((name) => [name, values.get(entryTable, name)]);
    this.#entries = Object.fromEntries(entries) as Record<keyof Entries, Value>;
    this.#engine = engine;
    this.base = engine.snapshot();
  }

  enter(name: keyof Entries, ...inputs: Input[]): Scalar {
    return this.#engine.values.call(this.#entries[name], inputs);
  }
}
