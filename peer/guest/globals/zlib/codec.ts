/**
 * Compresses or decompresses data of any size, in steps that the worker takes one at a time. `node:zlib` and the
 * web's compression streams both stand on this. Output is made only as it is read, and counts as the peer's memory.
 * @module
 */
import { MAX_SLOW_BROTLI_BYTES } from '../../../../shared/brotli-params.js';
import type { Install } from '../../lazy-modules/scope.js';
import { scope, setScope } from '../web-idl/neighbours.js';
import { bytesOf, joinBytes, wrongType } from '../web-idl/web-idl.js';
import { RemoteEngine } from './remote-engine.js';
import {
  BROTLI_FINISH,
  BROTLI_FLUSH,
  BROTLI_QUALITY_PARAM,
  brotliQualityOf,
  COMPRESSORS,
  NO_FLUSH,
  NUMERIC_OPTIONS,
  stepBytesFor,
  ZLIB_FINISH,
  type CodecKind,
  type CodecSettings,
} from './steps.js';

export type CodecOptions = CodecSettings & { dictionary?: unknown; info?: boolean };

interface Job {
  input: Uint8Array;
  flush: number;
  isLast: boolean;
}

const NO_BYTES = new Uint8Array(0);

/** Brotli cannot pause within a block. Above this quality, large data is too slow to compress in the worker. */
const MAX_STEPWISE_QUALITY = 9;
const FALLBACK_QUALITY = 5;

/** JSON holds neither NaN, which Node takes as no value, nor an infinity, which it refuses. */
function settingsOf(options: CodecOptions): CodecSettings {
  const settings: CodecSettings = options.params ? { params: options.params } : {};
  for (const name of NUMERIC_OPTIONS) {
    const value = options[name];
    if (value === undefined || Number.isNaN(value)) continue;
    settings[name] = Math.abs(value) === Infinity ? Math.sign(value) * Number.MAX_VALUE : value;
  }
  return settings;
}

class Codec {
  /** How much of the input has been used. */
  takenBytes = 0;
  readonly #kind: CodecKind;
  readonly #settings: CodecSettings;
  readonly #dictionary: Uint8Array | undefined;
  #engine: RemoteEngine;
  /** A compressor's input waits here until a flush, so that a run seldom needs its engine across two turns. */
  #held: Uint8Array[] = [];
  #heldBytes = 0;
  #jobs: Job[] = [];
  #output: Uint8Array = NO_BYTES;
  #hasStarted = false;
  #hasEnded = false;

  constructor(kind: CodecKind, options: CodecOptions) {
    this.#kind = kind;
    this.#settings = settingsOf(options);
    this.#dictionary = bytesOf(options.dictionary)?.slice();
    if (options.dictionary !== undefined && !this.#dictionary) {
      throw wrongType('options.dictionary', 'an instance of Buffer, TypedArray, DataView, or ArrayBuffer');
    }
    this.#engine = new RemoteEngine(kind, this.#settings, this.#dictionary);
  }

  /** Whether all output has been read. Data that follows the end of a compressed stream is ignored. */
  get isFinished(): boolean {
    return this.#hasEnded && this.#output.length === 0;
  }

  /** `bytes` must not change afterwards. */
  write(bytes: Uint8Array, flush = this.#settings.flush ?? NO_FLUSH): void {
    this.#hold(bytes);
    const mayWait = flush === NO_FLUSH && COMPRESSORS.some((kind) => kind === this.#kind);
    if (!mayWait || this.#heldBytes > MAX_SLOW_BROTLI_BYTES) this.#release(flush, false);
  }

  end(bytes: Uint8Array = NO_BYTES): void {
    this.#hold(bytes);
    const finish = this.#kind.startsWith('Brotli') ? BROTLI_FINISH : ZLIB_FINISH;
    this.#release(this.#settings.finishFlush ?? finish, true);
  }

  /** As `end`, but has the host compress what Brotli could not do in one step, so that the bytes are Node's. */
  async endSlowly(bytes: Uint8Array = NO_BYTES): Promise<void> {
    this.#hold(bytes);
    const size = this.#heldBytes;
    const isPlain = !this.#hasStarted && !this.#dictionary && this.#settings.finishFlush === undefined;
    const isSlow = this.#kind === 'BrotliCompress' && size > stepBytesFor(this.#kind, this.#settings);
    if (!isPlain || !isSlow || size > MAX_SLOW_BROTLI_BYTES) return this.end();
    const request = { input: this.#takeHeld(), params: this.#settings.params };
    this.close();
    this.#output = (await scope.runSlowTask('brotliCompress', request)) as Uint8Array;
    this.takenBytes = size;
    this.#hasEnded = true;
  }

  /** Gives nothing when what has been written has no more output. Throws zlib's error for bad data. */
  read(maxBytes: number): Uint8Array | undefined {
    while (this.#output.length === 0 && this.#jobs.length > 0) this.#takeStep(this.#jobs[0] as Job);
    if (this.#output.length === 0) return undefined;
    const part = this.#output.subarray(0, maxBytes);
    this.#output = this.#output.subarray(part.length);
    return part;
  }

  /** Call it only after a flush whose output has been read. */
  setLevel(level: number, strategy: number): void {
    this.#engine.setLevel(level, strategy);
    this.#settings.level = level;
  }

  close(): void {
    this.#jobs = [];
    this.#engine.close();
  }

  #hold(bytes: Uint8Array): void {
    if (bytes.length === 0 || this.#hasEnded) return;
    this.#held.push(bytes);
    this.#heldBytes += bytes.length;
  }

  #takeHeld(): Uint8Array {
    const held = this.#held;
    this.#held = [];
    this.#heldBytes = 0;
    return held.length === 1 ? (held[0] as Uint8Array) : joinBytes(held);
  }

  #release(flush: number, isLast: boolean): void {
    if (this.#hasEnded) return;
    if (!this.#hasStarted && this.#kind === 'BrotliCompress') this.#lowerQualityIfSlow();
    this.#hasStarted = true;
    this.#jobs.push({ input: this.#takeHeld(), flush, isLast });
  }

  #lowerQualityIfSlow(): void {
    const settings = this.#settings;
    const fitsOneStep = this.#heldBytes <= stepBytesFor(this.#kind, settings);
    if (fitsOneStep || brotliQualityOf(settings) <= MAX_STEPWISE_QUALITY) return;
    settings.params = { ...settings.params, [BROTLI_QUALITY_PARAM]: FALLBACK_QUALITY };
    this.#engine.close();
    this.#engine = new RemoteEngine(this.#kind, settings, this.#dictionary);
  }

  #takeStep(job: Job): void {
    const input = job.input.subarray(0, stepBytesFor(this.#kind, this.#settings));
    const wanted = input.length === job.input.length ? job.flush : NO_FLUSH;
    // Brotli would save its work for one long step.
    const flush = wanted === NO_FLUSH && this.#kind === 'BrotliCompress' ? BROTLI_FLUSH : wanted;
    const { takenBytes, hasMoreOutput, output } = this.#engine.process(input, flush);
    this.#output = output;
    this.takenBytes += takenBytes;
    job.input = job.input.subarray(takenBytes);
    if (hasMoreOutput) return;
    if (job.input.length === 0) this.#jobs.shift();
    this.#hasEnded = takenBytes < input.length || (job.isLast && job.input.length === 0);
    if (this.#hasEnded) this.close();
  }
}

const provided = { Codec };

declare module '../web-idl/neighbours.js' {
  interface Neighbours {
    codec: typeof provided;
  }
}

export type { Codec };

export const install: Install = (given) => {
  setScope(given);
  return provided;
};
