/**
 * Marks a grant as safe to run again.
 * @module
 */
import { aFunction } from '../../shared/options.js';
import { checkRequired } from '../../shared/wire/arguments.js';
import type { Grant } from '../core/api/types.js';
import { markIdempotent } from '../core/seams/grant-traits.js';

/**
 * Says that running `grant` twice with the same `useId` has the effect of running it once. If a crash cuts such a use
 * off, the job runs it again. Any other use would become pending, with the reason `unknown`.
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
