/**
 * Runs the grants of one call, and keeps the record of each use for the receipt.
 * @module
 */

import { unpackArguments } from '../../../shared/arguments.js';
import { digestOf } from '../../../shared/digest.js';
import { PeerwardError } from '../../../shared/errors.js';
import { tooManyGrantCalls } from '../../../shared/faults.js';
import { quote } from '../../../shared/options.js';
import { checkFit, type ValueBound } from '../../../shared/profile-fit.js';
import type { GrantUse } from '../../../shared/receipt.js';
import type { Arrival, GrantEvent } from '../../../shared/worker-messages.js';
import { withCallSecrets } from '../../support/redaction/call-secrets.js';
import type { Redactor } from '../../support/redaction/redactor.js';
import { LazySignal, newGrantContext } from './grant-context.js';
import { failureOf } from './grant-failure.js';
import type { GrantMemory } from './grant-memory.js';
import type { GrantFunction } from '../loading/grant-table.js';
import type { LoadedPeer } from '../loading/loaded-peer.js';
import type { PeerPolicy } from '../loading/peer-policy.js';
import { runAsGrantOf, type Parent } from './nesting.js';
import { brokenWorker } from './machine/events.js';
import { memoryOf, type Decoded } from './sliced-decoding.js';
import type { StreamOrigin } from './streams/call-streams.js';
import { discardStreamsIn } from './streams/source.js';

/** The shape of an error's code that may stand in a receipt, which holds no free text. */
const CODE_SHAPE = /^[\w.-]{1,64}$/;

/** A use whose grant has started. */
interface Use {
  /** Its number in the call. */
  grant: number;
  granted: GrantFunction;
  record: GrantUse;
  /** The memory of its decoded argument, which the grant may hold until it answers. */
  argumentBytes: number;
}

export interface GrantCaller extends ValueBound {
  readonly callId: string;
  readonly operation: string;
  readonly context: unknown;
  readonly policy: PeerPolicy;
  readonly depth: number;
  readonly outerPeers: readonly object[];
  readonly grantMemory: GrantMemory;
  encode(value: unknown, subject: string, origin: StreamOrigin): string;
  deliver(arrival: Arrival): void;
  fail(error: PeerwardError): void;
}

function isUnanswered(record: GrantUse): boolean {
  return !record.outputDigest && !record.errorCode;
}

export class GrantUses {
  readonly records: GrantUse[] = [];
  /** What each failed use threw, to give back to the application if it ends the call. */
  readonly errors = new Map<number, unknown>();
  /** The host's own refusals among those, which are no fault of the grant's code. */
  readonly refusals = new Set<unknown>();
  readonly #peer: LoadedPeer;
  readonly #caller: GrantCaller;
  readonly #asParent: Parent;
  readonly #signal = new LazySignal();
  #unanswered = 0;
  /** When each use began, on the monotonic clock, in the order of `records`. */
  readonly #startTimes: number[] = [];

  constructor(peer: LoadedPeer, caller: GrantCaller) {
    this.#peer = peer;
    this.#caller = caller;
    this.#asParent = { depth: caller.depth, peers: [...caller.outerPeers, peer.identity], hasEnded: false };
  }

  /** The peer's redactor, with the secrets that this call's grants have learned. */
  get redactor(): Redactor {
    return withCallSecrets(this.#peer.redactor, this.#signal.ifMade);
  }

  get unanswered(): number {
    return this.#unanswered;
  }

  get firstUnanswered(): string | undefined {
    return this.records.find(isUnanswered)?.name;
  }

  /** For how long the oldest use that has not answered has been running. */
  get longestWaitMs(): number {
    const since = this.#startTimes[this.records.findIndex(isUnanswered)];
    return since === undefined ? 0 : performance.now() - since;
  }

  /** Throws if the request must end the call. */
  check({ name, input }: GrantEvent): void {
    const { grantCalls } = this.#caller.policy.sizes;
    if (this.records.length >= grantCalls)
      throw new PeerwardError('ERR_LIMIT', tooManyGrantCalls(grantCalls).message);
    if (!this.#peer.policy.grants.has(name)) throw brokenWorker('asked for something that was not granted');
    checkFit(`the argument of host.${name}`, input, 'output', this.#caller);
  }

  /** Runs the grant of a request that has passed `check`. Throws if the call has no memory for its argument. */
  start({ grant, name, input }: GrantEvent, argument: Decoded): void {
    const granted = this.#peer.policy.grants.get(name) as GrantFunction;
    const value = granted.method ? unpackArguments(argument.value) : argument.value;
    if (granted.method && !value) throw brokenWorker('sent no list of arguments for a method');
    const argumentBytes = memoryOf(input, argument);
    this.#caller.grantMemory.claim(argumentBytes);

    const record: GrantUse = { name, inputDigest: digestOf(input) };
    this.records.push(record);
    this.#startTimes.push(performance.now());
    this.#unanswered++;
    const use = { grant, granted, record, argumentBytes };
    if (!this.#peer.policy.mayUse(this.#caller.operation, name)) return this.#deny(use);
    const answer = (value: unknown): void => this.#answer(use, value);
    const fail = (thrown: unknown): void => this.#fail(use, thrown);
    const context = newGrantContext(this.#caller, this.#peer.identity, grant, this.#signal);
    try {
      // The answer is encoded in the grant's context too, since a stream in it goes on running the grant's code.
      runAsGrantOf(this.#asParent, context, () => {
        const result = granted(value, context);
        if (typeof (result as PromiseLike<unknown> | null)?.then !== 'function') return answer(result);
        Promise.resolve(result).then(answer, fail);
      });
    } catch (thrown) {
      fail(thrown);
    }
  }

  /** Closes the records, and fires the grants' signal if the call failed or left one unanswered or a stream unread. */
  end(error: PeerwardError | undefined, hasUnreadStream: boolean): void {
    this.#asParent.hasEnded = true;
    if (!error && this.#unanswered === 0 && !hasUnreadStream) return;
    // A grant may ignore its signal, so its effect can still happen.
    for (const record of this.records.filter(isUnanswered)) {
      record.errorCode = 'ERR_ABORTED';
      record.outcome = 'unknown';
    }
    this.#signal.abort(
      error ?? new PeerwardError('ERR_ABORTED', 'the call ended without waiting for this grant'),
    );
  }

  #deny(use: Use): void {
    const problem = `${quote(this.#caller.operation)} may not use host.${use.record.name}`;
    const denial = new PeerwardError(
      'ERR_DENIED',
      `${problem}; list it in the grants of the operation's contract`,
    );
    this.refusals.add(denial);
    this.#fail(use, denial);
  }

  #answer(use: Use, result: unknown): void {
    if (this.#asParent.hasEnded) return discardStreamsIn(result);
    const { grant, record } = use;
    const subject = `the result of host.${record.name}`;
    let value: string;
    try {
      const codec = this.#peer.policy.codecOfGrant(record.name);
      value = this.#caller.encode(result, subject, { name: `host.${record.name}`, codec, fault: 'grant' });
      checkFit(subject, value, 'input', this.#caller);
    } catch (error) {
      return this.#refuseResult(use, error as PeerwardError);
    }
    record.outputDigest = digestOf(value);
    this.#deliver(use, { kind: 'answer', grant, value });
  }

  /** Fails the call, because the grant's effect has happened, and a peer that caught an error might repeat it. */
  #refuseResult(use: Use, { code, message, cause }: PeerwardError): void {
    // The message may quote keys of the result.
    const refusal = new PeerwardError(code, this.redactor.redact(message), cause ? { cause } : {});
    if (use.granted.isReader) {
      this.refusals.add(refusal);
      return this.#fail(use, refusal);
    }
    use.record.errorCode = code;
    refusal.fault = 'grant';
    this.#caller.fail(refusal);
  }

  #fail(use: Use, thrown: unknown): void {
    if (this.#asParent.hasEnded) return;
    const failure = failureOf(thrown, this.redactor, use.granted.method !== undefined);
    const { grant, record } = use;
    const { code } = failure;
    record.errorCode = typeof code === 'string' && CODE_SHAPE.test(code) ? code : 'ERR_THROWN';
    this.errors.set(grant, thrown);
    this.#deliver(use, { kind: 'failure', grant, failure });
  }

  #deliver(use: Use, arrival: Arrival): void {
    this.#unanswered--;
    this.#caller.grantMemory.release(use.argumentBytes);
    try {
      this.#caller.deliver(arrival);
    } catch (error) {
      this.#caller.fail(error as PeerwardError);
    }
  }
}
