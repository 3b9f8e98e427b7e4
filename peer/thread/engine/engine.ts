/**
 * One instance of QuickJS, with every import supplied here: it can reach no file, stream or clock of its
 * own. The package's wrapper is not used, because it keeps state that an image of memory would miss.
 *
 * A hook ends guest code by throwing through it. That leaves memory in mid-change, so the heap must be
 * restored before the engine is used again.
 * @module
 */
import { AsyncContext } from './async-context.js';
import { CHECK_SLOT, linkTextEncoding, PAGE_BYTES, type EngineBinary } from './binary.js';
import type { Address, EngineExports, Value } from './exports.js';
import { replaceFunctions, ValueType, type Replacement } from './function-table.js';
import { GuestThrow, GuestValues, type Held, type Input, type Scalar } from './guest-values.js';
import type { HeapImage } from './heap-image.js';
import { Heap, MAX_STACK_BYTES, type ParkedHeap } from './heap.js';
import { PlainJson } from './plain-json.js';
import { ENOMEM, findErrno, findRandomState } from './probes.js';
import { sortList, type SortRequest } from './sort-list.js';
import { mathReplacements } from './v8-math.js';

const WASI_OK = 0;
const WASI_UNSUPPORTED = 52;
const WALL_CLOCK = 0;
const STRIP_SOURCE = 16;

/** The table slot of the engine's compiler, and the flag that it gets for the text of `eval` or `Function`. */
const COMPILER_SLOT = 44;
const IS_DYNAMIC = 2;

/** Room that a call has before the engine first looks for cycles to free. */
const MIN_GC_HEADROOM = 2 * 1024 * 1024;

const RANDOM_STATE_BYTES = 8;

interface EngineHooks {
  /** Called about every 50,000 instructions of guest code, at a branch or a call. */
  interrupt(): void;
  /** Called about every millisecond from loops in built-ins. It must not use the engine, which may be in mid-change. */
  check(): void;
  /** The heap needs to grow past its limit. */
  outOfMemory(): never;
  /** `Date.now()` when `isWall`, and otherwise `performance.now()`. */
  clock(isWall: boolean): number;
  /** The guest is about to compile this text, for `eval` or `Function`. */
  dynamicCode?(text: string): void;
}

/** It gets its inputs as they are in the engine, and must not keep them. */
export type NativeFunction = (...inputs: Value[]) => Input;

export class Engine {
  readonly heap: Heap;
  readonly values: GuestValues;
  readonly plainJson: PlainJson;
  readonly asyncContext: AsyncContext;
  readonly global: Value;
  readonly #exports: EngineExports;
  readonly #hooks: EngineHooks;
  readonly #natives: NativeFunction[] = [];
  /** Rejected promises that have no handler yet, by their address. */
  readonly #rejections = new Map<Address, { promise: Value; reason: Value }>();
  readonly #errno: Address;
  readonly #randomState: Address;

  /** Starts an engine. It is the same every time, so images fit any instance that was set up alike. */
  static async start(binary: EngineBinary, hooks: EngineHooks): Promise<Engine> {
    const engine = new Engine(binary.engine, hooks);
    await linkTextEncoding(engine.#exports, binary.encoding);
    engine.heap.markAllButStack();
    return engine;
  }

  private constructor(binary: WebAssembly.Module, hooks: EngineHooks) {
    this.#hooks = hooks;
    const exports = new WebAssembly.Instance(binary, this.#imports()).exports as unknown as EngineExports;
    this.#exports = exports;
    this.heap = new Heap(exports);
    const table = exports.__indirect_function_table;
    table.grow(CHECK_SLOT + 1 - table.length);
    replaceFunctions(table, [{ slot: CHECK_SLOT, inputs: [], compute: () => hooks.check() }]);
    this.heap.moveStack();
    exports._initialize();
    if (exports.qjs_init() !== 0) throw new Error('QuickJS did not start');
    exports.qjs_set_max_stack_size(MAX_STACK_BYTES);
    exports.qjs_set_interrupt_handler(1);
    exports.qjs_set_promise_rejection_handler(1);

    const values = (this.values = new GuestValues(exports, this.heap));
    this.asyncContext = new AsyncContext(exports, this.heap);
    this.global = exports.qjs_get_global();
    const record = exports.qjs_new_object();
    values.set(record, 'toJSON', exports.qjs_get_undefined());
    const samples = { runtime: exports.qjs_get_runtime_ptr(), record, list: exports.qjs_new_array() };
    this.plainJson = new PlainJson(this.heap, samples);
    this.#errno = findErrno(exports, this.heap);
    const math = values.get(this.global, 'Math');
    replaceFunctions(table, [...mathReplacements(values, this.heap, math), this.#watchCompiler(table)]);
    const random = values.get(math, 'random');
    this.#randomState = findRandomState(exports, this.heap, () => values.call(random, []));
  }

  /** Whether the allocator has refused a request since the last restore, even one that the guest caught. */
  get hasRefusedMemory(): boolean {
    return this.heap.bytes.readInt32LE(this.#errno) === ENOMEM;
  }

  restore(image: HeapImage, maxBytes: number): void {
    this.heap.restore(image, maxBytes);
    this.asyncContext.enter(0);
    if (this.#rejections.size > 0) this.#rejections.clear();
  }

  unpark(parked: ParkedHeap, maxBytes: number): void {
    this.heap.unpark(parked, maxBytes);
    this.asyncContext.enter(0);
    if (this.#rejections.size > 0) this.#rejections.clear();
  }

  /** An image to start calls from. Were it near the point of collection, every call would pay for one. */
  snapshot(): HeapImage {
    const used = this.heap.usedBytes;
    this.#exports.qjs_set_gc_threshold(used + Math.max(MIN_GC_HEADROOM, Math.floor(used / 2)));
    return this.heap.capture();
  }

  /** `state` is eight bytes in hex. */
  seedMathRandom(state: string): void {
    const { bytes } = this.heap;
    bytes.write(state, this.#randomState, 'hex');
    // A state of zero would stay zero.
    bytes.writeUInt8(bytes.readUInt8(this.#randomState) | 1, this.#randomState);
    this.heap.mark(this.#randomState, RANDOM_STATE_BYTES);
  }

  newObject(): Value {
    return this.#exports.qjs_new_object();
  }

  newFunction(native: NativeFunction): Value {
    // The engine tells such functions apart by name: here, one character that holds the index.
    const name = String.fromCharCode(this.#natives.push(native));
    return this.values.withCopy(name, (at, length) => this.#exports.qjs_new_host_function(at, length, 0));
  }

  /** Compiles code to bytecode. Its source would double a snapshot, so it is kept only on request. */
  compile(code: string, fileName: string, keepsSource = false): Uint8Array {
    const { values } = this;
    const flags = keepsSource ? 0 : STRIP_SOURCE;
    return values.withCopy(fileName, (name) =>
      values.withCopy(code, (at, length) =>
        Uint8Array.prototype.slice.call(
          values.view((lengthOut) => this.#exports.qjs_compile(at, length, name, 0, flags, lengthOut)),
        ),
      ),
    );
  }

  evaluate(bytecode: Uint8Array): Held {
    return { value: this.values.checked(this.evaluateForGuest(bytecode).value) };
  }

  /** For a native function to return. If the code threw, the guest that called the native gets the exception. */
  evaluateForGuest(bytecode: Uint8Array): Held {
    return {
      value: this.values.withCopy(bytecode, (at, length) => this.#exports.qjs_eval_bytecode(at, length)),
    };
  }

  sortList(request: SortRequest): boolean | Held {
    return sortList(this.#exports, this.heap, request);
  }

  /** Runs one pending job, and says whether there was one. */
  runJob(): boolean {
    this.asyncContext.enter(0);
    const outcome = this.#exports.qjs_execute_pending_job();
    if (outcome < 0) throw new GuestThrow(this.#exports.qjs_get_exception());
    return outcome > 0;
  }

  unhandledRejection(): Held | undefined {
    if (this.#rejections.size === 0) return undefined;
    const [first] = this.#rejections.values();
    return first && { value: first.reason };
  }

  /** Where the guest is now. Meant for the interrupt hook, just before it ends the guest. */
  currentStack(): Scalar {
    return this.values.read(this.values.get(this.#exports.qjs_new_error(), 'stack'));
  }

  #watchCompiler(table: WebAssembly.Table): Replacement {
    type Inputs = [context: Address, self: bigint, text: Address, length: number, ...settings: number[]];
    const { i32, i64 } = ValueType;
    const compile = table.get(COMPILER_SLOT) as (...inputs: Inputs) => bigint;
    const compute = (...inputs: Inputs): bigint => {
      const [, , text, length, , , flags = 0] = inputs;
      if (flags & IS_DYNAMIC)
        this.#hooks.dynamicCode?.(this.heap.bytes.toString('latin1', text, text + length));
      return compile(...inputs);
    };
    return { slot: COMPILER_SLOT, inputs: [i32, i64, i32, i32, i32, i32, i32, i32], output: i64, compute };
  }

  #imports(): WebAssembly.Imports {
    const unsupported = (): number => WASI_UNSUPPORTED;
    return {
      env: {
        host_get_timezone_offset: () => 0,
        host_module_normalize: () => 0,
        host_module_load: () => 0,
        host_interrupt: () => {
          this.#hooks.interrupt();
          return 0;
        },
        host_promise_rejection: this.#trackRejection.bind(this),
        host_call: this.#callNative.bind(this),
      },
      wasi_snapshot_preview1: {
        clock_time_get: this.#readClock.bind(this),
        fd_close: this.#moveHeapEnd.bind(this),
        fd_fdstat_get: unsupported,
        fd_seek: unsupported,
        fd_write: unsupported,
        random_get: unsupported,
      },
    };
  }

  /** Does as `memory.grow` does. */
  #moveHeapEnd(pages: number): number {
    const { end } = this.heap;
    return this.heap.grow(pages) ? end / PAGE_BYTES : this.#hooks.outOfMemory();
  }

  #readClock(clock: number, _precision: bigint, nanosecondsOut: Address): number {
    const milliseconds = this.#hooks.clock(clock === WALL_CLOCK);
    const end = this.heap.bytes.writeBigUInt64LE(BigInt(milliseconds) * 1_000_000n, nanosecondsOut);
    this.heap.mark(nanosecondsOut, end - nanosecondsOut);
    return WASI_OK;
  }

  #callNative(name: Address, _length: number, _self: Value, count: number, inputs: Address): Value {
    const native = this.#natives[this.heap.bytes.readUInt8(name) - 1] as NativeFunction;
    return this.values.create(native(...this.values.inputsAt(inputs, count)));
  }

  #trackRejection(promise: Value, reason: Value, isHandled: number): void {
    // A boxed object starts with the object's own address.
    const address = this.heap.bytes.readUInt32LE(promise);
    if (!isHandled) {
      this.#rejections.set(address, { promise, reason });
      return;
    }
    const earlier = this.#rejections.get(address);
    this.#rejections.delete(address);
    const boxes = earlier ? [promise, reason, earlier.promise, earlier.reason] : [promise, reason];
    for (const box of boxes) this.#exports.qjs_free_value(box);
  }
}
