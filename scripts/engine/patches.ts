/**
 * Changes to single functions of QuickJS. Each names a function by its index and gives instructions in hex, so
 * they fit only the tested binary.
 * @module
 */
import { BIND_HANDLERS_SLOT, BIND_THEN_SLOT, POW_SLOT } from '../../peer/thread/engine/binary.js';
import { Op, readInstructions, type Instruction } from './instructions.js';
import { signed } from './wasm-format.js';

/** The interpreter, which has an interrupt of its own. */
export const INTERPRETER = 93;

/** The import `fd_close` has the signature of `memory.grow`, and no other use. */
const CALL_FD_CLOSE = '1007';

/**
 * Instructions of guest code between two calls of the interrupt hook: under a millisecond. The engine itself counts
 * only branches and calls, which would let a loop with a very long body run for seconds.
 */
const INSTRUCTIONS_PER_INTERRUPT = 50_000;

/** The global that counts them. It is the first after the binary's own. */
export const INSTRUCTION_COUNTER = 1;

/** The global that `peer/thread/engine/async-context.ts` sets. */
export const ASYNC_CONTEXT = 2;

const READ_COUNTER = [Op.globalGet, INSTRUCTION_COUNTER];
const WRITE_COUNTER = [Op.globalSet, INSTRUCTION_COUNTER];

const hexOf = (bytes: number[]): string => Buffer.from(bytes).toString('hex');
const parse = (hex: string): Instruction[] => readInstructions(Buffer.from(hex, 'hex'));

/** asyncContext ? slot(list) : list, where the instructions in `list` give the address of some values. */
function boundList(list: string, slot: number): string {
  const [i32, otherwise, fromAddressToAddress] = [0x7f, 0x05, 4];
  const address = Buffer.from(list, 'hex');
  return hexOf([
    ...[Op.globalGet, ASYNC_CONTEXT, Op.if, i32],
    ...[...address, Op.i32Const, ...signed(slot), Op.callIndirect, fromAddressToAddress, 0],
    ...[otherwise, ...address, Op.end],
  ]);
}

interface Patch {
  index: number;
  /** These stand exactly once in the function. */
  before: string;
  after: string;
}

const PATCHES: Patch[] = [
  // The poll at each branch and call:  --ctx->counter <= 0  becomes  instructionCounter < 0, which it then refills
  {
    index: 94,
    before: '200020002802a402220141016b3602a402200141014c',
    after: hexOf([...READ_COUNTER, Op.i32Const, 0, Op.ltSigned]),
  },
  {
    index: 94,
    before: '20004190ce003602a402',
    after: hexOf([Op.i32Const, ...signed(INSTRUCTIONS_PER_INTERRUPT), ...WRITE_COUNTER]),
  },
  // If the harness's hook for stacks overflows the stack, the engine calls it again from the frame above.
  // The stack of an error whose hook threw:  null  becomes  undefined
  { index: 196, before: '10251a428080808020', after: '10251a428080808030' },
  // `pow`, which is behind both `**` and `Math.pow`, calls the function in the worker's slot of the table.
  // Its start  becomes  local.get 0; local.get 1; i32.const POW_SLOT; call_indirect; return
  { index: 290, before: '2001bd2203423488a741ff0f71', after: `2000200141${hexOf(signed(POW_SLOT))}111f000f` },
  // A negative BigInt is compared with a negative float in the right order.
  // For different exponents:  f < e ? -1 : 1  becomes  (f < e) ^ isNegative ? -1 : 1
  { index: 370, before: '20002002481b', after: '20002002482003731b' },
  // A stack keeps the frame of the constructor that made the error, so that the harness can tell the engine's own
  // errors from a peer's. The flag that skips the first frame:  i32.const 1  becomes  i32.const 0
  { index: 398, before: '410110c401', after: '410010c401' },
  // Every `then` and `await` adds its two handlers to a promise here. At its start, the worker may wrap them.
  {
    index: 439,
    before: '230041306b22052400',
    after: `${boundList('2002', BIND_HANDLERS_SLOT)}2102230041306b22052400`,
  },
  // A promise that is resolved with a thenable queues a job to call its `then`, which the worker may wrap too.
  { index: 699, before: '4103200541106a103d', after: `4103${boundList('200541106a', BIND_THEN_SLOT)}103d` },
  // A date's setter that is given `NaN` makes the date invalid, as the language requires.
  // if (!isValid) return NaN  becomes  argc *= isValid, and with no arguments a setter stores NaN
  { index: 1107, before: '20074504404280808080e07e210a0c010b', after: '200220076c2102' },
];

/**
 * The allocator asks the worker where memory ends, and for more. Real memory can never shrink; this way the worker
 * owns the end of the heap, and can move it back between calls.
 */
function askWorkerForMemory(instruction: Instruction): Instruction[] {
  if (instruction.opcode === Op.memorySize) return parse(`4100${CALL_FD_CLOSE}`);
  return instruction.opcode === Op.memoryGrow ? parse(CALL_FD_CLOSE) : [instruction];
}

/** The interpreter goes round a loop for each instruction of guest code. */
function countInstructions(instruction: Instruction): Instruction[] {
  if (instruction.opcode !== Op.loop) return [instruction];
  return [instruction, ...parse(hexOf([...READ_COUNTER, Op.i32Const, 1, Op.sub, ...WRITE_COUNTER]))];
}

function applyPatch(instructions: Instruction[], { index, before, after }: Patch): Instruction[] {
  const { length } = parse(before);
  const textAt = (start: number): string =>
    hexOf(instructions.slice(start, start + length).flatMap(({ bytes }) => bytes));
  const [start, ...others] = [...instructions.keys()].filter((place) => textAt(place) === before);
  if (start === undefined || others.length > 0)
    throw new Error(`unexpected code in the engine's function ${index}`);
  return instructions.toSpliced(start, length, ...parse(after));
}

export function patchFunction(index: number, instructions: Instruction[]): Instruction[] {
  const patches = PATCHES.filter((patch) => patch.index === index);
  const patched = patches.reduce(applyPatch, instructions).flatMap(askWorkerForMemory);
  return index === INTERPRETER ? patched.flatMap(countInstructions) : patched;
}
