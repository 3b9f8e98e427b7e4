/**
 * `AbortController` and `AbortSignal`, for both kinds of isolation. The packages that offer them predate
 * `reason`, `timeout` and `any`.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';

/** What the classes need of the peer's other globals. */
interface AbortScope {
  setTimeout(callback: () => void, delayMs: number): unknown;
  DOMException: new (message: string, name: string) => Error;
}

type Handler = (event: object) => void;
type Listener = Handler | { handleEvent: Handler };

/** Only this module has it, so only this module can make a signal. */
const PERMIT = Symbol();

/** As with any event, a listener that throws does not stop the others. It fails the run afterwards. */
function notify(listener: Listener, target: object, event: object): void {
  try {
    if (typeof listener === 'function') listener.call(target, event);
    else listener.handleEvent(event);
  } catch (error) {
    void Promise.resolve().then(() => {
      throw error;
    });
  }
}

export function abortGlobals(scope: AbortScope): { AbortController: unknown; AbortSignal: unknown } {
  const { DOMException } = scope;
  const setTimer = scope.setTimeout.bind(scope);
  let abortSignal: (signal: AbortSignal, reason: unknown) => void;

  class AbortSignal {
    /** Never `undefined` once the signal is aborted. */
    #reason: unknown;
    #onabort: Handler | null = null;
    readonly #listeners = new Set<Listener>();
    /** The signals that `any` made from this one. */
    readonly #followers: AbortSignal[] = [];
    readonly #callOnabort: Handler = (event) => this.#onabort?.(event);

    constructor(permit: symbol) {
      if (permit !== PERMIT) throw new TypeError('Illegal constructor');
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
      if (typeof delayMs !== 'number') throw new TypeError('the delay must be a number of milliseconds');
      if (!(delayMs >= 0)) throw new RangeError('the delay must be 0 or more');
      const signal = new AbortSignal(PERMIT);
      const message = 'The operation was aborted due to timeout';
      setTimer(() => signal.#abort(new DOMException(message, 'TimeoutError')), delayMs);
      return signal;
    }

    static any(signals: Iterable<AbortSignal>): AbortSignal {
      const sources = [...signals];
      const aborted = sources.find((source) => source.#reason !== undefined);
      if (aborted) return AbortSignal.abort(aborted.#reason);
      const signal = new AbortSignal(PERMIT);
      for (const source of sources) source.#followers.push(signal);
      return signal;
    }

    get aborted(): boolean {
      return this.#reason !== undefined;
    }

    get reason(): unknown {
      return this.#reason;
    }

    get onabort(): Handler | null {
      return this.#onabort;
    }

    set onabort(handler: Handler | null) {
      this.#onabort = typeof handler === 'function' ? handler : null;
      this.#listeners.add(this.#callOnabort);
    }

    get [Symbol.toStringTag](): string {
      return 'AbortSignal';
    }

    throwIfAborted(): void {
      if (this.aborted) throw this.#reason;
    }

    /** A signal fires once, so the option `once` changes nothing. */
    addEventListener(type: string, listener: Listener | null, options?: { signal?: AbortSignal }): void {
      if (type !== 'abort' || !listener || options?.signal?.aborted) return;
      this.#listeners.add(listener);
      options?.signal?.addEventListener('abort', () => this.#listeners.delete(listener));
    }

    removeEventListener(type: string, listener: Listener): void {
      if (type === 'abort') this.#listeners.delete(listener);
    }

    #abort(reason: unknown = new DOMException('This operation was aborted', 'AbortError')): void {
      if (this.aborted) return;
      this.#reason = reason;
      const event = { type: 'abort', target: this, currentTarget: this };
      for (const listener of [...this.#listeners]) {
        if (this.#listeners.delete(listener)) notify(listener, this, event);
      }
      for (const follower of this.#followers.splice(0)) follower.#abort(reason);
    }
  }

  class AbortController {
    readonly #signal = new AbortSignal(PERMIT);

    get signal(): AbortSignal {
      return this.#signal;
    }

    get [Symbol.toStringTag](): string {
      return 'AbortController';
    }

    abort(reason?: unknown): void {
      abortSignal(this.#signal, reason);
    }
  }

  return { AbortController, AbortSignal };
}

export const install: Install = ({ setTimeout }) => abortGlobals({ setTimeout, DOMException });
