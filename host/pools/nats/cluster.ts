/**
 * A cluster's subjects, and the greetings by which a host and a worker come to a session key. Both give fresh
 * randomness, so a greeting that is played again leads only to a session whose key nobody else has.
 * @module
 */
import { randomBytes } from 'node:crypto';
import { deriveSecret, RANDOM_BYTES } from '../../serve/gateway/handshake/derive.js';
import { open, seal } from '../../../shared/wire/frame.js';
import { profiles } from '../../../shared/wire/profiles.js';
import { packer } from './messages.js';

/** Another version has other subjects and keys, so the two never meet. */
const LABEL = 'peerward nats 2';

const CLUSTER_ID_BYTES = 8;

/** The last part of the subject at which an end takes greetings. That of a session is its id. */
export const DOOR = 'door';

export interface Introduction {
  host: string;
  worker: string;
  /** The host's randomness, which also names the session. */
  session: string;
}

export type Greeting =
  | { type: 'seek'; host: string }
  | { type: 'here'; worker: string }
  | ({ type: 'hello' } & Introduction)
  | ({ type: 'welcome'; random: string; slots: number } & Introduction);

/** For an end, a session or a worker's randomness. All have one length, so a transcript can join them. */
export function freshId(): string {
  return randomBytes(RANDOM_BYTES).toString('base64url');
}

export function lastPartOf(subject: string): string {
  return subject.slice(subject.lastIndexOf('.') + 1);
}

export class Cluster {
  readonly #key: Uint8Array;
  readonly #greetingKey: Uint8Array;
  readonly #prefix: string;

  constructor(key: Uint8Array) {
    this.#key = key;
    this.#greetingKey = deriveSecret(key, `${LABEL} greetings`, []);
    const id = Buffer.from(deriveSecret(key, `${LABEL} subjects`, [])).toString('hex', 0, CLUSTER_ID_BYTES);
    this.#prefix = `peerward.${id}`;
  }

  /** `end` is an id, or `hosts` or `workers` for all of them. */
  subject(end: string, part: string = DOOR): string {
    return `${this.#prefix}.${end}.${part}`;
  }

  seal(greeting: Greeting): Uint8Array {
    return seal(packer.pack(greeting), this.#greetingKey, 'request', profiles.ordinary);
  }

  /** Gives nothing for bytes that are not the cluster's. */
  open(frame: Uint8Array): Greeting | undefined {
    try {
      return packer.unpack(open(frame, this.#greetingKey, 'request', profiles.ordinary)) as Greeting;
    } catch {
      return undefined;
    }
  }

  sessionKey({ host, worker, session }: Introduction, workerRandom: string): Uint8Array {
    const transcript = [host, worker, session, workerRandom].map((part) => Buffer.from(part));
    return deriveSecret(this.#key, `${LABEL} session`, transcript);
  }
}
