/**
 * Reads and closes whatever the application gives as a stream: an async iterable, or a stream of Node's or the web's.
 * @module
 */
import { Readable } from 'node:stream';

export interface Source {
  next: () => PromiseLike<IteratorResult<unknown>> | IteratorResult<unknown>;
  /** It may be called at any time, before the first `next` and during one too. */
  close: () => unknown;
}

/** An object that says what its JSON is crosses as that. */
export function isStream(value: object): value is AsyncIterable<unknown> {
  const members = value as Partial<AsyncIterable<unknown> & { toJSON: unknown }>;
  return typeof members[Symbol.asyncIterator] === 'function' && typeof members.toJSON !== 'function';
}

/** Known by its method, since naming the class would load it. */
export function isWebStream(value: object): value is ReadableStream<unknown> {
  return typeof (value as Partial<ReadableStream>).getReader === 'function';
}

function openWebStream(stream: ReadableStream<unknown>): Source {
  let reader: ReadableStreamDefaultReader<unknown> | undefined;
  return {
    next: () => (reader ??= stream.getReader()).read() as Promise<IteratorResult<unknown>>,
    close: () => (reader ?? stream).cancel(),
  };
}

/** Reads nothing yet. */
export function openSource(stream: AsyncIterable<unknown>): Source {
  if (isWebStream(stream)) return openWebStream(stream);
  let iterator: AsyncIterator<unknown> | undefined;
  const opened = (): AsyncIterator<unknown> => (iterator ??= stream[Symbol.asyncIterator]());
  if (!(stream instanceof Readable)) return { next: () => opened().next(), close: () => opened().return?.() };
  // Until it is read, its error would be thrown in the application. The first `next` still gives that error.
  stream.on('error', () => undefined);
  // Its iterator would wait for a pending read, and does nothing if it has not begun.
  return { next: () => opened().next(), close: () => stream.destroy() };
}

/** Closes the streams of an answer that came after its call had ended: the answer itself, or its fields. */
export function discardStreamsIn(answer: unknown): void {
  if (typeof answer !== 'object' || answer === null || ArrayBuffer.isView(answer)) return;
  const close = async (value: unknown): Promise<unknown> =>
    typeof value === 'object' && value !== null && isStream(value) && (await openSource(value).close());
  const closeAll = async (): Promise<unknown> =>
    Promise.allSettled((isStream(answer) ? [answer] : Object.values(answer)).map(close));
  // Nobody is left to hear of a failure.
  closeAll().catch(() => undefined);
}
