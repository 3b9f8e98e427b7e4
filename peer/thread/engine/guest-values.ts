/**
 * Moves text, numbers and bytes in and out of the engine, and calls its functions.
 * @module
 */
import type { Address, EngineExports, Value } from './exports.js';
import type { Heap } from './heap.js';

const MAX_INPUTS = 4;
const WORD_BYTES = 4;

/** Up to this length, reserving three bytes a character is cheaper than measuring the text. */
const SHORT_TEXT = 4096;

export type Scalar = string | number | boolean | undefined;

/** A value that stays in the engine, as opposed to a number that is to be copied in. */
export interface Held {
  value: Value;
}

export type Input = Scalar | Uint8Array | Held;

/** The guest threw, and no guest code caught it. */
export class GuestThrow extends Error implements Held {
  constructor(readonly value: Value) {
    super('the guest threw');
  }
}

export class GuestValues {
  readonly #exports: EngineExports;
  readonly #heap: Heap;
  /** Room for a call's inputs, and for a length that the engine hands back. Part of every image. */
  readonly #inputSlots: Address;
  readonly #lengthSlot: Address;
  readonly #undefined: Value;

  constructor(exports: EngineExports, heap: Heap) {
    this.#exports = exports;
    this.#heap = heap;
    this.#inputSlots = exports.malloc(MAX_INPUTS * WORD_BYTES);
    this.#lengthSlot = exports.malloc(WORD_BYTES);
    this.#undefined = exports.qjs_get_undefined();
  }

  /** Copies text, with a closing zero, or bytes into the engine for as long as `use` runs. */
  withCopy<Result>(content: string | Uint8Array, use: (address: Address, length: number) => Result): Result {
    const isText = typeof content === 'string';
    const room = isText && content.length <= SHORT_TEXT ? content.length * 3 : Buffer.byteLength(content);
    const address = this.#exports.malloc(room + 1);
    if (address === 0) throw new RangeError('the engine has no room for the value');
    const { bytes } = this.#heap;
    let length = room;
    if (isText) length = bytes.write(content, address, room);
    else bytes.set(content, address);
    bytes[address + length] = 0;
    this.#heap.mark(address, length + 1);
    const result = use(address, length);
    this.#exports.free(address);
    return result;
  }

  /** Runs `produce` with the place where it leaves a length, and returns the bytes that it points to. */
  view(produce: (lengthOut: Address) => Address): Buffer {
    const address = produce(this.#lengthSlot);
    if (address === 0) throw new GuestThrow(this.#exports.qjs_get_exception());
    const { bytes } = this.#heap;
    return bytes.subarray(address, address + bytes.readUInt32LE(this.#lengthSlot));
  }

  create(input: Input): Value {
    const engine = this.#exports;
    if (isHeld(input)) return input.value;
    if (typeof input === 'string')
      return this.withCopy(input, (at, length) => engine.qjs_new_string(at, length));
    if (typeof input === 'number') return engine.qjs_new_number(input);
    if (typeof input === 'boolean') return input ? engine.qjs_get_true() : engine.qjs_get_false();
    if (input === undefined) return engine.qjs_get_undefined();
    return this.withCopy(input, (at, length) => engine.qjs_new_uint8_array(at, length));
  }

  /** Anything but text, a number or a boolean reads as `undefined`, so reading runs no guest code. */
  read(value: Value): Scalar {
    const engine = this.#exports;
    if (engine.qjs_is_string(value)) return this.#readText(value);
    if (engine.qjs_is_number(value)) return engine.qjs_get_float64(value);
    return engine.qjs_is_bool(value) ? engine.qjs_get_bool(value) !== 0 : undefined;
  }

  classOf(value: Value): number {
    return this.#exports.qjs_get_class_id(value);
  }

  checked(value: Value): Value {
    if (this.#exports.qjs_is_exception(value)) throw new GuestThrow(this.#exports.qjs_get_exception());
    return value;
  }

  get(owner: Value, name: string): Value {
    return this.checked(this.withCopy(name, (at) => this.#exports.qjs_get_prop_string(owner, at)));
  }

  set(owner: Value, name: string, value: Value): void {
    this.withCopy(name, (at) => this.#exports.qjs_set_prop_string(owner, at, value));
  }

  call(callee: Value, inputs: readonly Input[]): Scalar {
    const engine = this.#exports;
    const values = inputs.map((input) => this.create(input));
    values.forEach((value, index) => (this.#heap.words[this.#inputSlots / WORD_BYTES + index] = value));
    this.#heap.mark(this.#inputSlots, MAX_INPUTS * WORD_BYTES);
    const result = this.checked(engine.qjs_call(callee, this.#undefined, values.length, this.#inputSlots));
    const output = this.read(result);
    engine.qjs_free_value(result);
    for (const value of values) engine.qjs_free_value(value);
    return output;
  }

  /** The inputs of a call that the guest made to the worker. */
  inputsAt(list: Address, count: number): Value[] {
    const inputs: Value[] = [];
    for (let index = 0; index < count; index++)
      inputs.push(this.#heap.words[list / WORD_BYTES + index] as Value);
    return inputs;
  }

  #readText(value: Value): string {
    const address = this.#exports.qjs_get_string_len(value, this.#lengthSlot);
    if (address === 0) throw new GuestThrow(this.#exports.qjs_get_exception());
    const { bytes } = this.#heap;
    const text = bytes.toString('utf8', address, address + bytes.readUInt32LE(this.#lengthSlot));
    this.#exports.qjs_free_cstring(address);
    return text;
  }
}

function isHeld(input: Input): input is Held {
  return typeof input === 'object' && 'value' in input;
}
