/**
 * Sorts a guest's list with V8's own algorithm, which calls the guest's comparator for each step.
 * The engine's interrupt hook runs during those calls, so the sort stops at a limit like any other code.
 * @module
 */
import { SortMethod } from '../../guest/quickjs/language-natives.js';
import type { EngineExports, Value } from './exports.js';
import { GuestThrow, type Held } from './guest-values.js';
import type { Heap } from './heap.js';

const WORD_BYTES = 4;

export interface SortRequest {
  list: Value;
  length: number;
  compare: Value;
  method: number;
}

function throwIfPending(engine: EngineExports): void {
  if (engine.JS_HasException(engine.qjs_get_context_ptr())) throw new GuestThrow(engine.qjs_get_exception());
}

/** Gives false if an item is `undefined`. If guest code throws, it gives the exception, for a native to return. */
export function sortList(engine: EngineExports, heap: Heap, request: SortRequest): boolean | Held {
  const { list, length, compare, method } = request;
  const items: Value[] = [];
  const inputs = engine.malloc(2 * WORD_BYTES);
  heap.mark(inputs, 2 * WORD_BYTES);
  const nothing = engine.qjs_get_undefined();

  function order(left: Value, right: Value): number {
    heap.words[inputs / WORD_BYTES] = left;
    heap.words[inputs / WORD_BYTES + 1] = right;
    const result = engine.qjs_call(compare, nothing, 2, inputs);
    const number = engine.qjs_get_float64(result);
    engine.qjs_free_value(result);
    // Both a throw and a result that cannot be a number read as NaN.
    if (Number.isNaN(number)) throwIfPending(engine);
    return number;
  }

  function sort(): boolean {
    for (let index = 0; index < length; index++) {
      const item = engine.qjs_get_prop_uint32(list, index);
      items.push(item);
      if (engine.qjs_is_undefined(item)) return false;
      if (engine.qjs_is_exception(item)) throwIfPending(engine);
    }
    const boxes = method === SortMethod.typed ? Int32Array.from(items) : items;
    const sorted = method === SortMethod.toSorted ? boxes.toSorted(order) : boxes.sort(order);
    for (let index = 0; index < length; index++) {
      if (engine.qjs_set_prop_uint32(list, index, sorted[index] as Value) < 0) throwIfPending(engine);
    }
    return true;
  }

  let outcome: boolean | Held;
  try {
    outcome = sort();
  } catch (error) {
    // Any other error ends the run, and the heap is then restored.
    if (!(error instanceof GuestThrow)) throw error;
    outcome = { value: engine.qjs_throw(error.value) };
    engine.qjs_free_value(error.value);
  }
  for (const item of items) engine.qjs_free_value(item);
  engine.qjs_free_value(nothing);
  engine.free(inputs);
  return outcome;
}
