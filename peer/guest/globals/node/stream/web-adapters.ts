/**
 * `toWeb` and `fromWeb`, which convert between Node's streams and the web's. readable-stream leaves them out.
 * @module
 */
import { Buffer } from 'buffer';
import process from 'process';
import Stream from 'readable-stream/lib/stream.js';
import type { DuplexOptions, Readable, ReadableOptions, Writable, WritableOptions } from 'stream';
import { checkObject, invalidType, unavailableError, type AnyFunction } from '../errors.js';

const PROMISIFIED = Symbol.for('nodejs.util.promisify.custom');

type Done = (error?: Error | null) => void;

function asAbort(error: NodeJS.ErrnoException): Error {
  if (error.code !== 'ERR_STREAM_PREMATURE_CLOSE') return error;
  const aborted = new Error('The operation was aborted', { cause: error });
  return Object.assign(aborted, { code: 'ABORT_ERR', name: 'AbortError' });
}

/** The callback runs outside the promise, so that what it throws is not taken for a rejection. */
function report(outcome: Promise<unknown>, done: Done): void {
  outcome.then(
    () => process.nextTick(done),
    (error) => process.nextTick(done, error),
  );
}

function readableToWeb(source: Readable, options?: { strategy?: QueuingStrategy }): ReadableStream {
  if (typeof source?.read !== 'function') {
    throw invalidType('streamReadable', 'an stream.Readable', source);
  }
  const { readableObjectMode: isObjects, readableHighWaterMark: highWaterMark } = source;
  let isCancelled = false;
  function start(controller: ReadableStreamDefaultController): void {
    source.pause();
    Stream.finished(source, { writable: false }, (error) => {
      if (isCancelled) return;
      if (error) controller.error(asAbort(error));
      else controller.close();
    });
    source.on('data', (chunk: unknown) => {
      if (isCancelled) return;
      controller.enqueue(Buffer.isBuffer(chunk) && !isObjects ? new Uint8Array(chunk) : chunk);
      if ((controller.desiredSize ?? 0) <= 0) source.pause();
    });
  }
  function cancel(reason: Error | undefined): void {
    isCancelled = true;
    source.destroy(reason);
  }
  const size = (chunk: Uint8Array): number => (isObjects ? 1 : chunk.length);
  const strategy = options?.strategy ?? { highWaterMark, size };
  return new ReadableStream({ start, pull: () => void source.resume(), cancel }, strategy);
}

function writableToWeb(sink: Writable): WritableStream {
  if (typeof sink?.write !== 'function') throw invalidType('streamWritable', 'an stream.Writable', sink);
  const finished = Stream.promises.finished(sink, { readable: false }).catch((error: Error) => {
    throw asAbort(error);
  });
  let onDrain: (() => void) | undefined;
  let onFailure: ((error: unknown) => void) | undefined;
  sink.on('drain', () => onDrain?.());
  const underlying: UnderlyingSink<unknown> = {
    start(controller) {
      finished.catch((error) => {
        controller.error(error);
        onFailure?.(error);
      });
    },
    write(chunk) {
      if (sink.write(chunk)) return undefined;
      return new Promise((resolve, reject) => ([onDrain, onFailure] = [resolve, reject]));
    },
    close() {
      sink.end();
      return finished;
    },
    abort: (reason: Error | undefined) => void sink.destroy(reason),
  };
  return new WritableStream(underlying, { highWaterMark: sink.writableHighWaterMark });
}

function reading(
  source: ReadableStream,
  name: string,
): ReadableOptions & { close(reason: unknown): Promise<void> } {
  if (typeof source?.getReader !== 'function')
    throw invalidType(name, 'an instance of ReadableStream', source);
  const reader = source.getReader();
  return {
    read() {
      reader.read().then(
        ({ done, value }) => this.push(done ? null : value),
        (error: Error) => this.destroy(error),
      );
    },
    close: (reason) => reader.cancel(reason),
  };
}

function writing(
  sink: WritableStream,
  name: string,
): WritableOptions & { close(reason: unknown): Promise<void> } {
  if (typeof sink?.getWriter !== 'function') throw invalidType(name, 'an instance of WritableStream', sink);
  const writer = sink.getWriter();
  return {
    write: (chunk, _encoding, done) =>
      report(
        writer.ready.then(() => writer.write(chunk)),
        done,
      ),
    final: (done) => report(writer.close(), done),
    close: (reason) => (reason ? writer.abort(reason) : writer.close()),
  };
}

/** The options of a Node stream over these ends. Destroying it closes them, which fails if they have ended already. */
function over(options: object = {}, ...ends: { close(reason: unknown): Promise<void> }[]): DuplexOptions {
  function destroy(error: Error | null, done: Done): void {
    report(Promise.allSettled(ends.map((end) => end.close(error ?? undefined))), () => done(error));
  }
  return Object.assign({ allowHalfOpen: false }, options, ...ends, { destroy }) as DuplexOptions;
}

/** These ask a web stream about its state, through members that only Node's own web streams have. */
function refuseWebStreams(owner: object, ownerName: string, names: string[]): void {
  for (const name of names) {
    const original = Reflect.get(owner, name) as AnyFunction;
    function checked(...inputs: unknown[]): unknown {
      const stream = Object(inputs[name === 'addAbortSignal' ? 1 : 0]) as object;
      const isWebStream = !('pipe' in stream) && ('getReader' in stream || 'getWriter' in stream);
      if (isWebStream) throw unavailableError(`${ownerName}.${name} for a web stream`);
      return original(...inputs);
    }
    Object.defineProperty(checked, PROMISIFIED, {
      configurable: true,
      get: (): unknown => Reflect.get(original, PROMISIFIED),
    });
    Reflect.set(owner, name, checked);
  }
}

export function addWebAdapters(): void {
  refuseWebStreams(Stream, 'stream', [
    'finished',
    'addAbortSignal',
    'isDisturbed',
    'isErrored',
    'isReadable',
    'isWritable',
  ]);
  refuseWebStreams(Stream.promises, 'stream.promises', ['finished']);
  const { Readable, Writable, Duplex } = Stream;
  Object.assign(Readable, {
    toWeb: readableToWeb,
    fromWeb: (source: ReadableStream, options?: object) =>
      new Readable(over(options, reading(source, 'readableStream')) as ReadableOptions),
  });
  Object.assign(Writable, {
    toWeb: writableToWeb,
    fromWeb: (sink: WritableStream, options?: object) =>
      new Writable(over(options, writing(sink, 'writableStream')) as WritableOptions),
  });
  Object.assign(Duplex, {
    toWeb: (duplex: Readable & Writable) => ({
      writable: writableToWeb(duplex),
      readable: readableToWeb(duplex),
    }),
    fromWeb(pair: ReadableWritablePair, options?: object) {
      checkObject(pair, 'pair');
      return new Duplex(
        over(options, reading(pair.readable, 'pair.readable'), writing(pair.writable, 'pair.writable')),
      );
    },
  });
}
