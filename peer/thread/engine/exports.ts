/**
 * The part of the binary's interface that peerward uses.
 * @module
 */

/** An address in the engine's memory. */
export type Address = number;

/** The address of a boxed guest value. Whoever receives one frees it, or leaves it for the next reset. */
export type Value = number;

export interface EngineExports {
  memory: WebAssembly.Memory;
  __stack_pointer: WebAssembly.Global;
  /** Added by the build. */
  async_context: WebAssembly.Global;
  __indirect_function_table: WebAssembly.Table;
  _initialize(): void;
  malloc(bytes: number): Address;
  free(address: Address): void;

  qjs_init(): number;
  qjs_get_runtime_ptr(): Address;
  qjs_get_context_ptr(): Address;
  qjs_set_max_stack_size(bytes: number): void;
  qjs_set_gc_threshold(bytes: number): void;
  qjs_set_interrupt_handler(enabled: 1): void;
  qjs_set_promise_rejection_handler(enabled: 1): void;

  qjs_compile(
    code: Address,
    length: number,
    fileName: Address,
    evalFlags: number,
    compileFlags: number,
    lengthOut: Address,
  ): Address;
  qjs_eval_bytecode(bytecode: Address, length: number): Value;
  qjs_call(callee: Value, self: Value, count: number, inputs: Address): Value;
  /** 1 if a job ran, 0 if there was none, and negative if it threw. */
  qjs_execute_pending_job(): number;

  qjs_get_global(): Value;
  qjs_get_undefined(): Value;
  qjs_get_true(): Value;
  qjs_get_false(): Value;
  qjs_new_number(value: number): Value;
  qjs_new_string(text: Address, length: number): Value;
  qjs_new_uint8_array(bytes: Address, length: number): Value;
  qjs_new_array(): Value;
  qjs_new_object(): Value;
  qjs_new_error(): Value;
  qjs_new_host_function(name: Address, length: number, arity: number): Value;
  qjs_get_prop_string(owner: Value, name: Address): Value;
  qjs_set_prop_string(owner: Value, name: Address, value: Value): number;
  qjs_get_prop_uint32(owner: Value, index: number): Value;
  qjs_set_prop_uint32(owner: Value, index: number, value: Value): number;
  qjs_free_value(value: Value): void;

  qjs_is_exception(value: Value): number;
  qjs_is_undefined(value: Value): number;
  qjs_is_string(value: Value): number;
  qjs_is_number(value: Value): number;
  qjs_is_bool(value: Value): number;
  qjs_get_class_id(value: Value): number;
  qjs_get_exception(): Value;
  /** Gives the exception, for a native function to return. */
  qjs_throw(thrown: Value): Value;
  JS_HasException(context: Address): number;
  qjs_get_bool(value: Value): number;
  qjs_get_float64(value: Value): number;
  qjs_get_string_len(value: Value, lengthOut: Address): Address;
  qjs_free_cstring(text: Address): void;
}
