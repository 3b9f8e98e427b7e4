/**
 * A proved operation, in two stages. The first makes the answer from the proved texts, where none of the
 * peer's code can reach it. The worker holds that answer while the peer's schemas, which can only refuse
 * it, have their say.
 * @module
 */
import type { ProvedOperation } from '../../../shared/contract-texts.js';
import type { Operation } from '../operations.js';
import { enforce, throughSchema } from './enforce.js';
import type { Terms } from './terms.js';

/** Evaluates an expression in strict mode, with no global but those of `PROVED_SCOPE`. */
export type Evaluate = (expression: string) => unknown;

type Compiled = (...inputs: unknown[]) => unknown;

export const PROVED_SCOPE = { Math, Number };

function functionFrom(text: string, evaluate: Evaluate): Compiled {
  try {
    return evaluate(`(${text}\n)`) as Compiled;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    // A method is an expression only inside an object.
    return Object.values(evaluate(`({${text}\n})`) as object)[0] as Compiled;
  }
}

function fieldsOf(input: unknown, fields: readonly string[]): unknown {
  if (typeof input === 'number' || typeof input === 'boolean') return input;
  const copy = Object.create(null) as Record<string, unknown>;
  if (typeof input !== 'object' || input === null) return copy;
  for (const field of fields) if (Object.hasOwn(input, field)) copy[field] = Reflect.get(input, field);
  return copy;
}

/** The first stage. It compiles in its first call, so that a text that is no function fails as a call does. */
export function fromTexts({ texts, fields }: ProvedOperation, evaluate: Evaluate): Operation {
  let terms: Terms | undefined;
  return (input) => {
    terms ??= {
      requires: texts.requires === undefined ? undefined : functionFrom(texts.requires, evaluate),
      run: functionFrom(texts.run, evaluate),
      ensures: texts.ensures === undefined ? undefined : functionFrom(texts.ensures, evaluate),
    };
    return enforce(terms, fieldsOf(input, fields), undefined);
  };
}

/** The second stage. There is no `readResult` if a clause has refused the call. */
export function askSchemas(terms: Terms, input: unknown, readResult: (() => unknown) | undefined): unknown {
  return throughSchema(
    terms.input,
    'input',
    input,
    () => readResult && throughSchema(terms.output, 'output', readResult(), () => undefined),
  );
}
