/**
 * The methods of a `Buffer` that read and write numbers, such as `readUInt32BE`.
 * @module
 */
import { checkInteger, checkType, outOfRange } from '../errors.js';
import { outOfBounds } from './buffer.js';

/** Numbers wider than this many bytes do not fit a double exactly. */
const MAX_INTEGER_BYTES = 6;

type Reader = (this: Uint8Array, offset?: number) => number | bigint;
type Writer = (this: Uint8Array, value: never, offset?: number) => number;

export const NUMBER_METHODS: Record<string, unknown> = {};

function checkRoom(bytes: Uint8Array, offset: number, size: number): void {
  if (typeof offset === 'number' && bytes[offset] !== undefined && offset + size <= bytes.length) return;
  checkType(offset, 'offset', 'number');
  if (Math.floor(offset) !== offset) throw outOfRange('offset', 'an integer', offset);
  if (bytes.length < size) throw outOfBounds();
  throw outOfRange('offset', `>= 0 and <= ${bytes.length - size}`, offset);
}

function valueOutOfRange(value: number | bigint, size: number, isSigned: boolean): Error {
  const bits = isSigned ? size * 8 - 1 : size * 8;
  if (size <= 4)
    return outOfRange('value', `>= ${isSigned ? -(2 ** bits) : 0} and <= ${2 ** bits - 1}`, value);
  const suffix = size > MAX_INTEGER_BYTES ? 'n' : '';
  const power = `2${suffix} ** ${bits}${suffix}`;
  return outOfRange('value', `>= ${isSigned ? `-(${power})` : `0${suffix}`} and < ${power}`, value);
}

function readInteger(
  bytes: Uint8Array,
  offset: number,
  size: number,
  isSigned: boolean,
  isLittle: boolean,
): number {
  checkRoom(bytes, offset, size);
  const step = isLittle ? -1 : 1;
  let index = isLittle ? offset + size - 1 : offset;
  let value = bytes[index] as number;
  if (isSigned && value > 127) value -= 256;
  while (--size > 0) value = value * 256 + (bytes[(index += step)] as number);
  return value;
}

function writeInteger(
  bytes: Uint8Array,
  given: unknown,
  offset: number,
  size: number,
  isSigned: boolean,
  isLittle: boolean,
): number {
  const number = +(given as number);
  const limit = 2 ** (isSigned ? size * 8 - 1 : size * 8);
  if (number > limit - 1 || number < (isSigned ? -limit : 0)) throw valueOutOfRange(number, size, isSigned);
  checkRoom(bytes, offset, size);
  let value = Math.trunc(number);
  for (let count = 0; count < size; count++) {
    bytes[isLittle ? offset + count : offset + size - 1 - count] = value;
    value = Math.floor(value / 256);
  }
  return offset + size;
}

function define(name: string, read: unknown, write: unknown): void {
  for (const spelling of [name, name.replace('UInt', 'Uint')]) {
    NUMBER_METHODS[`read${spelling}`] = read;
    NUMBER_METHODS[`write${spelling}`] = write;
  }
}

function defineInteger(name: string, size: number, isSigned: boolean, isLittle: boolean): void {
  const read: Reader = function (offset = 0) {
    return readInteger(this, offset, size, isSigned, isLittle);
  };
  const write: Writer = function (value, offset = 0) {
    return writeInteger(this, value, offset, size, isSigned, isLittle);
  };
  define(name, read, write);
}

function defineAnyWidth(name: string, isSigned: boolean, isLittle: boolean): void {
  function checkWidth(size: number): void {
    if (Number.isInteger(size) && (size < 1 || size > MAX_INTEGER_BYTES)) {
      throw outOfRange('byteLength', `>= 1 and <= ${MAX_INTEGER_BYTES}`, size);
    }
    checkInteger(size, 'byteLength', 1, MAX_INTEGER_BYTES);
  }
  function read(this: Uint8Array, offset: number, size: number): number {
    if (offset === undefined) checkType(offset, 'offset', 'number');
    checkWidth(size);
    return readInteger(this, offset, size, isSigned, isLittle);
  }
  function write(this: Uint8Array, value: number, offset: number, size: number): number {
    checkWidth(size);
    return writeInteger(this, value, offset, size, isSigned, isLittle);
  }
  define(name, read, write);
}

function dataViewAt(bytes: Uint8Array, offset: number, size: number): DataView {
  checkRoom(bytes, offset, size);
  return new DataView(bytes.buffer, bytes.byteOffset + offset, size);
}

function defineViewed(
  name: string,
  type: 'Float32' | 'Float64' | 'BigInt64' | 'BigUint64',
  isLittle: boolean,
): void {
  const size = type === 'Float32' ? 4 : 8;
  const isBig = type.startsWith('Big');
  const isSigned = type === 'BigInt64';
  const [getter, setter] = [`get${type}`, `set${type}`] as const;
  const read: Reader = function (offset = 0) {
    return dataViewAt(this, offset, size)[getter](0, isLittle);
  };
  const write: Writer = function (value, offset = 0) {
    if (isBig && BigInt[isSigned ? 'asIntN' : 'asUintN'](64, value) !== value)
      throw valueOutOfRange(value, size, isSigned);
    dataViewAt(this, offset, size)[setter](0, value, isLittle);
    return offset + size;
  };
  define(name, read, write);
}

defineInteger('UInt8', 1, false, false);
defineInteger('Int8', 1, true, false);
for (const order of ['LE', 'BE']) {
  const isLittle = order === 'LE';
  for (const kind of ['UInt', 'Int']) {
    const isSigned = kind === 'Int';
    defineInteger(`${kind}16${order}`, 2, isSigned, isLittle);
    defineInteger(`${kind}32${order}`, 4, isSigned, isLittle);
    defineAnyWidth(kind + order, isSigned, isLittle);
    defineViewed(`Big${kind}64${order}`, isSigned ? 'BigInt64' : 'BigUint64', isLittle);
  }
  defineViewed(`Float${order}`, 'Float32', isLittle);
  defineViewed(`Double${order}`, 'Float64', isLittle);
}
