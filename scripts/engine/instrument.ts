/**
 * Adds two things to every function of a WebAssembly module.
 *
 * A write barrier: after each write to memory, the block that it went to is marked in the table at address 0.
 * `peer/thread/engine/dirty-blocks.ts` reads those marks.
 *
 * A counter in each loop: now and then it calls the worker, which can stop a built-in that has run for too long.
 * @module
 */
import { CHECK_SLOT } from '../../peer/thread/engine/binary.js';
import { BLOCK_BYTES, BLOCK_SHIFT, OVERHANG_BYTES } from '../../peer/thread/engine/dirty-blocks.js';
import { ValueType } from '../../peer/thread/engine/function-table.js';
import { Op, PREFIX, readBody, writeBody, type FunctionBody, type Instruction } from './instructions.js';
import { list, SectionId, signed, unsigned, type Bytes, type WasmModule } from './wasm-format.js';

/** Rounds of loops between two calls of the worker. A round takes 3 to 30 ns. */
const ROUNDS_PER_CHECK = 50_000;

/** Copying or filling 32 bytes counts as one round. */
const BYTES_PER_ROUND_SHIFT = 5;

const WIDEST_STORE_BYTES = 8;

const FUNCTION_TYPE = 0x60;
const NO_RESULT = 0x40;
const MUTABLE = 1;

const { i32, i64, f32, f64 } = ValueType;

/** The type of the value that each store takes, by its opcode. */
const STORED_TYPES = new Map(
  [i32, i64, f32, f64, i32, i32, i64, i64, i64].map((type, index) => [0x36 + index, type]),
);

const get = (local: number): Bytes => [Op.localGet, ...unsigned(local)];
const set = (local: number): Bytes => [Op.localSet, ...unsigned(local)];
const tee = (local: number): Bytes => [Op.localTee, ...unsigned(local)];
const constant = (value: number): Bytes => [Op.i32Const, ...signed(value)];
const call = (index: number): Bytes => [Op.call, ...unsigned(index)];
const blockOf = (address: Bytes): Bytes => [...address, ...constant(BLOCK_SHIFT), Op.shrUnsigned];
const mark = (address: Bytes): Bytes => [...blockOf(address), ...constant(1), Op.store8, 0, 0];

/** The indexes of what is added to the module. */
interface Additions {
  counter: number;
  check: number;
  markRange: number;
}

/** Going back to the loop's start keeps the call out of the loop's usual path, which V8 then compiles much better. */
const RESTART_LOOP = [Op.br, 1];

/** Takes `rounds` off the counter. If it has run out, calls the worker and then does `afterCheck`. */
function count(rounds: Bytes, { counter, check }: Additions, afterCheck: Bytes = []): Bytes {
  const read = [Op.globalGet, ...unsigned(counter)];
  return [
    ...[...read, ...rounds, Op.sub, Op.globalSet, ...unsigned(counter)],
    ...[...read, ...constant(0), Op.ltSigned, Op.if, NO_RESULT, ...call(check), ...afterCheck, Op.end],
  ];
}

/** Refills the counter, and calls the function in the worker's slot of the table. */
function checkCode({ counter }: Additions, type: number): Bytes {
  return [
    ...[...constant(ROUNDS_PER_CHECK), Op.globalSet, ...unsigned(counter)],
    ...[...constant(CHECK_SLOT), Op.callIndirect, ...unsigned(type), 0, Op.end],
  ];
}

/** Takes an address and a length. Marks every block in that range, and counts the work. */
function markRangeCode(additions: Additions): Bytes {
  const [address, length] = [get(0), get(1)];
  const last = [...address, ...length, Op.add, ...constant(1), Op.sub];
  const blockCount = [...blockOf(last), ...blockOf(address), Op.sub];
  return [
    ...[...length, Op.eqz, Op.brIf, 0],
    ...[...mark(address), ...mark(last)],
    ...[...length, ...constant(BLOCK_BYTES), Op.leUnsigned, Op.brIf, 0],
    ...[...blockOf(address), ...constant(1), ...blockCount, PREFIX, Op.memoryFill & 0xff, 0],
    ...count([...length, ...constant(BYTES_PER_ROUND_SHIFT), Op.shrUnsigned], additions),
    Op.end,
  ];
}

function instrumentBody(
  body: FunctionBody,
  parameters: number,
  countsLoops: boolean,
  additions: Additions,
): Bytes {
  const locals = [...body.locals];
  const added = new Map<string, number>();
  let nextLocal = locals.reduce((sum, run) => sum + run.count, parameters);

  /** A new local variable. Each makes the function's frame larger, so it is added only when it is needed. */
  function local(name: string, type: number = i32): number {
    if (!added.has(name)) {
      added.set(name, nextLocal++);
      locals.push({ count: 1, type });
    }
    return added.get(name) as number;
  }

  function rewrite({ opcode, bytes, offset }: Instruction): Bytes {
    if (opcode === Op.loop && countsLoops) return [...bytes, ...count(constant(1), additions, RESTART_LOOP)];
    const storedType = STORED_TYPES.get(opcode);
    if (storedType !== undefined) {
      const [address, value] = [local('address'), local(`value ${storedType}`, storedType)];
      const isNear = offset + WIDEST_STORE_BYTES <= OVERHANG_BYTES;
      const target = isNear ? get(address) : [...get(address), ...constant(offset), Op.add];
      return [...set(value), ...tee(address), ...get(value), ...bytes, ...mark(target)];
    }
    if (opcode !== Op.memoryCopy && opcode !== Op.memoryFill) return bytes;
    const [address, source, length] = [local('address'), local(`value ${i32}`), local('length')];
    return [
      ...[...set(length), ...set(source), ...tee(address), ...get(source), ...get(length), ...bytes],
      ...[...get(address), ...get(length), ...call(additions.markRange)],
    ];
  }

  const code = body.instructions.flatMap(rewrite);
  return writeBody(locals, code);
}

/** Adds a global that holds a 32-bit integer, and gives its index. */
export function addCounter(module: WasmModule): number {
  return (
    module.countImports().globals + module.append(SectionId.global, [i32, MUTABLE, ...constant(0), Op.end])
  );
}

export interface Changes {
  /** Changes a function, by its index, before it is instrumented. */
  patch?: (index: number, instructions: Instruction[]) => Instruction[];
  /** The index of a function whose loops get no counter. */
  uncounted?: number;
}

export function instrument(module: WasmModule, { patch, uncounted }: Changes = {}): void {
  const imports = module.countImports();
  const parameters = module.countParameters();
  const checkType = module.append(SectionId.type, [FUNCTION_TYPE, 0, 0]);
  const markType = module.append(SectionId.type, [FUNCTION_TYPE, 2, i32, i32, 0]);
  const additions: Additions = {
    counter: addCounter(module),
    check: imports.functions + module.append(SectionId.function, unsigned(checkType)),
    markRange: imports.functions + module.append(SectionId.function, unsigned(markType)),
  };

  const code = module.read(SectionId.code);
  const bodies = code
    .list(() => readBody(code.sized()))
    .map(({ locals, instructions }, position) => {
      const index = imports.functions + position;
      const body = { locals, instructions: patch?.(index, instructions) ?? instructions };
      return instrumentBody(body, parameters[position] as number, index !== uncounted, additions);
    });
  const addedBodies = [checkCode(additions, checkType), markRangeCode(additions)].map((each) =>
    writeBody([], each),
  );
  module.write(SectionId.code, list([...bodies, ...addedBodies]));
}
