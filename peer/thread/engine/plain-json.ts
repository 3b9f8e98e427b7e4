/**
 * Writes plain data as JSON straight from the engine's memory, some twenty times faster than the interpreter can check
 * and write it.
 *
 * It runs no guest code, and gives up on anything that could need some: a getter, a `toJSON`, a class, a hole, a key
 * that JSON would reorder or peerward escape. The harness then takes its general path, which also writes the error
 * messages. Of a structured value it also gives up on what JSON would change: `undefined`, -0, and an object that it
 * meets twice. A property test checks that the two paths agree.
 * @module
 */
import type { Address, Value } from './exports.js';
import type { Heap } from './heap.js';
import { JsonOutput } from './json-output.js';

// How this binary lays out guest values in memory. Offsets are in 32-bit words from the start of a struct.

/** A value is two words: a payload and a tag. Any tag outside `first` to `last` is the top of a double. */
const Tag = {
  first: -9,
  string: -7,
  rope: -6,
  object: -1,
  int: 0,
  bool: 1,
  null: 2,
  undefined: 3,
  last: 7,
} as const;

/** Added to a double's tag, this gives the double's upper 32 bits. */
const DOUBLE_TAG_ADDEND = 0x7ff8000a;

const VALUE_WORDS = 2;

/** `header` holds the class in its upper half, and flags in the lower. `properties` points at values. */
const ObjectField = { header: 2, shape: 3, properties: 4, elements: 7, elementCount: 8 } as const;
const ObjectClass = { object: 1, array: 2 } as const;

/** Set while an array's elements are in one block, with no holes. */
const DENSE_ARRAY = 0x10;

/** A shape lists an object's keys: after its hash table come two words for each, its flags and its atom. */
const ShapeField = { hashMask: 4, keyCount: 6, prototype: 9, hashTable: 10 } as const;
const KEY_WORDS = 2;
const KeyFlag = { enumerable: 0x04 << 26, notPlainValue: 0x30 << 26 } as const;

/** An atom is the index of a key's string in the runtime's table. Negative ones are integer keys. */
const RUNTIME_ATOM_TABLE = 142;
const DELETED_KEY = 0;

/** `length` has its top bit set for UTF-16. `kinds` holds the atom's type in its top two bits, then the string's. */
const StringField = { length: 0, kinds: 1, content: 6, sliceParent: 6, sliceStart: 7 } as const;
const StringKind = { inline: 0, slice: 1 } as const;
const STRING_ATOM = 1;

/** A rope is two strings or ropes that have not been joined yet. */
const RopeField = { length: 0, left: 2, right: 4 } as const;

/** Deeper values, and so all cycles, are left to the general path. */
const MAX_DEPTH = 64;

const code = (character: string): number => character.charCodeAt(0);
const [OPEN_LIST, CLOSE_LIST, OPEN_RECORD, CLOSE_RECORD] = [code('['), code(']'), code('{'), code('}')];
const [COMMA, COLON, DOLLAR, ZERO, NINE] = [code(','), code(':'), code('$'), code('0'), code('9')];

const double = new DataView(new ArrayBuffer(8));

/** A position in memory counted in words, as all are in this file unless they are called addresses. */
type Word = number;

/** Values of a new engine, from which the writer learns what plain data looks like. */
interface Samples {
  runtime: Address;
  /** `{ toJSON: undefined }` */
  record: Value;
  /** `[]` */
  list: Value;
}

export class PlainJson {
  readonly #heap: Heap;
  readonly #output = new JsonOutput();
  readonly #runtime: Word;
  readonly #objectPrototype: Word;
  readonly #arrayPrototype: Word;
  readonly #toJsonAtom: number;
  #words: Int32Array;
  #maxBytes = 0;
  /** The objects met so far, while it writes a structured value. */
  #met: Set<Word> | undefined;

  constructor(heap: Heap, samples: Samples) {
    this.#heap = heap;
    this.#words = heap.words;
    const record = this.#follow(samples.record / 4);
    this.#runtime = samples.runtime / 4;
    this.#objectPrototype = this.#prototypeOf(record);
    this.#arrayPrototype = this.#prototypeOf(this.#follow(samples.list / 4));
    this.#toJsonAtom = this.#read(this.#keysOf(this.#shapeOf(record)) + 1);
  }

  /** Gives nothing if the value is not plain data, or its text is longer than about `maxBytes`. */
  write(value: Value, maxBytes: number, isStructured: boolean): string | undefined {
    this.#met = isStructured ? new Set() : undefined;
    this.#words = this.#heap.words;
    this.#maxBytes = maxBytes;
    this.#output.clear();
    if (this.#read(value / 4 + 1) === Tag.undefined) return '';
    const arePrototypesPlain =
      this.#prototypeOf(this.#arrayPrototype) === this.#objectPrototype &&
      !this.#hasToJson(this.#arrayPrototype) &&
      !this.#hasToJson(this.#objectPrototype);
    if (arePrototypesPlain && this.#value(value / 4, 0)) return this.#output.take();
    this.#output.clear();
    return undefined;
  }

  #read(position: Word): number {
    return this.#words[position] as number;
  }

  #follow(pointer: Word): Word {
    return this.#read(pointer) >> 2;
  }

  #shapeOf(object: Word): Word {
    return this.#follow(object + ObjectField.shape);
  }

  #prototypeOf(object: Word): Word {
    return this.#follow(this.#shapeOf(object) + ShapeField.prototype);
  }

  #keysOf(shape: Word): Word {
    return shape + ShapeField.hashTable + this.#read(shape + ShapeField.hashMask) + 1;
  }

  #hasToJson(object: Word): boolean {
    const shape = this.#shapeOf(object);
    const keys = this.#keysOf(shape);
    const count = this.#read(shape + ShapeField.keyCount);
    for (let index = 0; index < count; index++) {
      if (this.#read(keys + index * KEY_WORDS + 1) === this.#toJsonAtom) return true;
    }
    return false;
  }

  // Each method from here writes what it is given, and returns false to give up.

  #value(value: Word, depth: number): boolean {
    const payload = this.#read(value);
    const tag = this.#read(value + 1);
    if (this.#output.length > this.#maxBytes) return false;
    if (tag === Tag.string) return this.#string(payload >> 2);
    if (tag === Tag.object) return depth < MAX_DEPTH && this.#object(payload >> 2, depth + 1);
    if (tag === Tag.rope) return this.#longText(value);
    if (tag === Tag.undefined && this.#met) return false;

    if (tag === Tag.int) this.#output.ascii(String(payload));
    else if (tag === Tag.bool) this.#output.ascii(payload === 0 ? 'false' : 'true');
    else if (tag === Tag.null || tag === Tag.undefined) this.#output.ascii('null');
    else return (tag < Tag.first || tag > Tag.last) && this.#double(payload, tag);
    return true;
  }

  #double(payload: number, tag: number): boolean {
    double.setInt32(0, tag + DOUBLE_TAG_ADDEND);
    double.setInt32(4, payload);
    const number = double.getFloat64(0);
    this.#output.ascii(String(number));
    return Number.isFinite(number) && !(this.#met && Object.is(number, -0));
  }

  #object(object: Word, depth: number): boolean {
    if (this.#met?.has(object)) return false;
    this.#met?.add(object);
    const header = this.#read(object + ObjectField.header);
    const objectClass = header >>> 16;
    const prototype = this.#prototypeOf(object);
    if (objectClass === ObjectClass.object)
      return prototype === this.#objectPrototype && this.#record(object, depth);
    const isDense = objectClass === ObjectClass.array && (header & DENSE_ARRAY) !== 0;
    return isDense && prototype === this.#arrayPrototype && this.#list(object, depth);
  }

  #list(list: Word, depth: number): boolean {
    const count = this.#read(list + ObjectField.elementCount);
    // Its first property is `length`, which may run past the elements; any other might be `toJSON`.
    const length = this.#follow(list + ObjectField.properties);
    if (this.#read(length) !== count || this.#read(length + 1) !== Tag.int) return false;
    if (this.#read(this.#shapeOf(list) + ShapeField.keyCount) !== 1) return false;

    const elements = this.#follow(list + ObjectField.elements);
    this.#output.byte(OPEN_LIST);
    for (let index = 0; index < count; index++) {
      if (index > 0) this.#output.byte(COMMA);
      if (!this.#value(elements + index * VALUE_WORDS, depth)) return false;
    }
    this.#output.byte(CLOSE_LIST);
    return true;
  }

  #record(record: Word, depth: number): boolean {
    const shape = this.#shapeOf(record);
    const keys = this.#keysOf(shape);
    const count = this.#read(shape + ShapeField.keyCount);
    const values = this.#follow(record + ObjectField.properties);
    const atoms = this.#follow(this.#runtime + RUNTIME_ATOM_TABLE);
    let separator = OPEN_RECORD;
    for (let index = 0; index < count; index++) {
      const flags = this.#read(keys + index * KEY_WORDS);
      const atom = this.#read(keys + index * KEY_WORDS + 1);
      if (atom < 0 || atom === this.#toJsonAtom) return false;
      if (atom === DELETED_KEY || (flags & KeyFlag.enumerable) === 0) continue;
      const key = this.#follow(atoms + atom);
      if (this.#read(key + StringField.kinds) >>> 30 !== STRING_ATOM) {
        // A symbol may mark the object as one that needs a token, such as an async iterable.
        if (this.#met) return false;
        continue;
      }
      if ((flags & KeyFlag.notPlainValue) !== 0) return false;
      const value = values + index * VALUE_WORDS;
      if (this.#read(value + 1) === Tag.undefined && !this.#met) continue;

      this.#output.byte(separator);
      separator = COMMA;
      if (!this.#key(key)) return false;
      this.#output.byte(COLON);
      if (!this.#value(value, depth)) return false;
    }
    if (separator === OPEN_RECORD) this.#output.byte(OPEN_RECORD);
    this.#output.byte(CLOSE_RECORD);
    return true;
  }

  #key(key: Word): boolean {
    const address = this.#contentOf(key);
    const first = address === undefined ? DOLLAR : (this.#heap.bytes[address] as number);
    return first !== DOLLAR && (first < ZERO || first > NINE) && this.#string(key);
  }

  #string(string: Word): boolean {
    const length = this.#read(string + StringField.length);
    const address = this.#contentOf(string);
    if (address === undefined) return false;
    if (length >= 0 && this.#output.quotedIfSimple(this.#heap.bytes, address, length)) return true;
    const text = (length & 0x7fffffff) <= this.#maxBytes ? this.#textOf(string) : undefined;
    if (text !== undefined) this.#output.quoted(text);
    return text !== undefined;
  }

  #longText(rope: Word): boolean {
    if (this.#read(this.#follow(rope) + RopeField.length) > this.#maxBytes) return false;
    const pieces: string[] = [];
    const pending = [rope];
    for (let value = pending.pop(); value !== undefined; value = pending.pop()) {
      const target = this.#follow(value);
      const piece = this.#read(value + 1) === Tag.rope ? '' : this.#textOf(target);
      if (piece === undefined) return false;
      if (this.#read(value + 1) === Tag.rope) pending.push(target + RopeField.right, target + RopeField.left);
      else pieces.push(piece);
    }
    this.#output.quoted(pieces.join(''));
    return true;
  }

  #textOf(string: Word): string | undefined {
    const length = this.#read(string + StringField.length);
    const address = this.#contentOf(string);
    if (address === undefined) return undefined;
    if (length >= 0) return this.#heap.bytes.toString('latin1', address, address + length);
    return this.#heap.bytes.toString('utf16le', address, address + 2 * (length & 0x7fffffff));
  }

  #contentOf(string: Word): Address | undefined {
    const kind = (this.#read(string + StringField.kinds) >>> 28) & 3;
    if (kind === StringKind.inline) return (string + StringField.content) * 4;
    if (kind !== StringKind.slice) return undefined;
    const parent = this.#contentOf(this.#follow(string + StringField.sliceParent));
    return parent === undefined ? undefined : parent + this.#read(string + StringField.sliceStart);
  }
}
