/**
 * How an encoder refuses a part of a value, and says where that part is.
 * @module
 */
import { PeerwardError } from '../errors.js';

// Taken now, because a peer may replace it later.
const { stringify } = JSON;
const { prototype: objectPrototype } = Object;

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;

/** A key, an index, or the code that takes a member out of a collection. */
export type Step = string | number | { code: string };

/** What a walk throws. Each level adds its step on the way out, so a walk that passes tracks no path. */
export class Refusal extends Error {
  readonly path: Step[] = [];

  constructor(
    message: string,
    readonly code: 'ERR_VALUE' | 'ERR_LIMIT' = 'ERR_VALUE',
  ) {
    super(message);
  }

  /** `subject` starts the path, such as `input` in `input.items[2] is NaN`. */
  toError(subject: string, path: Step[] = this.path): PeerwardError {
    return new PeerwardError(this.code, `${subject}${path.map(describeStep).join('')} is ${this.message}`);
  }
}

function describeStep(step: Step): string {
  if (typeof step === 'object') return step.code;
  return typeof step === 'string' && IDENTIFIER.test(step) ? `.${step}` : `[${stringify(step)}]`;
}

/** Gives `error` back, to be thrown further. */
export function below(step: Step, error: unknown): unknown {
  if (error instanceof Refusal) error.path.unshift(step);
  return error;
}

export function tagOf(value: object): string {
  return objectPrototype.toString.call(value).slice('[object '.length, -1);
}

export function withArticle(name: string): string {
  return `${/^[AEIO]/.test(name) ? 'an' : 'a'} ${name}`;
}

/** By tag. Only what an operation yields can stream out of a peer. */
export const STREAM_ADVICE: Record<string, string> = {
  AsyncGenerator: 'call a generator with peer.stream',
  Generator: 'call a generator with peer.stream',
  AsyncIterator: 'read it in the peer, or return it to peer.stream',
  ReadableStream: 'read it in the peer, or return it to peer.stream',
};
