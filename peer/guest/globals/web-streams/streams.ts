/**
 * The web's stream classes, from web-streams-polyfill, and those that convert text or compress.
 * @module
 */
import * as polyfill from 'web-streams-polyfill';
import type { Install } from '../../lazy-modules/scope.js';
import { setScope } from '../web-idl/neighbours.js';
import { showInLogs } from '../web-idl/web-idl.js';
import {
  CompressionStream,
  DecompressionStream,
  TextDecoderStream,
  TextEncoderStream,
} from './transforms.js';

/** The polyfill's own fields. No public member tells these. */
interface Internals {
  locked: boolean;
  readable: unknown;
  writable: unknown;
  highWaterMark: number;
  _state: string;
  _disturbed: boolean;
  _backpressure: boolean;
  _readableStreamController: unknown;
}

function show(Class: { prototype: object }, fieldsOf: (stream: Internals) => object): void {
  showInLogs(Class, (stream) => fieldsOf(stream as Internals));
}

show(polyfill.ReadableStream, ({ locked, _state, _readableStreamController }) => ({
  locked,
  state: _state,
  supportsBYOB: _readableStreamController instanceof polyfill.ReadableByteStreamController,
}));
show(polyfill.WritableStream, ({ locked, _state }) => ({ locked, state: _state }));
show(polyfill.TransformStream, ({ readable, writable, _backpressure }) => ({
  readable,
  writable,
  backpressure: _backpressure,
}));
for (const Strategy of [polyfill.CountQueuingStrategy, polyfill.ByteLengthQueuingStrategy]) {
  show(Strategy, ({ highWaterMark }) => ({ highWaterMark }));
}

/** A byte stream of copies of `bytes`. As on Node, each part that they were made from is one chunk. */
function streamOfBytes(bytes: Uint8Array, partEnds: number[] = []): ReadableStream<Uint8Array> {
  let offset = 0;
  let part = 0;
  const stream = new polyfill.ReadableStream({
    type: 'bytes',
    pull(controller) {
      while ((partEnds[part] ?? Infinity) <= offset) part++;
      const end = partEnds[part] ?? bytes.length;
      if (offset < bytes.length) return controller.enqueue(bytes.slice(offset, (offset = end)));
      controller.close();
      controller.byobRequest?.respond(0);
    },
  });
  return stream as unknown as ReadableStream<Uint8Array>;
}

/** A byte stream that reads a chunk only when one is asked for. */
function streamOfChunks(
  chunks: Required<Pick<AsyncIterator<Uint8Array>, 'next' | 'return'>>,
): ReadableStream<Uint8Array> {
  let isCancelled = false;
  const stream = new polyfill.ReadableStream({
    type: 'bytes',
    async pull(controller) {
      let step = await chunks.next();
      // A byte stream takes no empty chunk.
      while (!step.done && step.value.length === 0) step = await chunks.next();
      if (isCancelled) return;
      if (!step.done) return controller.enqueue(step.value);
      controller.close();
      controller.byobRequest?.respond(0);
    },
    async cancel() {
      isCancelled = true;
      await chunks.return();
    },
  });
  return stream as unknown as ReadableStream<Uint8Array>;
}

/** Whether anything has read from the stream, or cancelled it. */
function isDisturbed(stream: ReadableStream): boolean {
  return (stream as unknown as Internals)._disturbed;
}

declare module '../web-idl/neighbours.js' {
  interface Neighbours {
    'web-streams': StreamsModule;
  }
}

interface StreamsModule {
  ReadableStream: typeof ReadableStream & { from(items: AsyncIterable<unknown>): ReadableStream };
  TransformStream: typeof TransformStream;
  streamOfBytes: typeof streamOfBytes;
  streamOfChunks: typeof streamOfChunks;
  isDisturbed: typeof isDisturbed;
}

export const install: Install = (scope) => {
  setScope(scope);
  const classes = {
    ...polyfill,
    TextEncoderStream,
    TextDecoderStream,
    CompressionStream,
    DecompressionStream,
  };
  return { ...classes, 'node:stream/web': classes, streamOfBytes, streamOfChunks, isDisturbed };
};
