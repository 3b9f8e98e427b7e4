/**
 * `structuredClone`, and what it can transfer: buffers, ports and streams.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';
import { load, setScope } from '../web-idl/neighbours.js';
import { isObject, optionsOf, requireArguments, tagOf, wrongType } from '../web-idl/web-idl.js';
import { clone, copyBuffer, refusal, type Copies } from './clone.js';

/** What takes an object's place, and a function that takes the original away once the whole value has been copied. */
type Transfer = [successor: object, commit: () => void];

type Detachable = ArrayBuffer & { transfer?: (length: number) => ArrayBuffer };

function cloningStream(): TransformStream {
  return new (load('web-streams').TransformStream)({
    transform: (chunk, controller) => controller.enqueue(clone(chunk, new Map())),
  });
}

/** The pipe passes a failure on to the successor, so its own promise has nothing to add. */
function pipeQuietly(source: ReadableStream, target: WritableStream): void {
  source.pipeTo(target).catch(() => undefined);
}

function prepareStream(stream: ReadableStream | WritableStream): Transfer {
  if (stream.locked) throw refusal('Cannot transfer a locked stream');
  const { readable, writable } = cloningStream();
  return 'getReader' in stream
    ? [readable, () => pipeQuietly(stream, writable)]
    : [writable, () => pipeQuietly(readable, stream)];
}

function prepareTransformStream(stream: TransformStream): Transfer {
  const [readable, commitReadable] = prepareStream(stream.readable);
  const [writable, commitWritable] = prepareStream(stream.writable);
  const sides = { readable: { value: readable }, writable: { value: writable } };
  function commit(): void {
    commitReadable();
    commitWritable();
  }
  return [Object.defineProperties(cloningStream(), sides), commit];
}

function prepareTransfer(item: unknown): Transfer {
  switch (tagOf(item)) {
    case 'ArrayBuffer':
      return [copyBuffer(item as ArrayBuffer), () => void (item as Detachable).transfer?.(0)];
    case 'MessagePort':
      return load('messaging').preparePortTransfer(item as object);
    case 'ReadableStream':
    case 'WritableStream':
      return prepareStream(item as ReadableStream | WritableStream);
    case 'TransformStream':
      return prepareTransformStream(item as TransformStream);
    default:
      throw refusal('Found invalid object in transferList.');
  }
}

function structuredClone(value: unknown, options?: { transfer?: Iterable<unknown> } | null): unknown {
  requireArguments(arguments.length, 'value');
  const { transfer = [] } = optionsOf(options);
  if (!isObject(transfer) || !(Symbol.iterator in transfer))
    throw wrongType('options.transfer', 'a sequence');
  const copies: Copies = new Map();
  const commits = [...transfer].map((item) => {
    if (copies.has(item as object)) throw refusal(`Transfer list contains duplicate ${tagOf(item)}`);
    const [successor, commit] = prepareTransfer(item);
    copies.set(item as object, successor);
    return commit;
  });
  const copy = clone(value, copies);
  for (const commit of commits) commit();
  return copy;
}

const provided = { structuredClone };

declare module '../web-idl/neighbours.js' {
  interface Neighbours {
    'structured-clone': typeof provided;
  }
}

export const install: Install = (scope) => {
  setScope(scope);
  return provided;
};
