/**
 * Checks one call against its contract: `input`, `requires`, then `run`, then `output` and `ensures`.
 * @module
 */
import { after } from '../thenable.js';
import { clauseBreach, clauseThrew, schemaBreach, type Clause } from './breach.js';
import { copyOf } from './copy.js';
import type { StandardSchema } from './standard-schema.js';
import type { Terms } from './terms.js';

/** Gives `next` what the schema makes of the value, or the value itself if there is no schema. */
export function throughSchema(
  schema: StandardSchema | undefined,
  subject: 'input' | 'output',
  value: unknown,
  next: (checked: unknown) => unknown,
): unknown {
  if (!schema) return next(value);
  return after(schema['~standard'].validate(value), (verdict) => {
    if (verdict.issues) throw schemaBreach(subject, verdict.issues);
    return next(verdict.value);
  });
}

function check(clause: Clause, ask: () => unknown): void {
  let answer: unknown;
  try {
    answer = ask();
  } catch (thrown) {
    throw clauseThrew(clause, thrown);
  }
  if (answer !== true) throw clauseBreach(clause, answer);
}

export function enforce(terms: Terms, given: unknown, host: unknown): unknown {
  const { requires, ensures, output } = terms;
  return throughSchema(terms.input, 'input', given, (input) => {
    const originalInput = ensures && copyOf(input);
    if (requires) check('requires', () => requires(input as never));
    const returned = terms.run(input as never, host as never);
    if (!output && !ensures) return returned;
    return after(returned, (settled) =>
      throughSchema(output, 'output', settled, (result) => {
        if (ensures) check('ensures', () => ensures(originalInput as never, result as never));
        return result;
      }),
    );
  });
}
