/**
 * One run as the sandbox sees it: the peer's `host` object, its unanswered grants and its timers.
 * Both kinds of isolation use it. Whoever drives it runs pending jobs after each method.
 * @module
 */
import { MAX_ARGUMENTS, packJsonArguments } from '../../shared/arguments.js';
import type { BundleLink, BundleMain } from '../../shared/bundle-format.js';
import { PeerwardError } from '../../shared/errors.js';
import { decodePlainValue } from '../../shared/values/decode.js';
import { isSlowTask, SLOW_TASK_MARK } from '../../shared/slow-tasks.js';
import type { CallCommand, GrantFailure, PeerSpec } from '../../shared/worker-messages.js';
import type { Bridge } from './bridge.js';
import type { Codec, Codecs } from './codecs.js';
import { contract } from './contract/contract.js';
import { describe } from './contract/describe.js';
import { askSchemas } from './contract/proved.js';
import { termsOf } from './contract/terms.js';
import type { HostLink, HostStreamsModule, ValueChannel } from './host-link.js';
import { HostObject } from './host-object.js';
import { bareMap, keysOf } from './intrinsics.js';
import { findOperations, type Operation, type Operations } from './operations.js';
import { isThenable } from './thenable.js';
import { codeFor, describeThrown, type GrantErrors } from './thrown.js';
import { Timers } from './globals/timers/timers.js';
import { UnfinishedWork } from './unfinished-work.js';

// Taken now, because a peer may replace them later.
const { stringify } = JSON;
const NativePromise = Promise;
const NativeError = Error;

interface PendingGrant {
  resolve: (value: unknown) => void;
  reject: (error: unknown) => void;
  /** Made where the grant was used, so that its failure has the peer's line. */
  error: Error;
  /** Absent if the answer is wanted as text. */
  codec: Codec | undefined;
}

function argumentOfGrant(name: string, inputs: unknown[]): unknown {
  if (inputs.length <= 1) return inputs[0];
  throw new PeerwardError(
    'ERR_VALUE',
    `host.${name} takes one argument; put several in one object, and for a callback write (x) => host.${name}(x)`,
  );
}

function argumentsOfMethod(name: string, inputs: unknown[], codec: Codec): unknown {
  if (inputs.length <= MAX_ARGUMENTS) return codec.isStructured ? inputs : packJsonArguments(inputs);
  throw new PeerwardError('ERR_LIMIT', `host.${name} takes up to ${MAX_ARGUMENTS} arguments; pass an array`);
}

export class GuestContext implements HostLink {
  readonly work: UnfinishedWork;
  readonly timers: Timers;
  readonly #codecs: Codecs;
  /** Of the call's input and result. */
  #codec: Codec;
  readonly #host: HostObject;
  readonly #loadStreams: () => HostStreamsModule;
  readonly #grantNames: readonly string[];
  readonly #pending = new Map<number, PendingGrant>();
  #grantErrors: GrantErrors | undefined;

  constructor(
    readonly bridge: Bridge,
    codecs: Codecs,
    grantNames: readonly string[],
    loadStreams: () => HostStreamsModule,
  ) {
    this.#loadStreams = loadStreams;
    this.work = new UnfinishedWork(bridge);
    this.timers = new Timers(this.work);
    this.#codecs = codecs;
    this.#codec = codecs.json;
    this.#grantNames = grantNames;
    this.#host = new HostObject(grantNames, (name, inputs) => this.#useGrant(name, inputs));
  }

  /** Runs a module's top level, and gives its operations to `keep` unless it failed. */
  async load(
    main: BundleMain,
    require: BundleLink['require'],
    describes: PeerSpec['describes'],
    keep: (found: Operations) => void,
  ): Promise<void> {
    try {
      let namespace: Record<string, unknown> = {};
      await main({ export: (exported) => (namespace = exported), contract, require });
      const operations = findOperations(namespace);
      const listed = bareMap(keysOf(operations), (name) =>
        describe(name, operations[name] as Operation, describes),
      );
      keep(operations);
      this.bridge.succeed(stringify(listed));
    } catch (error) {
      this.fail(error);
    }
  }

  /** `isPlain` says that the input holds no bytes, which the worker finds out faster than a sandbox can. */
  call(
    operation: Operation,
    text: string,
    isPlain: boolean,
    speaksJson: boolean,
    streams?: CallCommand['streams'],
  ): void {
    if (!speaksJson) this.#codec = this.#codecs.own;
    try {
      // A frame's sender may have written a token, but has given no stream.
      const input = this.#decode(
        text,
        'input',
        isPlain,
        this.#codec,
        streams === 'input' || streams === 'both',
      );
      let result = operation(input, this.#host.root);
      if (streams === 'output' || streams === 'both')
        result = this.#loadStreams().sendYielded(result, this, this.#channelFor(this.#codec));
      if (isThenable(result)) void this.#succeedLater(result);
      else this.#succeed(result);
    } catch (error) {
      this.fail(error);
    }
  }

  /** Lets the schemas of `operation` refuse a proved call, whose answer the worker holds. */
  review(
    operation: Operation | undefined,
    input: string,
    isPlain: boolean,
    output: string | undefined,
  ): void {
    const terms = operation && termsOf(operation);
    if (!terms?.input && !terms?.output) return this.bridge.succeed('');
    this.work.hasReturned = false;
    const readResult = output === undefined ? undefined : () => this.#decode(output, 'result', false);
    this.call((given) => askSchemas(terms, given, readResult), input, isPlain, true);
  }

  /** Uses a grant for the global `fetch`, which unlike `host` is within reach of the top level. */
  fetchThrough(grant: string, request: unknown, signal: AbortSignal | undefined): Promise<unknown> {
    if (this.#grantNames.includes(grant)) return this.#useGrant(grant, [request], signal);
    throw new NativeError('fetch cannot be used while the module loads; use it in an operation');
  }

  /** It travels as the use of a grant, so that its answer is logged, replayed and waited for like any other. */
  runSlowTask(name: string, input: unknown): Promise<unknown> {
    return this.#useGrant(SLOW_TASK_MARK + name, [input]);
  }

  ask(name: string, text: string, options?: { isBackground: true }): ReturnType<HostLink['ask']> {
    const request = this.bridge.grant(name, text);
    const answer = new NativePromise((resolve, reject) => {
      this.#pending.set(request, { resolve, reject, error: new NativeError(), codec: undefined });
    });
    if (!options?.isBackground) this.keepCallAlive(request);
    return { request, answer: answer as Promise<string> };
  }

  keepCallAlive(request: number): void {
    if (this.#pending.has(request)) this.work.useStarted(request, undefined);
  }

  tell(name: string, text: string): void {
    this.bridge.grant(name, text);
  }

  answerGrant(grant: number, value: string, isPlain: boolean): void {
    const pending = this.#takePending(grant);
    try {
      pending?.resolve(
        pending.codec ? this.#decode(value, "the grant's result", isPlain, pending.codec, true) : value,
      );
    } catch (error) {
      // The grant has succeeded. A peer that could catch this might use it again.
      this.fail(error);
    }
  }

  failGrant(grant: number, { message, ...fields }: GrantFailure): void {
    const pending = this.#takePending(grant);
    if (!pending) return;
    const { error } = pending;
    Object.defineProperty(error, 'message', { value: message, writable: true, configurable: true });
    (this.#grantErrors ??= new Map()).set(Object.assign(error, fields), grant);
    pending.reject(error);
  }

  /** Fires the earliest timer that was due at `now`, and says whether there was one. */
  fireTimer(now: number): boolean {
    const callback = this.timers.takeDue(now);
    try {
      callback?.();
    } catch (error) {
      this.fail(error);
    }
    return callback !== undefined;
  }

  /** After the return: gives nothing while unfinished work keeps the call alive, and then how many timers are dropped. */
  tryToEnd(deadline: number): number | undefined {
    return this.work.remains(deadline) ? undefined : this.timers.count;
  }

  fail(thrown: unknown): void {
    const detail = describeThrown(thrown, this.#codecs.base64, this.#grantErrors);
    if (detail.name === 'TypeError') detail.missingGrant = this.#host.lastMissing;
    this.bridge.fail(codeFor(thrown, detail), stringify(detail));
  }

  #succeed(result: unknown): void {
    this.work.hasReturned = true;
    this.timers.stopIntervals();
    if (this.bridge.succeedIfPlain?.(result, this.#codec.isStructured)) return;
    this.bridge.succeed(this.#codec.encode(result, 'result'));
  }

  async #succeedLater(result: PromiseLike<unknown>): Promise<void> {
    try {
      this.#succeed(await result);
    } catch (error) {
      this.fail(error);
    }
  }

  #decode(text: string, subject: string, isPlain: boolean, codec = this.#codec, hasTokens = false): unknown {
    if (isPlain) return decodePlainValue(text, subject);
    if (!hasTokens) return codec.decode(text, subject);
    return codec.decode(text, subject, (token) =>
      this.#loadStreams().streamFor(token, this, this.#channelFor(codec)),
    );
  }

  #channelFor(codec: Codec): ValueChannel {
    return {
      decode: (text, subject, isPlain) => this.#decode(text, subject, isPlain, codec),
      tell: (name, value, subject) => this.#send(name, value, subject, codec),
    };
  }

  #send(name: string, value: unknown, subject: string, codec: Codec): number {
    const { bridge } = this;
    return (
      bridge.grantIfPlain?.(name, value, codec.isStructured) ??
      bridge.grant(name, codec.encode(value, subject))
    );
  }

  #codecOfGrant(name: string): Codec {
    const { json, own, jsonGrants } = this.#codecs;
    return own === json || isSlowTask(name) || jsonGrants.includes(name) ? json : own;
  }

  #takePending(grant: number): PendingGrant | undefined {
    const pending = this.#pending.get(grant);
    this.#pending.delete(grant);
    this.work.useAnswered(grant);
    return pending;
  }

  #useGrant(name: string, inputs: unknown[], signal?: AbortSignal): Promise<unknown> {
    return new NativePromise((resolve, reject) => {
      const codec = this.#codecOfGrant(name);
      const grant = this.#codecs.methods?.has(name)
        ? this.#send(name, argumentsOfMethod(name, inputs, codec), `in host.${name}, arguments`, codec)
        : this.#send(name, argumentOfGrant(name, inputs), `the argument of host.${name}`, codec);
      this.#pending.set(grant, { resolve, reject, error: new NativeError(), codec });
      this.work.useStarted(grant, signal);
    });
  }
}
