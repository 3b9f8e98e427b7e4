/**
 * Asks `admit` about a script before anything of it is built or run. A script can close the braces of its wrapper,
 * so even its top level is its own code.
 * @module
 */
import { SCRIPT_OPERATION } from '../../../shared/bundle-format.js';
import type { PeerwardError } from '../../../shared/errors.js';
import type { CallInput } from '../call/call-setup.js';
import { Call } from '../call/call.js';
import { traceCall } from '../call/start-call.js';
import type { LoadedPeer } from '../loading/loaded-peer.js';
import type { CallOptions } from './types.js';

/** A call that goes no further than `admit`. If it fails on the way, it leaves a receipt as any call does. */
class Admission extends Call {
  readonly #askedAt = performance.now();

  constructor(
    peer: LoadedPeer,
    operation: string,
    input: CallInput,
    options: CallOptions,
    readonly resolve: (admitted: CallInput) => void,
    reject: (error: PeerwardError) => void,
  ) {
    super(peer, operation, input, options, { resolve: () => undefined, reject });
  }

  /** A script has not been loaded, so it has listed no operation yet. */
  protected override checkCallable(): void {}

  protected override proceed(): void {
    if (this.machine.state === 'ended') return;
    this.resolve({
      text: this.input,
      admittedAfterMs: performance.now() - this.#askedAt,
      streams: this.streams,
    });
    this.send({ type: 'ended' });
  }
}

/** Asks only `admit`. It gives the input for the call that may follow. */
export async function admitCall(
  peer: LoadedPeer,
  operation: string,
  input: CallInput,
  options: CallOptions,
): Promise<CallInput> {
  try {
    return await new Promise((resolve, reject) => {
      new Admission(peer, operation, input, options, resolve, reject).begin(input);
    });
  } catch (error) {
    // The call ends here, so this is where subscribers hear of it.
    return await traceCall(peer, operation, options, () => Promise.reject(error as PeerwardError));
  }
}

/** `script` is a peer made from the script's text as it is, whose top level has not run. */
export async function admitScript(
  script: LoadedPeer,
  input: CallInput,
  options: CallOptions,
): Promise<CallInput> {
  try {
    return await admitCall(script, SCRIPT_OPERATION, input, options);
  } finally {
    await script.close();
  }
}
