/**
 * Writes plain data as JSON straight from the engine's memory, some twenty times faster than the interpreter can check
 * and write it. It also writes a `Uint8Array`, and of a structured value dates, maps, sets and shared references.
 *
 * It runs no guest code, and gives up on anything that could need some: a getter, a `toJSON`, a class, a hole, a key
 * that JSON would reorder or peerward escape. The harness then takes its general path, which also writes the error
 * messages. Property tests check that the two paths agree.
 * @module
 */
import { BYTES_KEY } from '../../../shared/values/format.js';
import { MAX_ENTRIES } from '../../../shared/values/structured/format.js';
import type { Address, Value } from './exports.js';
import type { Heap } from './heap.js';
import { JsonOutput } from './json-output.js';
import {
  BufferField,
  CollectionField,
  ContextField,
  DELETED_KEY,
  DENSE_ARRAY,
  DOUBLE_TAG_ADDEND,
  EntryField,
  KEY_WORDS,
  KeyFlag,
  ObjectClass,
  ObjectField,
  RopeField,
  RUNTIME_ATOM_TABLE,
  RUNTIME_CONTEXTS,
  ShapeField,
  STRING_ATOM,
  StringField,
  StringKind,
  Tag,
  VALUE_WORDS,
  ViewField,
} from './value-layout.js';

/** Deeper values, and so the cycles that JSON refuses, are left to the general path. */
const MAX_DEPTH = 64;

const code = (character: string): number => character.charCodeAt(0);
const [OPEN_LIST, CLOSE_LIST, OPEN_RECORD, CLOSE_RECORD] = [code('['), code(']'), code('{'), code('}')];
const [COMMA, COLON, DOLLAR, ZERO, NINE] = [code(','), code(':'), code('$'), code('0'), code('9')];

/** The text around the content of bytes or of a node, as `shared/values/structured/format.ts` describes it. */
const [OPEN_BYTES, CLOSE_BYTES] = [`{"${BYTES_KEY}":"`, '"}'];
const [OPEN_NODE, CLOSE_NODE] = [`{"${BYTES_KEY}":[`, ']}'];

const double = new DataView(new ArrayBuffer(8));

function doubleOf(payload: number, tag: number): number {
  double.setInt32(0, tag + DOUBLE_TAG_ADDEND);
  double.setInt32(4, payload);
  return double.getFloat64(0);
}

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
  /** By class. */
  readonly #prototypes = new Map<number, Word>();
  readonly #toJsonAtom: number;
  readonly #toStringTagAtom: number;
  #words: Int32Array;
  #maxBytes = 0;
  /** The ids of the objects met so far, while it writes a structured value. */
  #ids: Map<Word, number> | undefined;
  /** The buffers of the views met so far, likewise. */
  #buffers: Set<Word> | undefined;

  constructor(heap: Heap, samples: Samples) {
    this.#heap = heap;
    this.#words = heap.words;
    const record = this.#follow(samples.record / 4);
    this.#runtime = samples.runtime / 4;
    this.#objectPrototype = this.#prototypeOf(record);
    this.#arrayPrototype = this.#prototypeOf(this.#follow(samples.list / 4));
    this.#toJsonAtom = this.#read(this.#keysOf(this.#shapeOf(record)) + 1);

    const context = this.#follow(this.#runtime + RUNTIME_CONTEXTS) - ContextField.link;
    const prototypes = this.#follow(context + ContextField.prototypes);
    for (const objectClass of Object.values(ObjectClass))
      this.#prototypes.set(objectClass, this.#follow(prototypes + objectClass * VALUE_WORDS));
    if (this.#prototypes.get(ObjectClass.array) !== this.#arrayPrototype)
      throw new Error("could not find the engine's prototypes");
    this.#toStringTagAtom = this.#atomNamed(
      'Symbol.toStringTag',
      this.#prototypes.get(ObjectClass.map) as Word,
    );
  }

  /** Gives nothing if the value is not plain data, or its text is longer than about `maxBytes`. */
  write(value: Value, maxBytes: number, isStructured: boolean): string | undefined {
    this.#ids = isStructured ? new Map() : undefined;
    this.#buffers = undefined;
    this.#words = this.#heap.words;
    this.#maxBytes = maxBytes;
    this.#output.clear();
    if (this.#read(value / 4 + 1) === Tag.undefined) return '';
    const arePrototypesPlain =
      this.#prototypeOf(this.#arrayPrototype) === this.#objectPrototype &&
      !this.#hasKey(this.#arrayPrototype, this.#toJsonAtom) &&
      !this.#hasKey(this.#objectPrototype, this.#toJsonAtom);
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

  #classOf(object: Word): number {
    return this.#read(object + ObjectField.header) >>> 16;
  }

  /** Finds the atom of one of the keys of `owner`, which is a prototype of a new engine. */
  #atomNamed(name: string, owner: Word): number {
    const shape = this.#shapeOf(owner);
    const atoms = this.#follow(this.#runtime + RUNTIME_ATOM_TABLE);
    for (let index = 0; index < this.#read(shape + ShapeField.keyCount); index++) {
      const atom = this.#read(this.#keysOf(shape) + index * KEY_WORDS + 1);
      if (this.#textOf(this.#follow(atoms + atom)) === name) return atom;
    }
    throw new Error(`could not find the engine's ${name}`);
  }

  /** Whether the object is of a built-in class, and has nothing that could make it pass for something else. */
  #isUnchanged(object: Word, objectClass: number): boolean {
    if (this.#read(this.#shapeOf(object) + ShapeField.keyCount) !== 0) return false;
    const prototype = this.#prototypeOf(object);
    const builtIn = this.#prototypes.get(objectClass);
    if (prototype === builtIn) return true;
    // A `Buffer` is a subclass.
    return (
      objectClass === ObjectClass.uint8Array &&
      prototype !== 0 &&
      this.#classOf(prototype) === ObjectClass.object &&
      this.#prototypeOf(prototype) === builtIn &&
      !this.#hasKey(prototype, this.#toStringTagAtom)
    );
  }

  #hasKey(object: Word, atom: number): boolean {
    const shape = this.#shapeOf(object);
    const keys = this.#keysOf(shape);
    const count = this.#read(shape + ShapeField.keyCount);
    for (let index = 0; index < count; index++) {
      if (this.#read(keys + index * KEY_WORDS + 1) === atom) return true;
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
    if (tag === Tag.undefined && this.#ids) return this.#node('"undefined"');

    if (tag === Tag.int) this.#output.ascii(String(payload));
    else if (tag === Tag.bool) this.#output.ascii(payload === 0 ? 'false' : 'true');
    else if (tag === Tag.null || tag === Tag.undefined) this.#output.ascii('null');
    else return (tag < Tag.first || tag > Tag.last) && this.#double(payload, tag);
    return true;
  }

  #double(payload: number, tag: number): boolean {
    const number = doubleOf(payload, tag);
    if (this.#ids && Object.is(number, -0)) return this.#node('"number","-0"');
    if (!Number.isFinite(number)) return this.#ids !== undefined && this.#node(`"number","${number}"`);
    this.#output.ascii(String(number));
    return true;
  }

  #node(parts: string): true {
    this.#output.ascii(OPEN_NODE);
    this.#output.ascii(parts);
    this.#output.ascii(CLOSE_NODE);
    return true;
  }

  #object(object: Word, depth: number): boolean {
    const id = this.#ids?.get(object);
    if (id !== undefined) return this.#node(`"ref",${id}`);
    this.#ids?.set(object, this.#ids.size);
    const objectClass = this.#classOf(object);
    const prototype = this.#prototypeOf(object);
    if (objectClass === ObjectClass.object)
      return prototype === this.#objectPrototype && this.#record(object, depth);
    if (objectClass !== ObjectClass.array) return this.#builtIn(object, objectClass, depth);
    const isDense = (this.#read(object + ObjectField.header) & DENSE_ARRAY) !== 0;
    return isDense && prototype === this.#arrayPrototype && this.#list(object, depth);
  }

  #builtIn(object: Word, objectClass: number, depth: number): boolean {
    if (!this.#isUnchanged(object, objectClass)) return false;
    if (objectClass === ObjectClass.uint8Array) return this.#bytes(object);
    if (!this.#ids) return false;
    if (objectClass === ObjectClass.date) return this.#date(object + ObjectField.state);
    const isMap = objectClass === ObjectClass.map;
    return (isMap || objectClass === ObjectClass.set) && this.#collection(object, isMap, depth);
  }

  #date(value: Word): boolean {
    const payload = this.#read(value);
    const tag = this.#read(value + 1);
    const time = tag === Tag.int ? payload : doubleOf(payload, tag);
    return this.#node(`"Date",${Number.isNaN(time) ? 'null' : time}`);
  }

  #bytes(view: Word): boolean {
    const buffer = this.#follow(this.#follow(view + ObjectField.state) + ViewField.buffer);
    const memory = this.#follow(buffer + ObjectField.state);
    const isFixed = this.#read(memory + BufferField.maxLength) === -1;
    const isDetached = (this.#read(memory + BufferField.flags) & 0xff) !== 0;
    if (this.#classOf(buffer) !== ObjectClass.arrayBuffer || !isFixed || isDetached) return false;
    // Views that share a buffer are written in another way.
    if (this.#buffers?.has(buffer)) return false;
    if (this.#ids) (this.#buffers ??= new Set()).add(buffer);

    const address = this.#read(view + ObjectField.elements);
    const length = this.#read(view + ObjectField.elementCount);
    if (this.#output.length + length > this.#maxBytes) return false;
    this.#output.ascii(OPEN_BYTES);
    this.#output.base64(this.#heap.bytes, address, length);
    this.#output.ascii(CLOSE_BYTES);
    return true;
  }

  #collection(collection: Word, isMap: boolean, depth: number): boolean {
    const state = this.#follow(collection + ObjectField.state);
    if (this.#read(state + CollectionField.size) > MAX_ENTRIES) return false;
    this.#output.ascii(OPEN_NODE);
    this.#output.ascii(isMap ? '"Map"' : '"Set"');
    const end = state + CollectionField.link;
    let entry = end;
    while ((entry = this.#follow(entry + EntryField.next)) !== end) {
      if ((this.#read(entry + EntryField.flags) & 0xff) !== 0) continue;
      this.#output.byte(COMMA);
      if (!this.#value(entry + EntryField.key, depth)) return false;
      if (!isMap) continue;
      this.#output.byte(COMMA);
      if (!this.#value(entry + EntryField.value, depth)) return false;
    }
    this.#output.ascii(CLOSE_NODE);
    return true;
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
        if (this.#ids) return false;
        continue;
      }
      if ((flags & KeyFlag.notPlainValue) !== 0) return false;
      const value = values + index * VALUE_WORDS;
      if (this.#read(value + 1) === Tag.undefined && !this.#ids) continue;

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
