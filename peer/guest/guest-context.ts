/**
 * One run as the sandbox sees it: the peer's `host` object, its unanswered grants and its timers.
 * Both kinds of isolation use it. Whoever drives it runs pending jobs after each method.
 * @module
 */
import type { BundleLink, BundleMain } from '../../shared/bundle-format.js';
import { METHOD_TOKEN } from '../../shared/internal-requests.js';
import { writeUseName } from '../../shared/use-names.js';
import { decodePlainValue } from '../../shared/values/decode.js';
import { isSlowTask, SLOW_TASK_MARK } from '../../shared/slow-tasks.js';
import type { CallCommand, GrantFailure, PeerSpec } from '../../shared/worker-messages.js';
import type { Bridge } from './bridge.js';
import type { Codec, Codecs } from './codecs.js';
import { contract } from './contract/contract.js';
import { describe } from './contract/describe.js';
import { askSchemas } from './contract/proved.js';
import { termsOf } from './contract/terms.js';
import { argumentOfGrant, argumentsOfMethod, collectCallbacks, refuseCallbacks } from './grant-arguments.js';
import type { HostLink, LinkedModules, PeerFunction, ThrownByInvocation, ValueChannel } from './host-link.js';
import { HandleUses } from './handle-uses.js';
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
  thrown?: ThrownByInvocation | undefined;
  onAnswer?: (() => void) | undefined;
}

export class GuestContext implements HostLink {
  readonly work: UnfinishedWork;
  readonly timers: Timers;
  readonly #codecs: Codecs;
  /** Of the call's input and result. */
  #codec: Codec;
  readonly #host: HostObject;
  readonly #modules: LinkedModules;
  readonly #grantNames: readonly string[];
  readonly #pending = new Map<number, PendingGrant>();
  #grantErrors: GrantErrors | undefined;
  #hasCallbacks = false;
  #handleUses: HandleUses | undefined;

  constructor(
    readonly bridge: Bridge,
    codecs: Codecs,
    grantNames: readonly string[],
    modules: LinkedModules,
  ) {
    this.#modules = modules;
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
    link: Pick<BundleLink, 'require' | 'script'>,
    describes: PeerSpec['describes'],
    keep: (found: Operations) => void,
  ): Promise<void> {
    try {
      let namespace: Record<string, unknown> = {};
      await main({ export: (exported) => (namespace = exported), contract, ...link });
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
        result = this.#modules.streams().sendYielded(result, this, this.#channelFor(this.#codec));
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

  failGrant(grant: number, { message, invocation = 0, ...fields }: GrantFailure): void {
    const pending = this.#takePending(grant);
    if (!pending) return;
    const { error, thrown } = pending;
    if (thrown?.has(invocation)) return pending.reject(thrown.get(invocation));
    Object.defineProperty(error, 'message', { value: message, writable: true, configurable: true });
    (this.#grantErrors ??= new Map()).set(Object.assign(error, fields), grant);
    pending.reject(error);
  }

  /** For work that is put off by other means than a promise. It will run in the invocation that is current now. */
  bindToInvocation(work: () => void): () => void {
    if (!this.#hasCallbacks) return work;
    const { bridge } = this;
    const invocation = bridge.currentInvocation();
    return () => {
      const outer = bridge.currentInvocation();
      bridge.enterInvocation(invocation);
      try {
        work();
      } finally {
        bridge.enterInvocation(outer);
      }
    };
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
      token.startsWith(METHOD_TOKEN)
        ? this.#methodFor(token.slice(METHOD_TOKEN.length))
        : this.#modules.streams().streamFor(token, this, this.#channelFor(codec)),
    );
  }

  /** `text` has a handle's number, and the name of one of its methods. */
  #methodFor(text: string): PeerFunction {
    const space = text.indexOf(' ');
    const [handle, name] = [+text.slice(0, space), text.slice(space + 1)];
    return (...inputs) => this.#useGrant(name, inputs, undefined, handle);
  }

  #channelFor(codec: Codec): ValueChannel {
    return {
      decode: (text, subject, isPlain) => this.#decode(text, subject, isPlain, codec, true),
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
    pending?.onAnswer?.();
    return pending;
  }

  #useGrant(name: string, inputs: unknown[], signal?: AbortSignal, handle = 0): Promise<unknown> {
    return new NativePromise((resolve, reject) => {
      const { bridge } = this;
      if (handle !== 0 && bridge.isOtherRun?.())
        throw new NativeError(`the handle of host.${name} belongs to another call; get one in this call`);
      const codec = this.#codecOfGrant(name);
      const isMethod = handle !== 0 || this.#codecs.methods?.has(name);
      const value = isMethod ? argumentsOfMethod(name, inputs, codec) : argumentOfGrant(name, inputs);
      const invocation = this.#hasCallbacks && !isSlowTask(name) ? bridge.currentInvocation() : 0;
      const sentName = writeUseName(name, handle, invocation);
      let grant = bridge.grantIfPlain?.(sentName, value, codec.isStructured);
      let thrown: ThrownByInvocation | undefined;
      if (grant === undefined) {
        const subject = isMethod ? `in host.${name}, arguments` : `the argument of host.${name}`;
        const callbacks: PeerFunction[] = [];
        const ofJson = codec === this.#codecs.own ? refuseCallbacks : undefined;
        const tokenFor = codec.isStructured ? collectCallbacks(name, callbacks) : ofJson;
        grant = bridge.grant(sentName, codec.encode(value, subject, tokenFor));
        if (callbacks.length > 0) thrown = this.#serve(grant, callbacks, codec);
      }
      const onAnswer = handle === 0 ? undefined : this.#handleUses?.add(invocation);
      this.#pending.set(grant, { resolve, reject, error: new NativeError(), codec, thrown, onAnswer });
      this.work.useStarted(grant, signal);
    });
  }

  #serve(grant: number, callbacks: PeerFunction[], codec: Codec): ThrownByInvocation {
    this.#hasCallbacks = true;
    return this.#modules.callbacks().serve(grant, callbacks, {
      run: this,
      handleUses: (this.#handleUses ??= new HandleUses()),
      channel: this.#channelFor(codec),
      describe: (thrown) => stringify(describeThrown(thrown, this.#codecs.base64, this.#grantErrors)),
    });
  }
}
