/**
 * Runs the grants of one call, and keeps the record of each use for the receipt.
 * @module
 */

import { digestOf } from '../../shared/digest.js';
import { PeerwardError } from '../../shared/errors.js';
import { tooManyGrantCalls } from '../../shared/faults.js';
import { quote } from '../../shared/options.js';
import { checkFit } from '../../shared/profile-fit.js';
import { boundReason } from '../../shared/reason.js';
import type { GrantUse, ProfileName } from '../../shared/receipt.js';
import { decodeValue } from '../../shared/values/decode.js';
import { encodeValue } from '../../shared/values/encode.js';
import { nodeBase64 } from '../../shared/values/node-base64.js';
import type { GrantEvent, GrantFailure } from '../../shared/worker-messages.js';
import type { Arrival } from './deliveries.js';
import type { LoadedPeer } from './loaded-peer.js';
import { runAsGrantOf, type Parent } from './nesting.js';
import { brokenWorker } from './run.js';
import type { GrantContext } from './types.js';

/** Longest message of a grant's error that a peer is shown. */
const MAX_FAILURE_BYTES = 4096;

/** The shape of an error's code that may stand in a receipt, which holds no free text. */
const CODE_SHAPE = /^[\w.-]{1,64}$/;

export interface GrantCaller {
  readonly callId: string;
  readonly operation: string;
  readonly context: unknown;
  readonly profile: ProfileName;
  readonly depth: number;
  deliver(arrival: Arrival): void;
}

function failureOf(thrown: unknown): GrantFailure {
  const fields =
    typeof thrown === 'string' ? { message: thrown } : (Object(thrown) as Record<string, unknown>);
  const { name, message, code } = fields;
  return {
    name: typeof name === 'string' ? boundReason(name) : 'Error',
    message: typeof message === 'string' ? boundReason(message, MAX_FAILURE_BYTES) : 'the grant failed',
    ...(typeof code === 'string' && { code: boundReason(code) }),
    ...(typeof code === 'number' && { code }),
  };
}

export class GrantUses {
  readonly records: GrantUse[] = [];
  /** What each failed use threw, to give back to the application if it ends the call. */
  readonly errors = new Map<number, unknown>();
  /** The refusals among those: undeclared uses and values that could not cross, which are no fault of the grant's own code. */
  readonly refusals = new Set<unknown>();
  readonly #peer: LoadedPeer;
  readonly #caller: GrantCaller;
  readonly #asParent: Parent;
  #controller: AbortController | undefined;
  #unanswered = 0;

  #abortReason: PeerwardError | undefined;

  constructor(peer: LoadedPeer, caller: GrantCaller) {
    this.#peer = peer;
    this.#caller = caller;
    this.#asParent = { depth: caller.depth, hasEnded: false };
  }

  get firstUnanswered(): string | undefined {
    return this.records.find((record) => !record.outputDigest && !record.errorCode)?.name;
  }

  /** Throws if the call must end. */
  use({ grant, name, input }: GrantEvent): void {
    const { grantCalls } = this.#peer.spec.limits;
    if (this.records.length >= grantCalls)
      throw new PeerwardError('ERR_LIMIT', tooManyGrantCalls(grantCalls).message);
    const granted = this.#peer.grants.get(name);
    if (!granted) throw brokenWorker('asked for something that was not granted');
    checkFit(`the argument of host.${name}`, input, 'output', this.#caller.profile);
    const argument = decodeValue(input, `the argument of host.${name}`, nodeBase64);

    const record: GrantUse = { name, inputDigest: digestOf(input) };
    this.records.push(record);
    this.#unanswered++;
    if (!this.#peer.mayUse(this.#caller.operation, name)) return this.#deny(grant, record);
    const answer = (value: unknown): void => this.#answer(grant, record, value);
    const fail = (thrown: unknown): void => this.#fail(grant, record, thrown);
    try {
      const result = runAsGrantOf(this.#asParent, () => granted(argument, this.#newContext()));
      if (typeof (result as PromiseLike<unknown> | null)?.then === 'function') {
        Promise.resolve(result).then(answer, fail);
      } else {
        answer(result);
      }
    } catch (thrown) {
      fail(thrown);
    }
  }

  /** Closes the records, and fires the grants' signal if the call failed or left one unanswered. */
  end(error: PeerwardError | undefined): void {
    this.#asParent.hasEnded = true;
    if (!error && this.#unanswered === 0) return;
    for (const record of this.records) if (!record.outputDigest) record.errorCode ??= 'ERR_ABORTED';
    this.#abortReason =
      error ?? new PeerwardError('ERR_ABORTED', 'the call ended without waiting for this grant');
    this.#controller?.abort(this.#abortReason);
  }

  #newContext(): GrantContext {
    const signalOnDemand = (): AbortSignal => {
      this.#controller ??= new AbortController();
      if (this.#abortReason) this.#controller.abort(this.#abortReason);
      return this.#controller.signal;
    };
    return {
      // Most grants never look at it, and making one costs as much as the rest of a use.
      get signal() {
        return signalOnDemand();
      },
      context: this.#caller.context,
      callId: this.#caller.callId,
      peer: this.#peer.identity,
    };
  }

  #deny(grant: number, record: GrantUse): void {
    const problem = `${quote(this.#caller.operation)} may not use host.${record.name}`;
    const denial = new PeerwardError(
      'ERR_DENIED',
      `${problem}; list it in the grants of the operation's contract`,
    );
    this.refusals.add(denial);
    this.#fail(grant, record, denial);
  }

  #answer(grant: number, record: GrantUse, result: unknown): void {
    if (this.#asParent.hasEnded) return;
    let value: string;
    try {
      const subject = `the result of host.${record.name}`;
      value = encodeValue(result, subject, nodeBase64);
      checkFit(subject, value, 'input', this.#caller.profile);
    } catch (error) {
      if (error instanceof PeerwardError) this.refusals.add(error);
      return this.#fail(grant, record, error);
    }
    this.#unanswered--;
    record.outputDigest = digestOf(value);
    this.#caller.deliver({ kind: 'answer', grant, value });
  }

  #fail(grant: number, record: GrantUse, thrown: unknown): void {
    if (this.#asParent.hasEnded) return;
    let failure: GrantFailure;
    try {
      failure = failureOf(thrown);
    } catch {
      // Even reading the error threw.
      failure = failureOf(undefined);
    }
    this.#unanswered--;
    const { code } = failure;
    record.errorCode = typeof code === 'string' && CODE_SHAPE.test(code) ? code : 'ERR_THROWN';
    this.errors.set(grant, thrown);
    this.#caller.deliver({ kind: 'failure', grant, failure });
  }
}
