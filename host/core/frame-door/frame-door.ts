/**
 * The frame door: it opens a sealed request, makes a plain call of it, and seals the reply. Nothing behind it
 * reads or writes the wire protocol's text.
 * @module
 */
import { AsyncResource } from 'node:async_hooks';
import { PeerwardError } from '../../../shared/errors.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import type { Receipt } from '../../../shared/receipt.js';
import { fitsIn } from '../../../shared/wire/fields.js';
import type { BoundRequest } from '../../../shared/wire/messages.js';
import { PeerSession } from '../../../shared/wire/peer-session.js';
import { profiles } from '../../../shared/wire/profiles.js';
import type { AcceptOptions, CallOptions, Session } from '../api/types.js';
import type { Frame } from '../call/call-setup.js';
import { operationName, startCall } from '../call/start-call.js';
import { brokenWorker } from '../call/machine/events.js';
import type { LoadedPeer } from '../loading/loaded-peer.js';
import { envelopeBytesOf, failureResponse, successResponse } from './responses.js';

/** Frames that wait to be opened are outside the host's queue and its bounds, so past this they are opened at once. */
const MAX_HELD_FRAME_BYTES = 32 * BYTES_PER_MB;

export interface AnswerOptions extends CallOptions {
  /** Given the detail of a failed call, of which its reply has only a code. */
  onFailure?: (error: PeerwardError) => void;
  /** Given the receipt of a call that succeeded. */
  onSuccess?: (receipt: Receipt) => void;
}

/** Runs a request that `session` has accepted, and seals its reply. The call has begun when this returns. */
export async function answerRequest(
  peer: LoadedPeer,
  session: PeerSession,
  { request, digest: requestDigest }: BoundRequest,
  options: AnswerOptions,
): Promise<Uint8Array> {
  const { invocation } = request;
  const target = { requestDigest, invocationId: invocation.invocation_id, inputRef: invocation.input_ref };
  const frame: Frame = {
    inputDigest: invocation.input_digest,
    requestDigest,
    policyRef: invocation.policy_admission.policy_ref,
    lease: request.lease_b64 ?? undefined,
    deadline: Number(request.deadline_unix_ms),
    envelopeBytes: envelopeBytesOf(target),
    respond(output, outputDigest) {
      const response = successResponse(target, output, outputDigest);
      if (fitsIn(response, session.profile.response)) return response;
      throw brokenWorker('sent a result that is too large');
    },
  };
  const call = startCall(peer, session.operation, { text: request.input, frame }, options);
  // The call lets go of the input when it ends, and this copy must not outlive it.
  request.input = '';
  let response: string;
  try {
    const { value, receipt } = await call;
    response = value as string;
    options.onSuccess?.(receipt);
  } catch (error) {
    if (!(error instanceof PeerwardError)) throw error;
    options.onFailure?.(error);
    response = failureResponse(target, error.code);
  }
  return session.seal(response);
}

export class FrameDoor implements Session {
  readonly #peer: LoadedPeer;
  readonly #session: PeerSession;
  readonly #options: CallOptions;

  constructor(peer: LoadedPeer, { key, sessionId, admitted, context, tags }: AcceptOptions) {
    const operation = (admitted as Partial<AcceptOptions['admitted']> | undefined)?.operation?.capability_id;
    const profile = profiles[peer.policy.profileOf(operationName(operation))];
    this.#peer = peer;
    this.#session = new PeerSession({ key, sessionId, admitted, profile });
    this.#options = { context, tags: { ...tags } };
  }

  exchange(frame: Uint8Array): Promise<Uint8Array> {
    if (!(frame instanceof Uint8Array)) return this.#answer(frame);
    const pacer = this.#peer.traffic.framePacer;
    const isFull = pacer.total.bytes + frame.length > MAX_HELD_FRAME_BYTES;
    if (isFull) pacer.releaseAll();
    if (pacer.admits(frame.length) || isFull) return this.#answer(frame);
    // The caller may use its buffer again as soon as this returns.
    const copy = Buffer.from(frame);
    const scope = new AsyncResource('peerward.frame');
    return new Promise((resolve) => {
      pacer.hold({ bytes: copy.length, run: () => resolve(scope.runInAsyncScope(() => this.#answer(copy))) });
    });
  }

  async #answer(frame: Uint8Array): Promise<Uint8Array> {
    return answerRequest(this.#peer, this.#session, this.#session.accept(frame, Date.now()), this.#options);
  }
}
