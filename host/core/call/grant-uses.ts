/**
 * Runs the grants of one call, and keeps the record of each use for the receipt.
 * @module
 */

import { unpackArguments } from '../../../shared/arguments.js';
import { digestOf } from '../../../shared/digest.js';
import { PeerwardError } from '../../../shared/errors.js';
import { tooManyGrantCalls } from '../../../shared/faults.js';
import { quote } from '../../../shared/options.js';
import { checkFit } from '../../../shared/profile-fit.js';
import type { Dropped, GrantUse } from '../../../shared/receipt.js';
import { readUseName, type UseName } from '../../../shared/use-names.js';
import type { Arrival, GrantEvent } from '../../../shared/worker-messages.js';
import { withCallSecrets } from '../../support/redaction/call-secrets.js';
import type { Redactor } from '../../support/redaction/redactor.js';
import { LazySignal, newGrantContext, type Suspensions } from './grant-context.js';
import { CallCallbacks, type CallbackCaller } from './callbacks/call-callbacks.js';
import { Handles, type Lifetime } from './callbacks/handles.js';
import { STRUCTURED_CODEC } from './codecs.js';
import { failureOf } from './grant-failure.js';
import { grantOfMethod, type GrantFunction } from '../loading/grant-table.js';
import type { Slices } from '../scheduling/paced-steps.js';
import { methodOf } from '../seams/methods.js';
import type { LoadedPeer } from '../loading/loaded-peer.js';
import type { PeerPolicy } from '../loading/peer-policy.js';
import { runAsGrantOf, type Parent } from './nesting.js';
import { brokenWorker } from './machine/events.js';
import { memoryOf, type Decoded } from './sliced-decoding.js';
import { discardStreamsIn } from './streams/source.js';

/** The shape of an error's code that may stand in a receipt, which holds no free text. */
const CODE_SHAPE = /^[\w.-]{1,64}$/;

/** A use whose grant has started. */
interface Use {
  /** Its number in the call. */
  grant: number;
  /** Absent for a handle that has ended. */
  granted: GrantFunction | undefined;
  /** Of the handle that it uses, which the handles in its answer share. */
  lifetime: Lifetime | undefined;
  /** On the monotonic clock. */
  startedAt: number;
  record: GrantUse;
  /** The memory of its decoded argument, which the grant may hold until it answers. */
  argumentBytes: number;
}

export interface GrantCaller extends CallbackCaller {
  readonly callId: string;
  readonly operation: string;
  readonly context: unknown;
  readonly policy: PeerPolicy;
  readonly depth: number;
  readonly outerPeers: readonly object[];
  inCallersScope(work: () => void): void;
  /** Only a call whose log is stored has this. */
  readonly stored?: StoredUses;
}

export interface StoredUses {
  /** The use's grant is about to run. */
  started(request: number): void;
  /** It has asked for an answer from outside. This may throw the call's error. */
  suspended(request: number, details: unknown): void;
  /** The error for a callback, which no log can bring back. */
  refuseCallback(grant: string): PeerwardError;
}

/** How a receipt names the failure of a grant. */
export function errorCodeOf(code: unknown): string {
  return typeof code === 'string' && CODE_SHAPE.test(code) ? code : 'ERR_THROWN';
}

function isUnanswered(record: GrantUse): boolean {
  return !record.outputDigest && !record.errorCode;
}

function countOf(reported: unknown): number {
  return Number.isSafeInteger(reported) ? Math.max(0, reported as number) : 0;
}

/** Only the worker knows which answers the peer took, but the host knows which were never given. */
export function countDropped(
  reported: Dropped | undefined,
  uses: GrantUses | undefined,
): Dropped | undefined {
  const timers = countOf(reported?.timers);
  const untaken = Math.min(countOf(reported?.grants), uses?.records.length ?? 0);
  const grants = Math.max(untaken, uses?.unanswered ?? 0);
  return timers > 0 || grants > 0 ? { timers, grants } : undefined;
}

export class GrantUses {
  readonly records: GrantUse[] = [];
  /** What each failed use threw, to give back to the application if it ends the call. */
  readonly errors = new Map<number, unknown>();
  /** The host's own refusals among those, which are no fault of the grant's code. */
  readonly refusals = new Set<unknown>();
  readonly suspensions: Suspensions = {};
  readonly #peer: LoadedPeer;
  readonly #caller: GrantCaller;
  readonly #asParent: Parent;
  readonly #signal = new LazySignal();
  /** Oldest first. */
  readonly #unanswered = new Set<Use>();
  /** Most calls never need these two. */
  callbacks: CallCallbacks | undefined;
  #handles: Handles | undefined;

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
    return this.#unanswered.size;
  }

  /** The use that has run for longest, and for how long. Time in the peer's callbacks is not the grant's. */
  get longestWait(): { name: string; ms: number } | undefined {
    let longest: { name: string; ms: number } | undefined;
    const now = performance.now();
    for (const { grant, record, startedAt } of this.#unanswered) {
      const ms = now - Math.max(startedAt, this.callbacks?.idleSince(grant) ?? 0);
      if (ms > (longest?.ms ?? -1)) longest = { name: record.name, ms };
    }
    return longest;
  }

  /** Decodes a request's argument, and then runs its grant. Throws if the request must end the call. */
  request(request: GrantEvent): Slices | undefined {
    const used = readUseName(request.name);
    const { name, handle, invocation } = used;
    const { grantCalls } = this.#caller.policy.sizes;
    if (this.records.length >= grantCalls)
      throw new PeerwardError('ERR_LIMIT', tooManyGrantCalls(grantCalls).message);
    const isKnown = handle === 0 ? this.#peer.policy.grants.has(name) : this.#handles !== undefined;
    if (!isKnown) throw brokenWorker('asked for something that was not granted');
    const source = this.#findHandle(used)?.lifetime.grant ?? name;
    const scope = this.callbacks?.scopeOf(invocation);
    if (invocation !== 0 && !scope) throw brokenWorker('named an invocation that the call does not have');
    const subject = `the argument of host.${name}`;
    checkFit(subject, request.input, 'output', this.#caller);

    const start = (argument: Decoded): void => {
      const work = (): void => this.#start(request, used, argument);
      if (scope) scope.runInAsyncScope(work);
      else this.#caller.inCallersScope(work);
    };
    const codec = this.#peer.policy.codecOfGrant(name);
    if (codec !== STRUCTURED_CODEC) return codec.decodeThen(request.input, subject, start);
    return codec.decodeThen(request.input, subject, start, (token) => {
      if (this.#caller.stored) throw this.#caller.stored.refuseCallback(name);
      this.callbacks ??= new CallCallbacks(this.#caller, (this.#handles ??= new Handles()));
      return this.callbacks.callbackFor(token, request.grant, name, source);
    });
  }

  #findHandle(used: UseName): ReturnType<Handles['find']> {
    return used.handle === 0 ? undefined : this.#handles?.find(used);
  }

  /** Throws if the call has no memory for the argument. */
  #start({ grant, input }: GrantEvent, used: UseName, argument: Decoded): void {
    const { name } = used;
    const handle = this.#findHandle(used);
    const granted =
      used.handle === 0 ? this.#peer.policy.grants.get(name) : handle && grantOfMethod(handle.method);
    const value = granted?.method ? unpackArguments(argument.value) : argument.value;
    if (granted?.method && !value) throw brokenWorker('sent no list of arguments for a method');
    const argumentBytes = memoryOf(input, argument);
    this.#caller.grantMemory.claim(argumentBytes);

    const record: GrantUse = { name, inputDigest: digestOf(input) };
    this.records.push(record);
    const startedAt = performance.now();
    const use = { grant, granted, lifetime: handle?.lifetime, startedAt, record, argumentBytes };
    this.#unanswered.add(use);
    if (!granted)
      return this.#deny(use, `the handle of host.${name} has ended; use it before its callback returns`);
    const unlisted = this.#peer.policy.findUnlisted(this.#caller.operation, handle?.method ?? name);
    if (unlisted !== undefined) {
      const problem = `${quote(this.#caller.operation)} may not use host.${unlisted}`;
      return this.#deny(use, `${problem}; list it in the grants of the operation's contract`);
    }
    const answer = (value: unknown): void => this.#answer(use, value);
    const fail = (thrown: unknown): void => this.#fail(use, thrown);
    const context = newGrantContext(this.#caller, this.#peer.identity, grant, this.#signal, this.suspensions);
    this.#caller.stored?.started(grant);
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
    const reason = (): PeerwardError =>
      error ?? new PeerwardError('ERR_ABORTED', 'the call ended without waiting for this grant');
    this.callbacks?.end(reason());
    this.#handles?.endAll();
    if (!error && this.#unanswered.size === 0 && !hasUnreadStream) return;
    // A grant may ignore its signal, so its effect can still happen.
    for (const record of this.records.filter(isUnanswered)) {
      record.errorCode = 'ERR_ABORTED';
      record.outcome = 'unknown';
    }
    this.#signal.abort(reason());
  }

  #deny(use: Use, message: string): void {
    const denial = new PeerwardError('ERR_DENIED', message);
    this.refusals.add(denial);
    this.#fail(use, denial);
  }

  #answer(use: Use, result: unknown): void {
    if (this.#asParent.hasEnded) return discardStreamsIn(result);
    const { grant, record } = use;
    const asked = this.suspensions.asked?.get(grant);
    if (asked) return this.#suspend(use, asked.details);
    const subject = `the result of host.${record.name}`;
    let value: string;
    try {
      const codec = this.#peer.policy.codecOfGrant(record.name);
      const origin = { name: `host.${record.name}`, codec, fault: 'grant' } as const;
      value = this.#caller.encode(result, subject, origin, (member) => this.#tokenOfMethod(member, use));
      checkFit(subject, value, 'input', this.#caller);
    } catch (error) {
      return this.#refuseResult(use, error as PeerwardError);
    }
    record.outputDigest = digestOf(value);
    this.#deliver(use, { kind: 'answer', grant, value });
  }

  #suspend(use: Use, details: unknown): void {
    const { stored } = this.#caller;
    this.suspensions.asked?.delete(use.grant);
    this.#unanswered.delete(use);
    this.#caller.grantMemory.release(use.argumentBytes);
    try {
      if (stored) return stored.suspended(use.grant, details);
      const problem = `host.${use.record.name} called suspend(), but only a job can be suspended`;
      throw new PeerwardError('ERR_OPTIONS', `${problem}; start this code with openJobs from peerward/jobs`);
    } catch (thrown) {
      const { code, message } = thrown as PeerwardError;
      use.record.errorCode = code;
      this.#caller.fail(new PeerwardError(code, this.redactor.redact(message), { fault: 'grant' }));
    }
  }

  #tokenOfMethod(value: object, { lifetime, record }: Use): string | undefined {
    const method = methodOf(value);
    if (!method) return undefined;
    const handles = (this.#handles ??= new Handles());
    return handles.add(method, lifetime ?? handles.untilCallEnds(record.name));
  }

  /** Fails the call, because the grant's effect has happened, and a peer that caught an error might repeat it. */
  #refuseResult(use: Use, { code, message, cause }: PeerwardError): void {
    // The message may quote keys of the result.
    const refusal = new PeerwardError(code, this.redactor.redact(message), cause ? { cause } : {});
    if (use.granted?.isReader) {
      this.refusals.add(refusal);
      return this.#fail(use, refusal);
    }
    use.record.errorCode = code;
    refusal.fault = code === 'ERR_LIMIT' && this.#handles?.isFull ? 'peer' : 'grant';
    this.#caller.fail(refusal);
  }

  #fail(use: Use, thrown: unknown): void {
    if (this.#asParent.hasEnded) return;
    const failure = failureOf(thrown, this.redactor, use.granted?.method !== undefined);
    const { grant, record } = use;
    const invocation = this.callbacks?.invocationThatThrew(thrown);
    if (invocation !== undefined) failure.invocation = invocation;
    // The peer chooses the code of its own error, so that stays out of the receipt.
    const code = invocation === undefined ? failure.code : undefined;
    record.errorCode = errorCodeOf(code);
    this.errors.set(grant, thrown);
    this.#deliver(use, { kind: 'failure', grant, failure });
  }

  #deliver(use: Use, arrival: Arrival): void {
    if (this.callbacks) this.callbacks.endUse(use.grant, () => this.#send(use, arrival));
    else this.#send(use, arrival);
  }

  #send(use: Use, arrival: Arrival): void {
    this.#unanswered.delete(use);
    this.#caller.grantMemory.release(use.argumentBytes);
    try {
      this.#caller.deliver(arrival);
    } catch (error) {
      this.#caller.fail(error as PeerwardError);
    }
  }
}
