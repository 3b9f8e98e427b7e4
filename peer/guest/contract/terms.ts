/**
 * What `contract()` was given, checked and kept where the peer can neither change nor forge it.
 * @module
 */
import { bare, bareMap, freeze, weakGet, weakSet } from '../intrinsics.js';
import { isStandardSchema, type StandardSchema } from './standard-schema.js';

export interface Terms {
  description?: string | undefined;
  grants?: ArrayLike<string> | undefined;
  input?: StandardSchema | undefined;
  output?: StandardSchema | undefined;
  requires?: ((input: never) => unknown) | undefined;
  run: (input: never, host: never) => unknown;
  ensures?: ((input: never, result: never) => unknown) | undefined;
}

const FIELDS = ['description', 'grants', 'input', 'output', 'requires', 'run', 'ensures'];

const termsByOperation = new WeakMap<object, Terms>();

export function termsOf(operation: object): Terms | undefined {
  return weakGet(termsByOperation, operation);
}

export function setTerms(operation: object, terms: Terms): void {
  weakSet(termsByOperation, operation, terms);
}

function isListOfNames(value: unknown): boolean {
  return Array.isArray(value) && Array.from(value).every((name) => typeof name === 'string' && name !== '');
}

function problemWith(terms: Terms): string | undefined {
  const unknown = Object.keys(terms).find((field) => !FIELDS.includes(field));
  if (unknown !== undefined) return `unknown field ${JSON.stringify(unknown)}; use ${FIELDS.join(', ')}`;
  if (typeof terms.run !== 'function') return 'run must be a function';
  if (terms.description !== undefined && typeof terms.description !== 'string') {
    return 'description must be a string';
  }
  if (terms.grants !== undefined && !isListOfNames(terms.grants)) {
    return "grants must be a list of names, such as ['rate', 'files.read']";
  }
  for (const field of ['input', 'output'] as const) {
    if (terms[field] === undefined || isStandardSchema(terms[field])) continue;
    return `${field} must be a Standard Schema, such as z.object({ … }) from zod`;
  }
  for (const field of ['requires', 'ensures'] as const) {
    if (terms[field] === undefined || typeof terms[field] === 'function') continue;
    return `${field} must be one function; join several conditions with &&`;
  }
  return undefined;
}

export function readTerms(given: Terms): Terms {
  if (typeof given !== 'object' || given === null) {
    throw new TypeError('contract: it takes one object, such as { description, input, run }');
  }
  // Copied first, so that a getter cannot show one thing to the check and another to the call.
  const terms = bare({ ...given });
  const problem = problemWith(terms);
  if (problem !== undefined) throw new TypeError(`contract: ${problem}`);
  terms.grants &&= bareMap(terms.grants, (name) => name);
  return freeze(terms);
}
