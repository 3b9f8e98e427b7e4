/**
 * What a grant is told of its use. Whatever a grant starts may keep this for long, so it does not refer to the call.
 * @module
 */
import type { GrantContext } from '../api/module-types.js';

/** The signal of one call's grants. Most never look at it, and making one costs as much as the rest of a use. */
export class LazySignal {
  #controller: AbortController | undefined;
  #reason: Error | undefined;

  get ifMade(): AbortSignal | undefined {
    return this.#controller?.signal;
  }

  get(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#reason) this.#controller.abort(this.#reason);
    return this.#controller.signal;
  }

  abort(reason: Error): void {
    this.#reason = reason;
    this.#controller?.abort(reason);
  }
}

/** What one call's grants have asked for with `suspend`, and which of them an answer has told to proceed. Both by request. */
export interface Suspensions {
  asked?: Map<number, { details: unknown }>;
  proceeding?: Set<number>;
}

/** `request` is the number of the use's request, which is the same whenever the call is run from its log. */
export function newGrantContext(
  { callId, context }: Pick<GrantContext, 'callId' | 'context'>,
  peer: GrantContext['peer'],
  request: number,
  signal: LazySignal,
  suspensions: Suspensions,
): GrantContext {
  return {
    get signal() {
      return signal.get();
    },
    useId: `${callId}.${request}`,
    suspend: (details?: unknown) => void (suspensions.asked ??= new Map()).set(request, { details }) as never,
    proceeding: suspensions.proceeding?.has(request) === true,
    context,
    callId,
    peer,
  };
}
