/**
 * `contract()`: an operation that describes itself and checks each call. It runs inside the sandbox, and in
 * plain Node for an author's own tests.
 * @module
 */
import { enforce } from './enforce.js';
import type { StandardSchema } from './standard-schema.js';
import { readTerms, setTerms, type Terms } from './terms.js';

interface CommonTerms<Input, Result> {
  /** What the operation does, in words for a person or a model. */
  description?: string | undefined;
  /** The only grants that the operation may use. A group's name includes all its members. */
  grants?: readonly string[] | undefined;
  /** A precondition. Unless it returns `true`, the call fails with `ERR_CONTRACT` and `run` is not called. */
  requires?: ((input: Input) => boolean) | undefined;
  /**
   * A postcondition. Unless it returns `true`, the call fails with `ERR_CONTRACT`. It receives the input as it was
   * before `run`.
   */
  ensures?: ((input: Input, result: Result) => boolean) | undefined;
}

type MaybePromise<Value> = Value | PromiseLike<Value>;

/** What `run` returns is inferred as a constant, or an enum would refuse its `'even'` as a `string`. Lists are then read-only. */
type Constant<Value> = Value | { readonly [Key in keyof Value]: Constant<Value[Key]> };

/** `Result`, promised if `run` returns a promise. */
type TimedLike<Returned, Result> = Returned extends PromiseLike<unknown> ? Promise<Result> : Result;

/**
 * Creates an operation that validates the input and the result of every call. If a schema is asynchronous, so is the
 * operation.
 *
 * @example
 * ```js
 * export const double = contract({
 *   input: z.object({ cents: z.int() }),
 *   output: z.int(),
 *   run: ({ cents }) => cents * 2,
 * });
 * ```
 */
export function contract<
  Given,
  Checked,
  Others extends unknown[],
  Made,
  Result,
  const Returned extends MaybePromise<Constant<Made>>,
>(
  terms: CommonTerms<NoInfer<Checked>, NoInfer<Result>> & {
    /** A Standard Schema for the input, such as one from zod. `run` receives the value that it returns. */
    input: StandardSchema<Given, Checked>;
    /** A Standard Schema for the result. The caller receives the value that it returns. */
    output: StandardSchema<Made, Result>;
    /** The operation itself. It receives the input and the grants. */
    run: (input: NoInfer<Checked>, ...others: Others) => Returned;
  },
): (input: Given, ...others: Others) => TimedLike<Returned, Result>;
/** Creates an operation whose input is checked by a schema. If the schema is asynchronous, so is the operation. */
export function contract<Given, Checked, Others extends unknown[], Result>(
  terms: CommonTerms<NoInfer<Checked>, NoInfer<Awaited<Result>>> & {
    /** A Standard Schema for the input, such as one from zod. `run` receives the value that it returns. */
    input: StandardSchema<Given, Checked>;
    output?: undefined;
    /** The operation itself. It receives the input and the grants. */
    run: (input: NoInfer<Checked>, ...others: Others) => Result;
  },
): (input: Given, ...others: Others) => Result;
/** Creates an operation whose result is checked by a schema. If the schema is asynchronous, so is the operation. */
export function contract<
  Inputs extends unknown[],
  Made,
  Result,
  const Returned extends MaybePromise<Constant<Made>>,
>(
  terms: CommonTerms<NoInfer<Inputs[0]>, NoInfer<Result>> & {
    input?: undefined;
    /** A Standard Schema for the result. The caller receives the value that it returns. */
    output: StandardSchema<Made, Result>;
    /** The operation itself. It receives the input and the grants. */
    run: (...inputs: Inputs) => Returned;
  },
): (...inputs: Inputs) => TimedLike<Returned, Result>;
/** Creates an operation whose types are those of `run`. */
export function contract<Inputs extends unknown[], Result>(
  terms: CommonTerms<NoInfer<Inputs[0]>, NoInfer<Awaited<Result>>> & {
    input?: undefined;
    output?: undefined;
    /** The operation itself. It receives the input and the grants. */
    run: (...inputs: Inputs) => Result;
  },
): (...inputs: Inputs) => Result;
export function contract(given: Terms): (input: unknown, host: never) => unknown {
  const terms = readTerms(given);
  const operation = (input: unknown, host: never): unknown => enforce(terms, input, host);
  setTerms(operation, terms);
  return operation;
}
