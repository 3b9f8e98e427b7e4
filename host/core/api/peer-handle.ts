/**
 * The two doors to a peer: `call` for values, and `accept` for sealed frames. Both lead to the same `Call`.
 * @module
 */
import type { PeerwardError } from '../../../shared/errors.js';
import { checkOptions } from '../../../shared/options.js';
import { operationName, startCall, startStream } from '../call/start-call.js';
import { roundMs } from '../call/machine/time-budget.js';
import { FrameDoor } from '../frame-door/frame-door.js';
import type { LoadedPeer } from '../loading/loaded-peer.js';
import { closeWithin } from './close-deadline.js';
import { ACCEPT_RULES, CALL_RULES } from './option-rules.js';
import type { AcceptOptions, CallOptions, CallResult, CallStream, CloseOptions, Session } from './types.js';

const NO_OPTIONS: CallOptions = {};

/** What the application holds. Its types come from the `Peer` interface. */
export class PeerHandle {
  readonly name: string;
  readonly digest: string;
  readonly operations: readonly string[];
  readonly loadCpuMs: number;
  readonly #peer: LoadedPeer;
  readonly #onClosed: () => void;

  constructor(peer: LoadedPeer, onClosed: () => void) {
    this.name = peer.identity.name;
    this.digest = peer.identity.digest;
    this.operations = Object.freeze(peer.policy.operations);
    this.loadCpuMs = roundMs(peer.spec.topLevel.cpuMs);
    this.#peer = peer;
    this.#onClosed = onClosed;
  }

  /** What stands behind a peer that a user has handed to a feature, or nothing if it is not a peer. */
  static loadedOf(peer: unknown): LoadedPeer | undefined {
    return peer instanceof PeerHandle ? peer.#peer : undefined;
  }

  call(operation: string, value?: unknown, options?: CallOptions): Promise<CallResult<unknown>> {
    try {
      if (options !== undefined) checkOptions(options, CALL_RULES, 'peer.call');
    } catch (error) {
      return Promise.reject(error as PeerwardError);
    }
    return startCall(this.#peer, operationName(operation), { value }, options ?? NO_OPTIONS);
  }

  stream(operation: string, value?: unknown, options: CallOptions = NO_OPTIONS): CallStream {
    checkOptions(options, CALL_RULES, 'peer.stream');
    return startStream(this.#peer, operationName(operation), { value }, options);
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
