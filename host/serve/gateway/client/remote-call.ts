/**
 * One call of a gateway's client. It settles exactly once, at its timeout at the latest.
 * @module
 */
import { PeerwardError } from '../../../../shared/errors.js';
import { decodeValue } from '../../../../shared/values/decode.js';
import { nodeBase64 } from '../../../../shared/values/node-base64.js';
import type { WireResponse } from '../../../../shared/wire/messages.js';
import { MAX_DEADLINE_MS } from '../../../../shared/wire/request.js';
import { unwatchSignal, watchSignal } from '../../../core/call/abort-watch.js';
import { wireFailure } from './failures.js';
import type { ClientCallOptions, ClientCallResult } from '../types.js';

interface Outcome {
  resolve(result: ClientCallResult): void;
  reject(error: PeerwardError): void;
  onSettled(): void;
}

export class RemoteCall {
  /** By `performance.now()`. */
  readonly dueAt: number;
  /** Empty until the call is sent. */
  requestId = '';
  isSettled = false;
  #input: string;
  readonly #signal: AbortSignal | undefined;
  readonly #outcome: Outcome;
  /** Sockets do not keep Node alive. This does, for as long as the call lasts. */
  readonly #timer: NodeJS.Timeout;

  constructor(input: string, { signal, timeoutMs = MAX_DEADLINE_MS }: ClientCallOptions, outcome: Outcome) {
    this.dueAt = performance.now() + timeoutMs;
    this.#input = input;
    this.#signal = signal;
    this.#outcome = outcome;
    this.#timer = setTimeout(() => this.#timeOut(timeoutMs), timeoutMs);
    if (signal) watchSignal(signal, this);
  }

  /** Returns the input's text, and drops the reference so that its memory can be freed. */
  takeInput(): string {
    const input = this.#input;
    this.#input = '';
    return input;
  }

  /** A degraded response has an output, and counts as a result. */
  answer({ output, observation: { failure } }: WireResponse): void {
    if (this.isSettled) return;
    if (output === undefined && failure) return this.fail(wireFailure(failure, this.requestId));
    let value: unknown;
    try {
      value = decodeValue(output ?? '', 'result', nodeBase64);
    } catch (error) {
      return this.fail(error as PeerwardError);
    }
    this.#outcome.resolve({ value, requestId: this.requestId });
    this.#settle();
  }

  fail(error: PeerwardError): void {
    if (this.isSettled) return;
    this.#outcome.reject(this.requestId ? Object.assign(error, { requestId: this.requestId }) : error);
    this.#settle();
  }

  #timeOut(timeoutMs: number): void {
    const message = this.requestId
      ? `the gateway did not answer within ${timeoutMs} ms; the call ${this.requestId} may still run`
      : `the call could not be sent within ${timeoutMs} ms, and did not run; the gateway is busy or unreachable`;
    this.fail(new PeerwardError('ERR_TIMEOUT', message));
  }

  #settle(): void {
    this.isSettled = true;
    this.#input = '';
    clearTimeout(this.#timer);
    if (this.#signal) unwatchSignal(this.#signal, this);
    this.#outcome.onSettled();
  }
}
