/**
 * All the streams of one call: those in its input and in its grants' answers, and the one that its operation yields.
 * @module
 */
import { AsyncResource } from 'node:async_hooks';
import { PeerwardError, type ErrorFault } from '../../../../shared/errors.js';
import { MAX_WINDOW, StreamRequest, StreamToken } from '../../../../shared/internal-requests.js';
import { checkFit, type ValueBound } from '../../../../shared/profile-fit.js';
import type { StreamRecord } from '../../../../shared/receipt.js';
import type { Arrival, GrantEvent } from '../../../../shared/worker-messages.js';
import type { Redactor } from '../../../support/redaction/redactor.js';
import type { Slices } from '../../scheduling/paced-steps.js';
import type { Codec } from '../codecs.js';
import { failureOf } from '../grant-failure.js';
import type { GrantMemory } from '../grant-memory.js';
import { brokenWorker } from '../machine/events.js';
import { memoryOf } from '../sliced-decoding.js';
import type { StreamFromPeer } from './from-peer.js';
import { isWebStream, openSource } from './source.js';
import { StreamToPeer } from './to-peer.js';

/** In one call. Each has an entry in the receipt. */
const MAX_STREAMS = 10_000;

export interface StreamCaller extends ValueBound {
  readonly grantMemory: GrantMemory;
  /** Of its input and its result. */
  readonly codec: Codec;
  readonly redactor: Redactor;
  deliver(arrival: Arrival): void;
  fail(error: PeerwardError): void;
}

/** Where a stream was found. */
export interface StreamOrigin {
  /** `input`, or the name of a grant after `host.`. */
  name: string;
  codec: Codec;
  fault: ErrorFault;
}

export class CallStreams {
  /** What each read that failed threw, by its request. */
  readonly errors = new Map<number, unknown>();
  /** Whose fault each of those is. */
  readonly faults = new Map<unknown, ErrorFault>();
  #caller: StreamCaller;
  readonly #output: StreamFromPeer | undefined;
  readonly #streams: { stream: StreamToPeer; fault: ErrorFault }[] = [];
  readonly #tokens = new WeakMap<object, string>();
  #hasEnded = false;

  constructor(caller: StreamCaller, output?: StreamFromPeer) {
    this.#caller = caller;
    this.#output = output;
    if (output) output.owner = { memory: caller.grantMemory, answer: this.#answer };
  }

  get isAnyUnfinished(): boolean {
    return this.#streams.some(({ stream }) => !stream.tally.isComplete);
  }

  /** How many requests an honest worker can have waiting for the host to handle them. */
  get maxRequests(): number {
    return MAX_WINDOW + 1 + 2 * this.#streams.length;
  }

  /** Names what the peer is waiting for, if that is a stream. */
  get awaited(): string | undefined {
    if (this.#output?.isAwaited) return 'its caller to read the stream';
    const waiting = this.#streams.find(({ stream }) => stream.isAwaited);
    return waiting && `the stream from ${waiting.stream.tally.name}`;
  }

  /** For how long the peer has waited for the streams of the caller, or of grants. */
  waitedMs(fault: ErrorFault): number {
    const ofOutput = fault === 'caller' ? (this.#output?.waitedMs ?? 0) : 0;
    const ofParty = this.#streams.filter((each) => each.fault === fault);
    return ofParty.reduce((sum, { stream }) => sum + stream.waitedMs, ofOutput);
  }

  /** For a script, whose input was encoded by the call that asked `admit`. */
  passTo(caller: StreamCaller): this {
    this.#caller = caller;
    return this;
  }

  /** Gives the stream's token. It is later read in the async context of this moment. */
  add(given: AsyncIterable<unknown>, { name, codec, fault }: StreamOrigin): string {
    const known = this.#tokens.get(given);
    // A queue or an emitter can be iterated again, but an iterator or a stream is used up.
    if (known !== undefined && ('next' in given || 'pipe' in given || isWebStream(given))) return known;
    const scope = new AsyncResource('peerward.stream');
    const subject = `a chunk of the stream from ${name}`;
    const memoryOfCall = (): GrantMemory => this.#caller.grantMemory;
    const stream = new StreamToPeer(name, openSource(given), {
      get memory() {
        return memoryOfCall();
      },
      encode: (chunk) => this.#encode(chunk, subject, codec, fault),
      answer: this.#answer,
      reject: (request, thrown) => this.#reject(request, thrown, fault),
      failCall: (error) => this.#caller.fail(error as PeerwardError),
      inContext: (work) => scope.runInAsyncScope(work),
    });
    const number = this.#streams.push({ stream, fault }) - 1;
    if (this.#hasEnded) stream.close();
    if (number >= MAX_STREAMS)
      throw new PeerwardError(
        'ERR_LIMIT',
        `a call may receive at most ${MAX_STREAMS} streams; use several calls`,
      );
    const token = `${isWebStream(given) ? StreamToken.readable : StreamToken.iterable}${number}`;
    this.#tokens.set(given, token);
    return token;
  }

  /** Throws if the request must end the call. */
  handle({ grant, name, input }: GrantEvent): Slices | undefined {
    if (name === StreamRequest.yield) return this.#takeYielded(input);
    if (name === StreamRequest.room && this.#output) return void this.#output.askForRoom(grant);
    const stream = /^\d+$/.test(input) ? this.#streams[Number(input)]?.stream : undefined;
    if (stream && name === StreamRequest.read) return void stream.read(grant);
    if (stream && name === StreamRequest.cancel) return void stream.cancel();
    throw brokenWorker('used a stream that the call does not have');
  }

  /** Closes every source that has not ended. Gives the receipt's entries. */
  end(hasSucceeded: boolean): StreamRecord[] {
    this.#hasEnded = true;
    for (const { stream } of this.#streams) stream.close();
    const tallies = this.#streams.map(({ stream }) => stream.tally);
    if (this.#output) {
      this.#output.owner = undefined;
      this.#output.tally.isComplete = hasSucceeded;
      tallies.push(this.#output.tally);
    }
    return tallies.map((tally) => tally.toRecord());
  }

  #takeYielded(text: string): Slices | undefined {
    const output = this.#output;
    if (!output) throw brokenWorker('yielded a value in a call that is not a stream');
    checkFit('a yielded value', text, 'output', this.#caller);
    return this.#caller.codec.decodeThen(text, 'a yielded value', (decoded) => {
      output.add(text, { value: decoded.value, bytes: memoryOf(text, decoded) });
    });
  }

  #encode(chunk: unknown, subject: string, codec: Codec, fault: ErrorFault): string {
    const { redactor } = this.#caller;
    try {
      const text = codec.encode(chunk, subject, redactor);
      checkFit(subject, text, 'input', this.#caller);
      return text;
    } catch (error) {
      // The message may quote keys of the chunk.
      const { code, message, cause } = error as PeerwardError;
      throw new PeerwardError(code, redactor.redact(message), cause ? { cause, fault } : { fault });
    }
  }

  readonly #answer = (grant: number, value: string): void => this.#deliver({ kind: 'answer', grant, value });

  #reject(grant: number, thrown: unknown, fault: ErrorFault): void {
    this.errors.set(grant, thrown);
    this.faults.set(thrown, fault);
    this.#deliver({ kind: 'failure', grant, failure: failureOf(thrown, this.#caller.redactor) });
  }

  #deliver(arrival: Arrival): void {
    try {
      if (!this.#hasEnded) this.#caller.deliver(arrival);
    } catch (error) {
      this.#caller.fail(error as PeerwardError);
    }
  }
}
