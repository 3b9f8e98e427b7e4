/**
 * Turns what a peer passes to a grant into the one value that crosses, and finds the callbacks in it.
 * @module
 */
import { MAX_ARGUMENTS, packJsonArguments } from '../../shared/arguments.js';
import { PeerwardError } from '../../shared/errors.js';
import { CALLBACK_TOKEN, MAX_CALLBACKS } from '../../shared/internal-requests.js';
import { Refusal } from '../../shared/values/refusal.js';
import type { TokenFor } from '../../shared/values/tokens.js';
import type { Codec } from './codecs.js';
import type { PeerFunction } from './host-link.js';

export function argumentOfGrant(name: string, inputs: unknown[]): unknown {
  if (inputs.length <= 1) return inputs[0];
  throw new PeerwardError(
    'ERR_VALUE',
    `host.${name} takes one argument; put several in one object, and for a callback write (x) => host.${name}(x)`,
  );
}

export function argumentsOfMethod(name: string, inputs: unknown[], codec: Codec): unknown {
  if (inputs.length <= MAX_ARGUMENTS) return codec.isStructured ? inputs : packJsonArguments(inputs);
  throw new PeerwardError('ERR_LIMIT', `host.${name} takes up to ${MAX_ARGUMENTS} arguments; pass an array`);
}

/** For structured values. It adds each function that it is offered to `callbacks`. */
export function collectCallbacks(name: string, callbacks: PeerFunction[]): TokenFor {
  return (value) => {
    if (typeof value !== 'function') return undefined;
    if (callbacks.length < MAX_CALLBACKS) return CALLBACK_TOKEN + (callbacks.push(value as PeerFunction) - 1);
    throw new PeerwardError('ERR_LIMIT', `host.${name} takes up to ${MAX_CALLBACKS} callbacks; pass fewer`);
  };
}

/** For a peer with JSON values. */
export const refuseCallbacks: TokenFor = (value) => {
  if (typeof value !== 'function') return undefined;
  throw new Refusal(
    "a function, which cannot cross; leave it out, or set values: 'structured' to pass it as a callback",
  );
};
