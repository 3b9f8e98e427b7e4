/**
 * Starts a call, for a promise of its result or for a stream of what it yields, and publishes it on the tracing channel.
 * @module
 */
import { tracingChannel } from 'node:diagnostics_channel';
import { PeerwardError } from '../../../shared/errors.js';
import { isId } from '../../../shared/wire/fields.js';
import type { CallOptions, CallResult, CallStream, CallTrace } from '../api/types.js';
import type { LoadedPeer } from '../loading/loaded-peer.js';
import type { CallInput } from './call-setup.js';
import { Call } from './call.js';
import { StreamFromPeer } from './streams/from-peer.js';

const callChannel = tracingChannel<unknown, CallTrace>('peerward.call');

export function traceCall<Result>(
  peer: LoadedPeer,
  operation: string,
  options: CallOptions,
  call: () => Promise<Result>,
): Promise<Result> {
  if (!callChannel.hasSubscribers) return call();
  return callChannel.tracePromise(call, { peer: peer.identity, operation, tags: { ...options.tags } });
}

export function startCall(
  peer: LoadedPeer,
  operation: string,
  input: CallInput,
  options: CallOptions,
): Promise<CallResult<unknown>> {
  const begin = (): Promise<CallResult<unknown>> =>
    new Promise((resolve, reject) =>
      new Call(peer, operation, input, options, { resolve, reject }).begin(input),
    );
  return traceCall(peer, operation, options, begin);
}

export function startStream(
  peer: LoadedPeer,
  operation: string,
  input: CallInput,
  options: CallOptions,
): CallStream {
  const output = new StreamFromPeer();
  let call: Call | undefined;
  const begin = (): Promise<CallResult<unknown>> =>
    new Promise((resolve, reject) => {
      call = new Call(peer, operation, input, options, { resolve, reject, output });
      call.begin(input);
    });
  const result = traceCall(peer, operation, options, begin);
  // A caller that only reads the stream gets the error there.
  const ended = result.then(
    () => output.end(),
    (error: PeerwardError) => output.end(error),
  );

  async function stop(): Promise<IteratorResult<unknown>> {
    output.discard();
    call?.fail(new PeerwardError('ERR_ABORTED', 'the caller stopped reading the stream'));
    await ended;
    return { done: true, value: undefined };
  }
  const stream: CallStream = {
    result,
    next: () => output.next(),
    return: stop,
    [Symbol.asyncIterator]: () => stream,
    [Symbol.asyncDispose]: async () => void (await stop()),
  };
  return stream;
}

/** What a caller gave as an operation's name, in a form that a message and a receipt can hold. */
export function operationName(operation: unknown): string {
  if (isId(operation)) return operation;
  return operation === undefined ? '(missing)' : '(invalid)';
}
