/**
 * The two doors to a peer: `call` for values, and `accept` for sealed frames. Both lead to the same `Call`.
 * @module
 */
import { AsyncResource } from 'node:async_hooks';
import { tracingChannel } from 'node:diagnostics_channel';
import { PeerwardError } from '../../../shared/errors.js';
import { failureResponse } from '../../../shared/observation.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import { checkOptions } from '../../../shared/options.js';
import { isId } from '../../../shared/wire/fields.js';
import type { BoundRequest } from '../../../shared/wire/messages.js';
import { PeerSession } from '../../../shared/wire/peer-session.js';
import { profiles } from '../../../shared/wire/profiles.js';
import { Call, type CallInput } from '../call/call.js';
import { closeWithin } from './close-deadline.js';
import type { LoadedPeer } from '../loading/loaded-peer.js';
import { ACCEPT_RULES, CALL_RULES } from './option-rules.js';
import type { AcceptOptions, CallOptions, CallResult, CallTrace, CloseOptions, Session } from './types.js';

const callChannel = tracingChannel<unknown, CallTrace>('peerward.call');

const NO_OPTIONS: CallOptions = {};

/** Frames that wait to be opened are outside the host's queue and its bounds, so past this they are opened at once. */
const MAX_HELD_FRAME_BYTES = 32 * BYTES_PER_MB;

type Outcome = Promise<CallResult<unknown>>;

function begin(peer: LoadedPeer, operation: string, input: CallInput, options: CallOptions): Outcome {
  return new Promise((resolve, reject) => {
    peer.called();
    new Call(peer, operation, input, options, { resolve, reject }).begin(input);
  });
}

/** Publishes a call on the tracing channel. */
export function traceCall<Result>(
  peer: LoadedPeer,
  operation: string,
  options: CallOptions,
  call: () => Promise<Result>,
): Promise<Result> {
  if (!callChannel.hasSubscribers) return call();
  const trace: CallTrace = { peer: peer.identity, operation, tags: { ...options.tags } };
  return callChannel.tracePromise(call, trace);
}

export function startCall(
  peer: LoadedPeer,
  operation: string,
  input: CallInput,
  options: CallOptions,
): Outcome {
  return traceCall(peer, operation, options, () => begin(peer, operation, input, options));
}

function showOperation(operation: unknown): string {
  if (isId(operation)) return operation;
  return operation === undefined ? '(missing)' : '(invalid)';
}

export interface AnswerOptions extends CallOptions {
  /** Given the detail of a failed call, of which its reply has only a code. */
  onFailure?: (error: PeerwardError, requestId: string) => void;
}

/** Runs a request that `session` has accepted, and seals its reply. The call has begun when this returns. */
export async function answerRequest(
  peer: LoadedPeer,
  session: PeerSession,
  bound: BoundRequest,
  options: AnswerOptions,
): Promise<Uint8Array> {
  // The worker reads the input from the request's text, so a second copy would only be held in the queue.
  bound.request.input = '';
  let response: string;
  try {
    response = (await startCall(peer, session.operation, { frame: bound }, options)).value as string;
  } catch (error) {
    if (!(error instanceof PeerwardError)) throw error;
    options.onFailure?.(error, bound.request.request_id);
    const { invocation_id: invocationId, input_ref: inputRef } = bound.request.invocation;
    response = failureResponse({ requestDigest: bound.digest, invocationId, inputRef }, error.code);
  }
  return session.seal(response);
}

class FrameDoor implements Session {
  readonly #peer: LoadedPeer;
  readonly #session: PeerSession;
  readonly #options: CallOptions;

  constructor(peer: LoadedPeer, { key, sessionId, admitted, context, tags }: AcceptOptions) {
    const operation = (admitted as Partial<AcceptOptions['admitted']> | undefined)?.operation?.capability_id;
    const profile = profiles[peer.profileOf(showOperation(operation))];
    this.#peer = peer;
    this.#session = new PeerSession({ key, sessionId, admitted, profile });
    this.#options = { context, tags: { ...tags } };
  }

  exchange(frame: Uint8Array): Promise<Uint8Array> {
    const pacer = this.#peer.framePacer;
    if (!(frame instanceof Uint8Array)) return this.#answer(frame);
    const isFull = pacer.total.bytes + frame.length > MAX_HELD_FRAME_BYTES;
    if (isFull) pacer.releaseAll();
    if (pacer.admits(frame.length) || isFull) return this.#answer(frame);
    // The caller may use its buffer again as soon as this returns.
    const copy = Buffer.from(frame);
    const scope = new AsyncResource('peerward.frame');
    return new Promise((resolve) => {
      pacer.hold({
        bytes: copy.length,
        run: () => resolve(scope.runInAsyncScope(() => this.#answer(copy))),
      });
    });
  }

  async #answer(frame: Uint8Array): Promise<Uint8Array> {
    return answerRequest(this.#peer, this.#session, this.#session.accept(frame, Date.now()), this.#options);
  }
}

/** What the application holds. Its types come from the `Peer` interface. */
export class PeerHandle {
  readonly name: string;
  readonly digest: string;
  readonly operations: readonly string[];
  readonly #peer: LoadedPeer;
  readonly #onClosed: () => void;

  constructor(peer: LoadedPeer, onClosed: () => void) {
    this.name = peer.identity.name;
    this.digest = peer.identity.digest;
    this.operations = Object.freeze(peer.operations);
    this.#peer = peer;
    this.#onClosed = onClosed;
  }

  /** What stands behind a peer that a user has handed to a feature, or nothing if it is not a peer. */
  static loadedOf(peer: unknown): LoadedPeer | undefined {
    return peer instanceof PeerHandle ? peer.#peer : undefined;
  }

  call(operation: string, value?: unknown, options?: CallOptions): Outcome {
    try {
      if (options !== undefined) checkOptions(options, CALL_RULES, 'peer.call');
    } catch (error) {
      return Promise.reject(error as PeerwardError);
    }
    return startCall(this.#peer, showOperation(operation), { value }, options ?? NO_OPTIONS);
  }

  accept(options: AcceptOptions): Session {
    checkOptions(options, ACCEPT_RULES, 'peer.accept');
    return new FrameDoor(this.#peer, options);
  }

  close(options?: CloseOptions): Promise<void> {
    return closeWithin(this.#peer, options, 'peer.close').then(this.#onClosed);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
