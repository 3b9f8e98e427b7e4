/**
 * Asks `admit` about a script before anything of it is built or run. A script can close the braces of its wrapper,
 * so even its top level is its own code.
 * @module
 */
import { SCRIPT_OPERATION } from '../../../shared/bundle-format.js';
import type { PeerwardError } from '../../../shared/errors.js';
import { Call, type Admitted } from '../call/call.js';
import type { LoadedPeer } from '../loading/loaded-peer.js';
import { traceCall } from './peer-handle.js';
import type { CallOptions } from './types.js';

/** A call that goes no further than `admit`. If it fails on the way, it leaves a receipt as any call does. */
class ScriptAdmission extends Call {
  readonly #askedAt = performance.now();
  readonly #onAdmitted: (admitted: Admitted) => void;

  constructor(
    script: LoadedPeer,
    value: unknown,
    options: CallOptions,
    resolve: (admitted: Admitted) => void,
    reject: (error: PeerwardError) => void,
  ) {
    super(script, SCRIPT_OPERATION, { value }, options, { resolve: () => undefined, reject });
    this.#onAdmitted = resolve;
  }

  /** The script has not been loaded, so it has listed no operation yet. */
  protected override checkCallable(): void {}

  protected override proceed(): void {
    this.#onAdmitted({ text: this.input, waitedMs: performance.now() - this.#askedAt });
    this.withdraw();
  }
}

/** `script` is a peer made from the script's text as it is, whose top level has not run. */
export async function admitScript(
  script: LoadedPeer,
  value: unknown,
  options: CallOptions,
): Promise<Admitted> {
  try {
    return await new Promise((resolve, reject) => {
      script.called();
      new ScriptAdmission(script, value, options, resolve, reject).begin({ value });
    });
  } catch (error) {
    // The call ends here, so this is where subscribers hear of it.
    return await traceCall(script, SCRIPT_OPERATION, options, () => Promise.reject(error as PeerwardError));
  } finally {
    await script.close();
  }
}
