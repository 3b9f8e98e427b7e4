/**
 * `contract()`: an operation that describes itself and checks its input. It runs inside the sandbox, and in
 * plain Node for an author's own tests.
 * @module
 */
import { schemaBreach } from './breach.js';
import { isStandardSchema, type StandardSchema, type Verdict } from './standard-schema.js';

export interface Terms {
  /** What the operation does, in words for a person or a model. */
  description?: string | undefined;
  /** Checked before each call. `run` gets the value that it gives. */
  input?: StandardSchema | undefined;
  run(input: never, host: never): unknown;
}

const FIELDS = ['description', 'input', 'run'];

const termsByOperation = new WeakMap<object, Terms>();

export function termsOf(operation: object): Terms | undefined {
  return termsByOperation.get(operation);
}

function problemWith(terms: Terms): string | undefined {
  if (typeof terms !== 'object' || terms === null) return 'it takes one object, { description, input, run }';
  const unknown = Object.keys(terms).find((field) => !FIELDS.includes(field));
  if (unknown !== undefined) return `unknown field ${JSON.stringify(unknown)}; use ${FIELDS.join(', ')}`;
  if (typeof terms.run !== 'function') return 'run must be a function';
  if (terms.description !== undefined && typeof terms.description !== 'string') {
    return 'description must be a string';
  }
  if (terms.input !== undefined && !isStandardSchema(terms.input)) {
    return 'input must be a Standard Schema, such as z.object({ … }) from zod';
  }
  return undefined;
}

function enforce(terms: Terms, input: unknown, host: never): unknown {
  if (!terms.input) return terms.run(input as never, host);
  const proceed = (verdict: Verdict<unknown>): unknown => {
    if (verdict.issues) throw schemaBreach('input', verdict.issues);
    return terms.run(verdict.value as never, host);
  };
  const verdict = terms.input['~standard'].validate(input);
  return 'then' in verdict ? verdict.then(proceed) : proceed(verdict);
}

/** Makes an operation whose input is checked by a schema. If the schema is asynchronous, so is the operation. */
export function contract<Given, Checked, Others extends unknown[], Result>(terms: {
  description?: string | undefined;
  input: StandardSchema<Given, Checked>;
  run: (input: NoInfer<Checked>, ...others: Others) => Result;
}): (input: Given, ...others: Others) => Result;
/** Makes an operation with a description. */
export function contract<Inputs extends unknown[], Result>(terms: {
  description?: string | undefined;
  input?: undefined;
  run: (...inputs: Inputs) => Result;
}): (...inputs: Inputs) => Result;
export function contract(given: Terms): (input: unknown, host: never) => unknown {
  const problem = problemWith(given);
  if (problem !== undefined) throw new TypeError(`contract: ${problem}`);
  const terms = { ...given };
  const operation = (input: unknown, host: never): unknown => enforce(terms, input, host);
  termsByOperation.set(operation, terms);
  return operation;
}
