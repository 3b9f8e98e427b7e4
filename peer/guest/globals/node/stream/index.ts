/**
 * `node:stream` and `node:stream/promises`. readable-stream is Node's own code, as of Node 18. This adds what that
 * lacks.
 * @module
 */
import './stand-ins.js';
import process from 'process';
import Stream from 'readable-stream/lib/stream.js';
import type { Duplex, DuplexOptions, Writable } from 'stream';
import type { Install } from '../../../lazy-modules/scope.js';
import type { AnyFunction } from '../errors.js';
import { addWebAdapters } from './web-adapters.js';

/** In bytes, as since Node 22. */
const DEFAULT_HIGH_WATER_MARK = 64 * 1024;

/** Two streams, each of which reads what is written to the other. */
function duplexPair(options?: DuplexOptions): Duplex[] {
  const waitingForRead: ((() => void) | undefined)[] = [];
  const sides: Duplex[] = [0, 1].map((own) => {
    const other = 1 - own;
    return new Stream.Duplex({
      ...options,
      read() {
        const done = waitingForRead[own];
        waitingForRead[own] = undefined;
        done?.();
      },
      write(chunk: Uint8Array, _encoding, done) {
        if (chunk.length === 0) return process.nextTick(done);
        waitingForRead[other] = done;
        sides[other]?.push(chunk);
      },
      final(done) {
        sides[other]?.on('end', done).push(null);
      },
    });
  });
  return sides;
}

/** Node now looks at the buffer after a write, so one that is done at once asks for no pause and no `drain`. */
function updateWritable(): void {
  const { write: writeAsBefore, destroy } = Stream.Writable.prototype as unknown as Record<
    string,
    AnyFunction
  >;
  function write(this: Writable & { _writableState: { needDrain: boolean } }, ...inputs: unknown[]): unknown {
    const state = this._writableState;
    const { needDrain } = state;
    if (writeAsBefore?.apply(this, inputs)) return true;
    const isFull = this.writableLength > 0 && this.writableLength >= this.writableHighWaterMark;
    if (isFull || this.destroyed || this.errored) return false;
    state.needDrain = needDrain;
    return true;
  }
  Object.assign(Stream.Writable.prototype, { write });
  // This `destroy` also fails the writes that are still buffered.
  Object.assign(Stream.Duplex.prototype, { write, destroy });
}

export const install: Install = () => {
  Stream.setDefaultHighWaterMark(false, DEFAULT_HIGH_WATER_MARK);
  updateWritable();
  addWebAdapters();
  Object.assign(Stream, {
    duplexPair,
    // readable-stream asks this of a chunk, and Node now takes every kind of view.
    _isUint8Array: (value: unknown) => ArrayBuffer.isView(value),
    _isArrayBufferView: (value: unknown) => ArrayBuffer.isView(value),
  });
  return { 'node:stream': Stream, 'node:stream/promises': Stream.promises };
};
