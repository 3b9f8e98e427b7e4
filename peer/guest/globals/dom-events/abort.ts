/**
 * `AbortController` and `AbortSignal`.
 * @module
 */
import { domException, scope } from '../web-idl/neighbours.js';
import { coded, defineInterface, illegalConstructor, isObject, wrongType } from '../web-idl/web-idl.js';
import { defineEventHandler, EventTarget, fireEvent } from './event-target.js';
import { Event } from './event.js';

/** Only this file has it, so only this file can make a signal. */
const PERMIT = Symbol();

let abortSignal: (signal: AbortSignal, reason: unknown) => void;

export class AbortSignal extends EventTarget {
  /** Never `undefined` once the signal is aborted. */
  #reason: unknown;
  /** The signals that `any` made from this one. */
  readonly #followers = new Set<AbortSignal>();
  /** Of a signal that `any` made: those that it follows, none of which follows another. */
  #sources: AbortSignal[] | undefined;

  constructor(permit?: symbol) {
    if (permit !== PERMIT) throw illegalConstructor();
    super();
  }

  static {
    abortSignal = (signal, reason) => signal.#abort(reason);
  }

  static abort(reason?: unknown): AbortSignal {
    const signal = new AbortSignal(PERMIT);
    signal.#abort(reason);
    return signal;
  }

  static timeout(delayMs: number): AbortSignal {
    if (typeof delayMs !== 'number') throw wrongType('delay', 'of type number');
    if (!(delayMs >= 0)) {
      throw coded(
        new RangeError('The value of "delay" is out of range. It must be >= 0'),
        'ERR_OUT_OF_RANGE',
      );
    }
    const signal = new AbortSignal(PERMIT);
    const message = 'The operation was aborted due to timeout';
    scope.setTimeout(() => signal.#abort(domException(message, 'TimeoutError')), delayMs);
    return signal;
  }

  static any(signals: Iterable<AbortSignal>): AbortSignal {
    const given = isObject(signals) && Symbol.iterator in signals ? [...signals] : undefined;
    if (!given?.every((each) => isObject(each) && #reason in each)) {
      throw wrongType('signals', 'a list of instances of AbortSignal');
    }
    const aborted = given.find((each) => each.#reason !== undefined);
    if (aborted) return AbortSignal.abort(aborted.#reason);
    const signal = new AbortSignal(PERMIT);
    signal.#sources = given.flatMap((each) => each.#sources ?? [each]);
    for (const source of signal.#sources) source.#followers.add(signal);
    return signal;
  }

  get aborted(): boolean {
    return this.#reason !== undefined;
  }

  get reason(): unknown {
    return this.#reason;
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.#reason;
  }

  /** Every follower is aborted before any listener runs. */
  #abort(reason: unknown = domException('This operation was aborted', 'AbortError')): void {
    if (this.#reason !== undefined) return;
    const signals = [this, ...this.#followers].filter((signal) => signal.#reason === undefined);
    this.#followers.clear();
    for (const signal of signals) signal.#reason = reason;
    for (const signal of signals) fireEvent(signal, new Event('abort'));
  }
}

export class AbortController {
  readonly #signal = new AbortSignal(PERMIT);

  get signal(): AbortSignal {
    return this.#signal;
  }

  abort(reason?: unknown): void {
    abortSignal(this.#signal, reason);
  }
}

defineEventHandler(AbortSignal, 'abort');
defineInterface(AbortSignal, ['aborted']);
defineInterface(AbortController, ['signal']);
