/**
 * One of Node's zlib engines, driven a bounded step at a time.
 *
 * Node's public functions either take all of the input at once or are asynchronous. So this uses the handle under a
 * stream, as Node's own `gzipSync` does. The tests that compare with Node would show a change in it.
 * @module
 */
import type * as Zlib from 'node:zlib';
import {
  BROTLI_FINISH,
  BROTLI_FLUSH,
  NUMERIC_OPTIONS,
  STEP_HEADER_BYTES,
  stepBytesFor,
  SYNC_FLUSH,
  type CodecKind,
  type CodecSettings,
} from '../../guest/globals/zlib/steps.js';
import { checkBrotliParams } from '../../../shared/brotli-params.js';
import { bytesOf } from './inputs.js';

interface Handle {
  onerror: (message: string, errno: number, code: string) => void;
  writeSync(
    flush: number,
    input: Uint8Array,
    inputOffset: number,
    inputLength: number,
    output: Uint8Array,
    outputOffset: number,
    outputLength: number,
  ): void;
  params(level: number, strategy: number): void;
  close(): void;
}

interface NodeStream {
  _handle: Handle;
  /** After a write: the room left in the output, and the bytes left in the input. */
  _writeState: Uint32Array;
}

/** Node's default. The bytes of level 0 depend on it. */
const CHUNK_BYTES = 16 * 1024;

/** A step ends once it has made this much, so a bomb fills the peer's memory and not the worker's. */
const MAX_STEP_OUTPUT_BYTES = 1024 * 1024;

const MAX_ZLIB_FLUSH = 5;

export function nodeZlib(): typeof Zlib {
  return process.getBuiltinModule('node:zlib');
}

function settingsOf(kind: CodecKind, given: unknown): CodecSettings {
  const source = Object(given) as CodecSettings;
  const settings: CodecSettings = Object.fromEntries(NUMERIC_OPTIONS.map((name) => [name, source[name]]));
  // Node allocates a buffer of this size, which is not used here.
  if (typeof settings.chunkSize === 'number') settings.chunkSize = Math.min(settings.chunkSize, CHUNK_BYTES);
  if (kind.startsWith('Brotli'))
    settings.params = checkBrotliParams(source.params, kind === 'BrotliCompress');
  return settings;
}

export class ZlibEngine {
  readonly #kind: CodecKind;
  readonly #settings: CodecSettings;
  readonly #stream: NodeStream;
  /** zlib keeps a pointer to its last output, and may write there when its level changes. So that must stay allocated. */
  readonly #chunk = Buffer.alloc(CHUNK_BYTES);
  #isFlushed = false;
  #error: Error | undefined;

  /** Node checks the settings. */
  constructor(kind: CodecKind, settings: unknown, dictionary: Uint8Array | undefined) {
    this.#kind = kind;
    this.#settings = settingsOf(kind, settings);
    this.#stream = nodeZlib()[`create${kind}`]({ ...this.#settings, dictionary }) as unknown as NodeStream;
    this.#stream._handle.onerror = (message, errno, code) => {
      this.#error ??= Object.assign(new Error(message), { errno, code });
    };
  }

  /** Gives a step's header and output. Output that came before an error is given first, and the next step throws. */
  process(given: unknown, flush: unknown): Uint8Array {
    const input = bytesOf(given, stepBytesFor(this.#kind, this.#settings), 'a step of compression');
    const flushKind = this.#checkFlush(flush);
    const header = Buffer.alloc(STEP_HEADER_BYTES);
    const parts = [header];
    let taken = 0;
    let isFull = true;
    while (isFull && !this.#error && parts.length * CHUNK_BYTES <= MAX_STEP_OUTPUT_BYTES) {
      this.#stream._handle.writeSync(
        flushKind,
        input,
        taken,
        input.length - taken,
        this.#chunk,
        0,
        CHUNK_BYTES,
      );
      if (this.#error) break;
      const [room = 0, left = 0] = this.#stream._writeState;
      parts.push(Buffer.from(this.#chunk.subarray(0, CHUNK_BYTES - room)));
      taken = input.length - left;
      isFull = room === 0;
    }
    this.#isFlushed = flushKind === SYNC_FLUSH && taken === input.length && !isFull;
    if (this.#error && parts.length === 1) throw this.#error;
    header.writeUInt8(Number(isFull), header.writeUInt32BE(taken));
    return Buffer.concat(parts);
  }

  setLevel(level: unknown, strategy: unknown): void {
    const isInRange = (value: unknown, min: number, max: number): value is number =>
      Number.isInteger(value) && (value as number) >= min && (value as number) <= max;
    if (this.#kind.startsWith('Brotli') || !isInRange(level, -1, 9) || !isInRange(strategy, 0, 4)) {
      throw new RangeError("params takes one of zlib's levels and one of its strategies");
    }
    // Otherwise zlib would go on reading an input that is gone.
    if (!this.#isFlushed) throw new Error('params takes effect only after a flush');
    this.#stream._handle.params(level, strategy);
    this.#settings.level = level;
  }

  close(): void {
    this.#stream._handle.close();
  }

  /** Node aborts the process on a kind that it does not know. Without a flush, Brotli saves up work for one long step. */
  #checkFlush(flush: unknown): number {
    const min = this.#kind === 'BrotliCompress' ? BROTLI_FLUSH : 0;
    const max = this.#kind.startsWith('Brotli') ? BROTLI_FINISH : MAX_ZLIB_FLUSH;
    if (typeof flush === 'number' && Number.isInteger(flush) && flush >= min && flush <= max) return flush;
    throw new RangeError(`the kind of a flush must be from ${min} to ${max} in a peer`);
  }
}
