/**
 * `TextEncoderStream`, `TextDecoderStream`, `CompressionStream` and `DecompressionStream`.
 * @module
 */
import {
  ReadableStream,
  TransformStream,
  WritableStream,
  type ReadableStreamDefaultController,
  type WritableStreamDefaultController,
} from 'web-streams-polyfill';
import { load } from '../web-idl/neighbours.js';
import { bytesOf, coded, defineInterface, toText, wrongType } from '../web-idl/web-idl.js';
import type { CodecKind } from '../zlib/steps.js';

interface Pair {
  readable: unknown;
  writable: unknown;
}

/** For each format, what compresses it and what decompresses it. */
const FORMATS = new Map<string, [CodecKind, CodecKind]>([
  ['gzip', ['Gzip', 'Gunzip']],
  ['deflate', ['Deflate', 'Inflate']],
  ['deflate-raw', ['DeflateRaw', 'InflateRaw']],
  ['brotli', ['BrotliCompress', 'BrotliDecompress']],
]);

/** As zlib's own chunks in Node. */
const CHUNK_BYTES = 16 * 1024;

/** How many chunks of output are made before anything reads them. */
const CHUNKS_AHEAD = 4;

const pairs = new WeakMap<object, Pair>();

/** Gives a class the `readable` and `writable` that its constructor puts in `pairs`. */
function defineTransform(Class: { name: string; prototype: object }, shown: string[] = []): void {
  for (const side of ['readable', 'writable'] as const) {
    Object.defineProperty(Class.prototype, side, {
      configurable: true,
      get(this: object) {
        return (pairs.get(this) as Pair)[side];
      },
    });
  }
  defineInterface(Class, [...shown, 'readable', 'writable']);
}

/** `convert` is called for each chunk, and once more at the end. What is empty is not passed on. */
function converting(convert: (chunk: unknown, isEnd: boolean) => string | Uint8Array): Pair {
  function pass(output: string | Uint8Array, controller: { enqueue(chunk: unknown): void }): void {
    if (output.length > 0) controller.enqueue(output);
  }
  return new TransformStream({
    transform: (chunk, controller) => pass(convert(chunk, false), controller),
    flush: (controller) => pass(convert(undefined, true), controller),
  });
}

export class TextEncoderStream {
  constructor() {
    // The first half of a pair of surrogates waits for the next chunk.
    let held = '';
    const pair = converting((chunk, isEnd) => {
      const text = isEnd ? held : held + toText(chunk);
      held = !isEnd && /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : '';
      return load('text').encodeUtf8(text.slice(0, text.length - held.length));
    });
    pairs.set(this, pair);
  }

  get encoding(): string {
    return 'utf-8';
  }
}

export class TextDecoderStream {
  readonly #decoder: TextDecoder;

  constructor(label?: string, options?: TextDecoderOptions) {
    const decoder = (this.#decoder = new (load('text').TextDecoder)(label, options));
    const pair = converting((chunk, isEnd) =>
      isEnd ? decoder.decode() : decoder.decode(chunk ?? null, { stream: true }),
    );
    pairs.set(this, pair);
  }

  get encoding(): string {
    return this.#decoder.encoding;
  }

  get fatal(): boolean {
    return this.#decoder.fatal;
  }

  get ignoreBOM(): boolean {
    return this.#decoder.ignoreBOM;
  }
}

/** As the standard asks, bad data is a `TypeError`. It keeps zlib's code. */
function asTypeError(thrown: unknown): unknown {
  const { errno, code, message } = thrown as Error & { errno?: number; code: string };
  return errno === undefined ? thrown : coded(new TypeError(message, { cause: thrown }), code);
}

/**
 * Output is made only as it is read, so a reader can stop a bomb. As in Node, a write does not wait for a reader:
 * programs often write everything, and read afterwards.
 */
function coding(format: string, direction: 0 | 1): Pair {
  const kind = FORMATS.get(toText(format))?.[direction];
  if (!kind) {
    throw coded(
      new TypeError(`The argument 'format' is invalid. Received '${format}'`),
      'ERR_INVALID_ARG_VALUE',
    );
  }
  const codec = new (load('codec').Codec)(kind, {});
  let reading: ReadableStreamDefaultController<Uint8Array>;
  let writing: WritableStreamDefaultController;
  let isDone = false;

  function stop(): void {
    isDone = true;
    codec.close();
  }

  function pump(): void {
    try {
      while (!isDone && (reading.desiredSize ?? 0) > 0) {
        const output = codec.read(CHUNK_BYTES);
        if (!output) break;
        reading.enqueue(output.slice());
      }
    } catch (thrown) {
      const error = asTypeError(thrown);
      stop();
      reading.error(error);
      writing.error(error);
      throw error;
    }
    if (isDone || !codec.isFinished) return;
    stop();
    reading.close();
  }

  const readable = new ReadableStream<Uint8Array>(
    {
      start: (controller) => void (reading = controller),
      pull: pump,
      cancel(reason) {
        stop();
        writing.error(reason);
      },
    },
    { highWaterMark: CHUNKS_AHEAD },
  );
  const writable = new WritableStream({
    start: (controller) => void (writing = controller),
    write(chunk) {
      const bytes = typeof chunk === 'string' ? load('text').encodeUtf8(chunk) : bytesOf(chunk)?.slice();
      if (bytes) {
        codec.write(bytes);
        return pump();
      }
      const error = wrongType('chunk', 'an ArrayBuffer or a view of one');
      stop();
      reading.error(error);
      throw error;
    },
    async close() {
      await codec.endSlowly();
      pump();
    },
    abort(reason) {
      stop();
      reading.error(reason);
    },
  });
  return { readable, writable };
}

export class CompressionStream {
  constructor(format: string) {
    pairs.set(this, coding(format, 0));
  }
}

export class DecompressionStream {
  constructor(format: string) {
    pairs.set(this, coding(format, 1));
  }
}

defineTransform(TextEncoderStream, ['encoding']);
defineTransform(TextDecoderStream, ['encoding', 'fatal', 'ignoreBOM']);
defineTransform(CompressionStream);
defineTransform(DecompressionStream);
