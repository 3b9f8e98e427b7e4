/**
 * Carries a number from the code that waits for a promise to the job that goes on from there, as V8's promise hooks
 * can. While the number is not 0, the patched engine lets the worker wrap each function that a job will call.
 *
 * It is 0 between jobs and between turns, so it need not be part of an image.
 * @module
 */
import { BIND_HANDLERS_SLOT, BIND_THEN_SLOT } from './binary.js';
import type { Address, EngineExports, Value } from './exports.js';
import { replaceFunctions, ValueType } from './function-table.js';
import type { Heap } from './heap.js';

const WORD_BYTES = 4;
const VALUE_BYTES = 8;

/** The engine passes two handlers for a promise, or three inputs for the job that calls a thenable's `then`. */
const MAX_VALUES = 3;

export class AsyncContext {
  /** The guest's function that wraps another, so that it first enters the number that is current now. */
  bind: Value = 0;
  #current = 0;
  readonly #exports: EngineExports;
  readonly #heap: Heap;
  /** The list that the engine reads in place of its own. */
  readonly #list: Address;
  /** The boxes that keep that list's wrappers alive, until the engine has long since taken its own references. */
  readonly #boxes: Address;
  readonly #input: Address;

  constructor(exports: EngineExports, heap: Heap) {
    this.#exports = exports;
    this.#heap = heap;
    this.#list = exports.malloc(MAX_VALUES * VALUE_BYTES);
    this.#boxes = exports.malloc(MAX_VALUES * WORD_BYTES);
    this.#input = exports.malloc(WORD_BYTES);
    for (let index = 0; index < MAX_VALUES; index++) this.#setWord(this.#boxes + index * WORD_BYTES, 0);
    const signature = { inputs: [ValueType.i32], output: ValueType.i32 };
    replaceFunctions(exports.__indirect_function_table, [
      { slot: BIND_HANDLERS_SLOT, ...signature, compute: (list: Address) => this.#bindList(list, 0, 2) },
      { slot: BIND_THEN_SLOT, ...signature, compute: (list: Address) => this.#bindList(list, 2, 3) },
    ]);
  }

  get current(): number {
    return this.#current;
  }

  enter(number: number): void {
    if (number !== this.#current) this.#exports.async_context.value = this.#current = number;
  }

  /** Gives a copy of the list, in which the functions from `first` on are wrapped. */
  #bindList(list: Address, first: number, length: number): Address {
    for (let index = 0; index < length; index++) {
      // The address of a value serves as its box.
      const given = list + index * VALUE_BYTES;
      const source = index < first ? given : this.#wrap(given, this.#boxes + index * WORD_BYTES);
      this.#heap.bytes.copyWithin(this.#list + index * VALUE_BYTES, source, source + VALUE_BYTES);
    }
    this.#heap.mark(this.#list, length * VALUE_BYTES);
    return this.#list;
  }

  #wrap(given: Value, keptAt: Address): Value {
    const engine = this.#exports;
    if (engine.qjs_is_undefined(given)) return given;
    this.#setWord(this.#input, given);
    const wrapped = engine.qjs_call(this.bind, given, 1, this.#input);
    // The engine cannot fail here, so this ends the run.
    if (engine.qjs_is_exception(wrapped)) throw new RangeError('Maximum call stack size exceeded');
    const earlier = this.#heap.words[keptAt / WORD_BYTES];
    if (earlier) engine.qjs_free_value(earlier);
    this.#setWord(keptAt, wrapped);
    return wrapped;
  }

  #setWord(address: Address, word: number): void {
    this.#heap.words[address / WORD_BYTES] = word;
    this.#heap.mark(address, WORD_BYTES);
  }
}
