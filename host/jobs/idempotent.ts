/**
 * Marks a grant as safe to run again.
 * @module
 */
import { aFunction } from '../../shared/options.js';
import { checkRequired } from '../../shared/wire/arguments.js';
import type { Grant } from '../core/api/types.js';
import { markIdempotent } from '../core/seams/grant-traits.js';

/**
 * Marks a grant as safe to retry: running it twice with the same `useId` has the same effect as running it once. If the
 * process dies while the grant runs, the job retries it. Without this mark, the job waits for you to say what happened.
 *
 * ```js
 * const pay = idempotent((refund, { useId }) => bank.pay(refund, { key: useId }));
 * ```
 */
export function idempotent<Given extends Grant>(grant: Given): Given {
  checkRequired(grant, aFunction, 'the grant', 'idempotent');
  function wrapper(this: unknown, ...inputs: unknown[]): unknown {
    return Reflect.apply(grant, this, inputs);
  }
  markIdempotent(wrapper, grant);
  return wrapper as unknown as Given;
}
