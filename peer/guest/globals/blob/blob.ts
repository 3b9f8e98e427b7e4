/**
 * `Blob` and `File`. Their bytes are in the peer's memory, and are never handed out uncopied.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';
import { load, setScope } from '../web-idl/neighbours.js';
import {
  bytesOf,
  coded,
  defineInterface,
  isObject,
  joinBytes,
  optionsOf,
  requireArguments,
  toText,
  toWellFormed,
  wrongType,
} from '../web-idl/web-idl.js';

/** A deep comparison cannot see private fields. As in Node, it tells two blobs apart by their size and type. */
const SIZE_AND_TYPE = Symbol('sizeAndType');

/** Gives nothing for a value that is no blob of this module. */
let bytesOfBlob!: (value: unknown) => Uint8Array | undefined;

function typeOf(given: unknown = ''): string {
  const type = toText(given);
  return /[^ -~]/.test(type) ? '' : type.toLowerCase();
}

function bytesOfPart(part: unknown, endings: string): Uint8Array {
  const bytes = bytesOfBlob(part) ?? bytesOf(part);
  if (bytes) return bytes;
  const text = toText(part);
  return load('text').encodeUtf8(endings === 'native' ? text.replaceAll('\r\n', '\n') : text);
}

class Blob {
  declare [SIZE_AND_TYPE]: string;
  #bytes!: Uint8Array;
  /** Where each part that it was made from ends. */
  readonly #partEnds: number[];
  readonly #type: string;

  constructor(parts: Iterable<unknown> = [], options?: BlobPropertyBag | null) {
    if (!isObject(parts) || !(Symbol.iterator in parts)) throw wrongType('sources', 'a sequence');
    const { type, endings = 'transparent' } = optionsOf(options);
    if (endings !== 'transparent' && endings !== 'native') {
      throw coded(new TypeError("The property 'options.endings' is invalid"), 'ERR_INVALID_ARG_VALUE');
    }
    const list = [...parts];
    const shared = list.length === 1 ? bytesOfBlob(list[0]) : undefined;
    this.#type = typeOf(type);
    const pieces = list.map((part) => bytesOfPart(part, endings));
    let end = 0;
    this.#partEnds = shared ? (list[0] as Blob).#partEnds : pieces.map(({ length }) => (end += length));
    this.#hold(shared ?? joinBytes(pieces));
  }

  static {
    bytesOfBlob = (value) => (isObject(value) && #bytes in value ? value.#bytes : undefined);
  }

  get size(): number {
    return this.#bytes.length;
  }

  get type(): string {
    return this.#type;
  }

  slice(start?: number, end?: number, type?: string): Blob {
    const slice = new Blob([], { type: typeOf(type) });
    slice.#hold(this.#bytes.subarray(start, end));
    return slice;
  }

  bytes(): Promise<Uint8Array> {
    return Promise.resolve(this.#bytes.slice());
  }

  arrayBuffer(): Promise<ArrayBuffer> {
    return Promise.resolve(this.#bytes.slice().buffer);
  }

  text(): Promise<string> {
    return Promise.resolve(load('text').decodeUtf8(this.#bytes));
  }

  stream(): ReadableStream<Uint8Array> {
    return load('web-streams').streamOfBytes(this.#bytes, this.#partEnds);
  }

  #hold(bytes: Uint8Array): void {
    this.#bytes = bytes;
    this[SIZE_AND_TYPE] = `${bytes.length} ${this.#type}`;
  }
}

class File extends Blob {
  readonly #name: string;
  readonly #lastModified: number;

  constructor(parts: Iterable<unknown>, name: string, options?: FilePropertyBag | null) {
    requireArguments(arguments.length, 'fileBits', 'fileName');
    super(parts, options);
    const { lastModified = Date.now() } = optionsOf(options);
    this.#name = toWellFormed(name);
    this.#lastModified = Number(lastModified) || 0;
  }

  get name(): string {
    return this.#name;
  }

  get lastModified(): number {
    return this.#lastModified;
  }
}

defineInterface(Blob, ['size', 'type']);
defineInterface(File, ['size', 'type', 'name', 'lastModified']);

const provided = { Blob, File, bytesOfBlob };

declare module '../web-idl/neighbours.js' {
  interface Neighbours {
    blob: typeof provided;
  }
}

export type { Blob, File };

export const install: Install = (given) => {
  setScope(given);
  return provided;
};
