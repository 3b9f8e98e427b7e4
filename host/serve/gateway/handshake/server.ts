/**
 * The server's end of the handshake, with no I/O. Until a client has proved its key, every answer is the
 * same whatever names it gave.
 * @module
 */
import type { Buffer } from 'node:buffer';
import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { ProfileName } from '../../../../shared/receipt.js';
import { KEY_BYTES } from '../../../../shared/wire/cipher.js';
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
  readHello,
} from './messages.js';
import { type RefusalReason, scopeOf, type Terms, writeVerdict } from './verdict.js';

interface Offer {
  profile: ProfileName;
  policyRef: string;
  /** How many calls may await replies before the server stops reading. Clients keep within it. */
  maxCalls: number;
  /** The same, for the bytes of those calls' frames. */
  maxBytes: number;
  /** How long a connection with no calls is kept. Clients give it up sooner, so no call meets its closing. */
  idleMs: number;
}

/** Both methods are called synchronously when the client's proof arrives. */
export interface Authorizer {
  keyOf(client: string): Uint8Array | undefined;
  /** Asked only about a client that has proved its key. */
  decide(hello: Route): Offer | RefusalReason;
}

/** Write `send`. Then read on (`continue`), end the connection (`refused`) or read frames (`accepted`). */
export type ServerStep =
  | { status: 'continue'; send?: Uint8Array }
  | {
      status: 'refused';
      send: Uint8Array;
      hello: Route;
      reason: RefusalReason | 'unknown_client' | 'wrong_key';
    }
  | { status: 'accepted'; send: Uint8Array; hello: Route; offer: Offer; scope: SessionOptions };

/** Used for an unknown client, so that refusing one takes as long as refusing a wrong key. */
const DECOY_KEY = randomBytes(KEY_BYTES);

const SESSION_ID_BYTES = 8;

export class ServerHandshake {
  readonly #authorizer: Authorizer;
  readonly #random: Buffer;
  readonly #reader = new MessageReader();
  readonly #transcript: Uint8Array[] = [];
  #hello: Route | undefined;

  constructor(authorizer: Authorizer, random: Buffer = randomBytes(RANDOM_BYTES)) {
    this.#authorizer = authorizer;
    this.#random = random;
  }

  /**
   * Takes bytes until a step ends the handshake; no frame can share a chunk with them. Throws `ERR_PROTOCOL`
   * for bytes that are no handshake: close the connection with no reply.
   */
  push(chunk: Uint8Array, now: number = Date.now()): ServerStep {
    const received = this.#reader.push(chunk);
    if (received === undefined) return { status: 'continue' };
    if (this.#hello !== undefined) return this.#checkProof(this.#hello, received, now);

    this.#hello = readHello(received);
    const challenge = message(this.#random);
    this.#transcript.push(received, challenge);
    return { status: 'continue', send: challenge };
  }

  #checkProof(hello: Route, proof: Buffer, now: number): ServerStep {
    checkSize(proof, 'proof', PROOF_BYTES);
    const key = this.#authorizer.keyOf(hello.client);
    const expected = deriveSecret(key ?? DECOY_KEY, LABELS.clientProof, this.#transcript);
    if (!timingSafeEqual(bodyOf(proof), expected) || key === undefined) {
      return { status: 'refused', send: message(), hello, reason: key ? 'wrong_key' : 'unknown_client' };
    }
    this.#transcript.push(proof);

    const offer = this.#authorizer.decide(hello);
    if (typeof offer === 'string') {
      const send = this.#withProof(writeVerdict({ status: offer }), key);
      return { status: 'refused', send, hello, reason: offer };
    }
    const terms = this.#termsOf(offer, now);
    const send = this.#withProof(writeVerdict(terms), key);
    const sessionKey = deriveSecret(key, LABELS.sessionKey, [...this.#transcript, send]);
    return { status: 'accepted', send, hello, offer, scope: scopeOf(sessionKey, hello.operation, terms) };
  }

  #withProof(verdict: Uint8Array, key: Uint8Array): Uint8Array {
    return message(deriveSecret(key, LABELS.serverProof, [...this.#transcript, verdict]), verdict);
  }

  #termsOf(offer: Offer, now: number): Terms {
    return {
      status: 'accepted',
      profile: offer.profile,
      session_id: this.#random.toString('hex', 0, SESSION_ID_BYTES),
      engine_id: 'peerward',
      engine_version: '1.0.0',
      capability_version: '1.0.0',
      policy_ref: offer.policyRef,
      now_unix_ms: now,
      max_calls: offer.maxCalls,
      max_bytes: offer.maxBytes,
      idle_ms: offer.idleMs,
    };
  }
}
