/**
 * Decodes the code of a WebAssembly function. It refuses any instruction that it does not know, since that might
 * write to memory and so escape the write barrier.
 * @module
 */
import { list, Reader, sized, unsigned, type Bytes } from './wasm-format.js';

/** An instruction with the prefix `0xfc` has that as its high byte here. */
export const Op = {
  block: 0x02,
  loop: 0x03,
  if: 0x04,
  end: 0x0b,
  br: 0x0c,
  brIf: 0x0d,
  brTable: 0x0e,
  call: 0x10,
  callIndirect: 0x11,
  localGet: 0x20,
  localSet: 0x21,
  localTee: 0x22,
  globalGet: 0x23,
  globalSet: 0x24,
  firstLoad: 0x28,
  store8: 0x3a,
  lastStore: 0x3e,
  memorySize: 0x3f,
  memoryGrow: 0x40,
  i32Const: 0x41,
  i64Const: 0x42,
  f32Const: 0x43,
  f64Const: 0x44,
  eqz: 0x45,
  ltSigned: 0x48,
  leUnsigned: 0x4d,
  add: 0x6a,
  sub: 0x6b,
  shrUnsigned: 0x76,
  lastNumeric: 0xc4,
  firstSaturating: 0xfc00,
  lastSaturating: 0xfc07,
  memoryCopy: 0xfc0a,
  memoryFill: 0xfc0b,
} as const;

export const PREFIX = 0xfc;

/** `unreachable`, `nop`, `else`, `end`, `return`, `drop` and `select`. */
const BARE_CONTROL: number[] = [0x00, 0x01, 0x05, Op.end, 0x0f, 0x1a, 0x1b];

const WITH_ONE_NUMBER: number[] = [
  ...[Op.block, Op.loop, Op.if, Op.br, Op.brIf, Op.call],
  ...[Op.localGet, Op.localSet, Op.localTee, Op.globalGet, Op.globalSet],
  ...[Op.memorySize, Op.memoryGrow, Op.memoryFill, Op.i32Const, Op.i64Const],
];

export interface Instruction {
  opcode: number;
  /** The whole instruction, as it is encoded. */
  bytes: Bytes;
  /** Of a load or a store: what it adds to its address. */
  offset: number;
}

export interface FunctionBody {
  /** Its local variables, in runs of one type. */
  locals: { count: number; type: number }[];
  instructions: Instruction[];
}

/** Passes over what follows an opcode. Gives the last number there, which for a load or a store is its offset. */
function readOperands(reader: Reader, opcode: number): number {
  const isBetween = (first: number, last: number): boolean => opcode >= first && opcode <= last;
  if (WITH_ONE_NUMBER.includes(opcode)) return reader.number();
  if (isBetween(Op.firstLoad, Op.lastStore) || opcode === Op.callIndirect || opcode === Op.memoryCopy) {
    reader.number();
    return reader.number();
  }
  if (opcode === Op.brTable) {
    reader.list(() => reader.number());
    return reader.number();
  }
  if (opcode === Op.f32Const || opcode === Op.f64Const)
    return reader.take(opcode === Op.f32Const ? 4 : 8).length;
  const isArithmetic = isBetween(Op.eqz, Op.lastNumeric) || isBetween(Op.firstSaturating, Op.lastSaturating);
  if (isArithmetic || BARE_CONTROL.includes(opcode)) return 0;
  throw new Error(`the engine has an unknown instruction, 0x${opcode.toString(16)}`);
}

export function readInstructions(code: Uint8Array): Instruction[] {
  const reader = new Reader(code);
  const instructions: Instruction[] = [];
  while (!reader.isDone) {
    const start = reader.position;
    const first = reader.byte();
    const opcode = first === PREFIX ? (PREFIX << 8) + reader.number() : first;
    const offset = readOperands(reader, opcode);
    instructions.push({ opcode, offset, bytes: [...code.subarray(start, reader.position)] });
  }
  return instructions;
}

export function readBody(body: Uint8Array): FunctionBody {
  const reader = new Reader(body);
  const locals = reader.list(() => ({ count: reader.number(), type: reader.byte() }));
  return { locals, instructions: readInstructions(reader.rest()) };
}

export function writeBody(locals: FunctionBody['locals'], code: Bytes): Bytes {
  return sized(list(locals.map(({ count, type }) => [...unsigned(count), type])).concat(code));
}
