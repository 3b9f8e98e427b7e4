/**
 * The callbacks of one call: the functions that a grant gets in place of the peer's, and their invocations.
 * @module
 */
import { AsyncResource } from 'node:async_hooks';
import { PeerwardError, type ErrorFault } from '../../../../shared/errors.js';
import { CALLBACK_TOKEN, CallbackRequest, MAX_CALLBACKS } from '../../../../shared/internal-requests.js';
import { checkFit, type ValueBound } from '../../../../shared/profile-fit.js';
import { MAX_THROWN_LENGTH } from '../../../../shared/thrown-limits.js';
import type { TokenFor } from '../../../../shared/values/tokens.js';
import type { Arrival, GrantEvent } from '../../../../shared/worker-messages.js';
import type { Slices } from '../../scheduling/paced-steps.js';
import { STRUCTURED_CODEC } from '../codecs.js';
import type { GrantMemory } from '../grant-memory.js';
import { brokenWorker } from '../machine/events.js';
import type { StreamOrigin } from '../streams/call-streams.js';
import { Lifetime, type Handles } from './handles.js';
import { InvocationQueue } from './invocation-queue.js';

/** For a call. The async context of each is kept until the call ends, since work that it began may go on. */
const MAX_INVOCATIONS = 100_000;

/** About what that takes. */
const INVOCATION_BYTES = 128;

export interface CallbackCaller extends ValueBound {
  readonly grantMemory: GrantMemory;
  encode(value: unknown, subject: string, origin: StreamOrigin, tokenFor?: TokenFor): string;
  /** Makes an error of a `ThrownDetail` as JSON text. */
  rebuildThrown(detail: string): Error;
  deliver(arrival: Arrival): void;
  fail(error: PeerwardError): void;
}

/** A use that was given callbacks. Those keep it for as long as the application keeps them. */
interface Use {
  request: number;
  name: string;
  /** The grant that its handles come from. */
  grant: string;
  callbackCount: number;
  /** Absent once the use has ended. */
  owner: CallCallbacks | undefined;
  pending: Set<Invocation>;
  /** When an invocation last settled, on the monotonic clock. */
  settledAt: number;
}

interface Invocation {
  use: Use;
  handles: Lifetime;
  resolve(value: unknown): void;
  reject(error: Error): void;
}

function subjectOf({ name }: Use): string {
  return `a callback of host.${name}`;
}

export class CallCallbacks {
  /** Whose fault the error of an invocation is. */
  readonly faults = new WeakMap<object, ErrorFault>();
  readonly #caller: CallbackCaller;
  readonly #handles: Handles;
  /** Both are by the number of the use's request. */
  readonly #uses = new Map<number, Use>();
  readonly #queues = new Map<number, InvocationQueue>();
  readonly #pending = new Map<number, Invocation>();
  /** The async context of each invocation. The first has the number 1. */
  #scopes: AsyncResource[] = [];
  readonly #invocationsByError = new WeakMap<object, number>();

  constructor(caller: CallbackCaller, handles: Handles) {
    this.#caller = caller;
    this.#handles = handles;
  }

  get pendingCount(): number {
    return this.#pending.size;
  }

  /** Gives the function that a token in the arguments of a use stands for. */
  callbackFor(token: string, request: number, name: string, grant: string): () => Promise<unknown> {
    const use = this.#uses.get(request) ?? this.#open(request, name, grant);
    const place = token.startsWith(CALLBACK_TOKEN) ? Number(token.slice(CALLBACK_TOKEN.length)) : NaN;
    if (!Number.isInteger(place) || ++use.callbackCount > MAX_CALLBACKS)
      throw brokenWorker('sent a token that stands for no callback');
    return CallCallbacks.#newCallback(use, place);
  }

  /** Static, so that a callback which the application keeps does not keep its call. */
  static #newCallback(use: Use, place: number): () => Promise<unknown> {
    const invoke = (...inputs: unknown[]): Promise<unknown> => {
      const outcome = new Promise((resolve, reject) => {
        if (use.owner) return use.owner.#invoke(use, place, inputs, { resolve, reject });
        const problem = `${subjectOf(use)} was invoked after that grant had ended`;
        throw new PeerwardError('ERR_CLOSED', `${problem}; invoke it before the grant returns`);
      });
      // Otherwise a peer could crash an application that does not await its callback, by throwing.
      outcome.catch(() => undefined);
      return outcome;
    };
    // A bound function has no source for an error, such as that of `structuredClone`, to quote to the peer.
    return invoke.bind(undefined);
  }

  scopeOf(invocation: number): AsyncResource | undefined {
    return this.#scopes[invocation - 1];
  }

  /** The number of the invocation that rejected with this, if the peer threw it. */
  invocationThatThrew(error: unknown): number | undefined {
    return this.#invocationsByError.get(error as object);
  }

  /** Since when a use has been free of its callbacks, on the monotonic clock. `Infinity` while one of them runs. */
  idleSince(request: number): number {
    const use = this.#uses.get(request);
    return use?.pending.size ? Infinity : (use?.settledAt ?? 0);
  }

  /** Throws if the request must end the call. */
  handle({ grant, name, input }: GrantEvent): Slices | undefined {
    if (name === CallbackRequest.pause) return void this.#answer(grant, '');
    if (name === CallbackRequest.invocations) {
      const queue = this.#queues.get(Number(input));
      return void (queue ? queue.ask(grant) : this.#answer(grant, ''));
    }
    const number = Number(name.slice(name.indexOf(' ')));
    const invocation = this.#pending.get(number);
    if (!invocation) throw brokenWorker('answered an invocation that the call does not have');
    if (name.startsWith(CallbackRequest.threw)) {
      const error = this.#caller.rebuildThrown(input.length <= MAX_THROWN_LENGTH ? input : '');
      this.faults.set(error, 'peer');
      this.#invocationsByError.set(error, number);
      return void this.#settle(number, invocation).reject(error);
    }
    const subject = `the result of ${subjectOf(invocation.use)}`;
    checkFit(subject, input, 'output', this.#caller);
    return STRUCTURED_CODEC.decodeThen(input, subject, ({ value }) => {
      this.#settle(number, invocation).resolve(value);
    });
  }

  /** Ends a use's callbacks and their handles. `proceed` is called once the peer has been sent every invocation. */
  endUse(request: number, proceed: () => void): void {
    const use = this.#uses.get(request);
    const queue = this.#queues.get(request);
    if (!use || !queue) return proceed();
    use.owner = undefined;
    for (const { handles } of use.pending) this.#handles.end(handles);
    queue.close(() => {
      this.#uses.delete(request);
      this.#queues.delete(request);
      proceed();
    });
  }

  /** Rejects the invocations that have not settled, so that the application rolls back what it began for them. */
  end(reason: PeerwardError): void {
    for (const use of this.#uses.values()) use.owner = undefined;
    for (const [number, invocation] of this.#pending) this.#settle(number, invocation).reject(reason);
    this.#uses.clear();
    this.#queues.clear();
    this.#scopes = [];
  }

  #open(request: number, name: string, grant: string): Use {
    const use: Use = {
      request,
      name,
      grant,
      callbackCount: 0,
      owner: this,
      pending: new Set(),
      settledAt: 0,
    };
    this.#queues.set(request, new InvocationQueue(this.#caller.grantMemory, this.#answer));
    this.#uses.set(request, use);
    return use;
  }

  #invoke(use: Use, place: number, inputs: unknown[], outcome: Pick<Invocation, 'resolve' | 'reject'>): void {
    if (this.#scopes.length >= MAX_INVOCATIONS) {
      const problem = `the callbacks of a call may be invoked ${MAX_INVOCATIONS} times`;
      throw new PeerwardError(
        'ERR_LIMIT',
        `${problem}; pass more data in each invocation, or return a stream`,
      );
    }
    const handles = new Lifetime(use.grant);
    const text = this.#encode(inputs, use, handles);
    const number = this.#scopes.push(new AsyncResource('peerward.callback'));
    const invocation = { use, handles, ...outcome };
    this.#pending.set(number, invocation);
    use.pending.add(invocation);
    try {
      this.#caller.grantMemory.claim(INVOCATION_BYTES);
      this.#queues.get(use.request)?.add(number, place, text);
    } catch (error) {
      this.#caller.fail(error as PeerwardError);
    }
  }

  #encode(inputs: unknown[], use: Use, handles: Lifetime): string {
    const origin: StreamOrigin = { name: `host.${use.name}`, codec: STRUCTURED_CODEC, fault: 'grant' };
    try {
      const subject = `in ${subjectOf(use)}, arguments`;
      const text = this.#caller.encode(inputs, subject, origin, this.#handles.tokensFor(handles));
      checkFit(`the list of arguments for ${subjectOf(use)}`, text, 'input', this.#caller);
      return text;
    } catch (error) {
      this.faults.set(error as PeerwardError, this.#handles.isFull ? 'peer' : 'grant');
      this.#handles.end(handles);
      throw error;
    }
  }

  #settle(number: number, invocation: Invocation): Invocation {
    const { use, handles } = invocation;
    this.#pending.delete(number);
    use.pending.delete(invocation);
    use.settledAt = performance.now();
    this.#handles.end(handles);
    return invocation;
  }

  readonly #answer = (grant: number, value: string): void => {
    try {
      this.#caller.deliver({ kind: 'answer', grant, value });
    } catch (error) {
      this.#caller.fail(error as PeerwardError);
    }
  };
}
