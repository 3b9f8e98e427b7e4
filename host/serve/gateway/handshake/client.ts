/**
 * The client's end of the handshake, with no I/O. It trusts nothing that the server has not authenticated.
 * @module
 */
import type { Buffer } from 'node:buffer';
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { protocolError } from '../../../../shared/wire/refusal.js';
import type { SessionOptions } from '../../../../shared/wire/scope.js';
import { deriveSecret, RANDOM_BYTES } from './derive.js';
import {
  bodyOf,
  checkSize,
  type Route,
  LABELS,
  message,
  MessageReader,
  PROOF_BYTES,
  writeHello,
} from './messages.js';
import { readVerdict, type RefusalReason, scopeOf, type Terms } from './verdict.js';

/** `not_recognised`, for an unknown name or a wrong key, is the one answer that the server cannot prove. */
export type ClientRefusal = RefusalReason | 'not_recognised';

type ClientStep =
  | { status: 'continue'; send?: Uint8Array }
  | { status: 'refused'; reason: ClientRefusal }
  | { status: 'accepted'; terms: Terms; scope: SessionOptions };

export class ClientHandshake {
  /** What to send first. */
  readonly opening: Uint8Array;
  readonly #operation: string;
  readonly #key: Uint8Array;
  readonly #reader = new MessageReader();
  readonly #transcript: Uint8Array[];

  constructor(hello: Route, key: Uint8Array, random: Uint8Array = randomBytes(RANDOM_BYTES)) {
    this.opening = writeHello(hello, random);
    this.#operation = hello.operation;
    this.#key = key;
    this.#transcript = [this.opening];
  }

  /** Takes bytes until a step ends the handshake. Throws `ERR_PROTOCOL` if the server breaks a rule. */
  push(chunk: Uint8Array): ClientStep {
    const received = this.#reader.push(chunk);
    if (received === undefined) return { status: 'continue' };
    if (this.#transcript.length > 1) return this.#checkVerdict(received);

    checkSize(received, 'challenge', RANDOM_BYTES);
    this.#transcript.push(received);
    const proof = message(deriveSecret(this.#key, LABELS.clientProof, this.#transcript));
    this.#transcript.push(proof);
    return { status: 'continue', send: proof };
  }

  #checkVerdict(received: Buffer): ClientStep {
    const body = bodyOf(received);
    if (body.length === 0) return { status: 'refused', reason: 'not_recognised' };

    const text = body.subarray(PROOF_BYTES);
    const expected = deriveSecret(this.#key, LABELS.serverProof, [...this.#transcript, text]);
    if (text.length === 0 || !timingSafeEqual(body.subarray(0, PROOF_BYTES), expected)) {
      throw protocolError('AuthenticationFailed', "the server did not prove that it holds this client's key");
    }
    const verdict = readVerdict(text);
    if (verdict.status !== 'accepted') return { status: 'refused', reason: verdict.status };
    const sessionKey = deriveSecret(this.#key, LABELS.sessionKey, [...this.#transcript, received]);
    return { status: 'accepted', terms: verdict, scope: scopeOf(sessionKey, this.#operation, verdict) };
  }
}
