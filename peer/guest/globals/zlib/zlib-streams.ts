/**
 * The stream classes of `node:zlib`.
 * @module
 */
import { Buffer } from 'buffer';
import { finished, Transform, type TransformCallback, type TransformOptions } from 'stream';
import type { Install } from '../../lazy-modules/scope.js';
import { load, setScope } from '../web-idl/neighbours.js';
import type { Codec, CodecOptions } from './codec.js';
import { BROTLI_FLUSH, CODEC_KINDS, SYNC_FLUSH, type CodecKind } from './steps.js';

type Options = CodecOptions & TransformOptions;

const DEFAULT_CHUNK_BYTES = 16 * 1024;
const FULL_FLUSH = 3;

/** A flush travels as an empty chunk, so that it keeps its place among the writes. */
const flushes = new WeakMap<Uint8Array, { kind: number; afterwards: (() => void) | undefined }>();

class ZlibBase extends Transform {
  readonly #kind: CodecKind;
  readonly #options: Options;
  #codec: Codec;
  /** Goes on with the output of the current write, once the reader wants more. */
  #resume: (() => void) | undefined;

  constructor(kind: CodecKind, options: Options) {
    // In these options `flush` is a number, which a Transform does not take.
    super({
      ...options,
      flush: undefined,
      encoding: undefined,
      objectMode: false,
      writableObjectMode: false,
    });
    this.#kind = kind;
    this.#options = options;
    this.#codec = new (load('codec').Codec)(kind, options);
  }

  get bytesWritten(): number {
    return this.#codec.takenBytes;
  }

  override _transform(chunk: Buffer, _encoding: string, done: TransformCallback): void {
    const flush = flushes.get(chunk);
    this.#codec.write(new Uint8Array(chunk), flush?.kind);
    queueMicrotask(() => this.#drain(done, flush?.afterwards));
  }

  override _flush(done: TransformCallback): void {
    this.#codec.endSlowly().then(() => this.#drain(done), done);
  }

  /** As in Node, `finish` does not wait for the last output to be read. */
  override _final(done: () => void): void {
    done();
  }

  override _read(size: number): void {
    const resume = this.#resume;
    this.#resume = undefined;
    if (resume) queueMicrotask(resume);
    else super._read(size);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#codec.close();
    done(error);
  }

  flush(kind?: number | (() => void), callback?: () => void): void {
    if (typeof kind === 'function') return this.flush(undefined, kind);
    this.#writeFlush(kind ?? (this.#kind.startsWith('Brotli') ? BROTLI_FLUSH : FULL_FLUSH), callback);
  }

  params(level: number, strategy: number, callback?: () => void): void {
    // Throws now if either is out of range.
    new (load('codec').Codec)('Deflate', { level, strategy }).close();
    this.#writeFlush(SYNC_FLUSH, callback, () => this.#codec.setLevel(level, strategy));
  }

  reset(): void {
    this.#codec.close();
    this.#codec = new (load('codec').Codec)(this.#kind, this.#options);
  }

  close(callback?: (error?: Error | null) => void): void {
    if (callback) finished(this, callback);
    this.destroy();
  }

  #writeFlush(kind: number, callback: (() => void) | undefined, afterwards?: () => void): void {
    if (!this.writableEnded) {
      const marker = Buffer.alloc(0);
      flushes.set(marker, { kind, afterwards });
      this.write(marker, callback);
    } else if (callback && this.writableFinished) queueMicrotask(callback);
    else if (callback) this.once('end', callback);
  }

  #drain(done: TransformCallback, afterwards?: () => void): void {
    const chunkBytes = this.#options.chunkSize || DEFAULT_CHUNK_BYTES;
    while (!this.destroyed) {
      let part: Uint8Array | undefined;
      try {
        part = this.#codec.read(chunkBytes);
        if (!part) afterwards?.();
      } catch (error) {
        return done(error as Error);
      }
      if (!part) break;
      if (this.push(Buffer.from(part)) || part.length < chunkBytes) continue;
      this.#resume = () => this.#drain(done, afterwards);
      return;
    }
    if (this.#codec.isFinished) this.push(null);
    done();
  }
}

/** Like Node's, the class also works without `new`. */
function classFor(kind: CodecKind): unknown {
  class OfKind extends ZlibBase {
    constructor(options?: Options | null) {
      super(kind, options ?? {});
    }
  }
  Object.defineProperty(OfKind, 'name', { value: kind });
  const Callable = new Proxy(OfKind, {
    apply: (_target, _self, [options]) => new OfKind(options as Options),
  });
  return (OfKind.prototype.constructor = Callable);
}

export const install: Install = (scope) => {
  setScope(scope);
  return Object.fromEntries(CODEC_KINDS.map((kind) => [kind, classFor(kind)]));
};
