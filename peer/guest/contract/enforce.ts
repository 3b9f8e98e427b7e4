/**
 * Checks one call against its contract: `input`, `requires`, then `run`, then `output` and `ensures`.
 * The errors are worded so that a caller or a model can correct the value.
 * @module
 */
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import { INPUT_FAILS_REQUIRES, INPUT_FAILS_SCHEMA } from '../../../shared/faults.js';
import { boundReason } from '../../../shared/reason.js';
import { after, isThenable } from '../thenable.js';
import { copyOf } from './copy.js';
import type { SchemaIssue, StandardSchema } from './standard-schema.js';
import type { Terms } from './terms.js';

type Clause = 'requires' | 'ensures';

const NOT_MET: Record<Clause, string> = {
  requires: INPUT_FAILS_REQUIRES,
  ensures: "the result does not meet the contract's ensures clause",
};

/** A list with a mistake in every item has as many issues. The first ones show the pattern. */
const MAX_ISSUES = 50;

function pathOf(subject: string, { path = [] }: SchemaIssue): string {
  const keys = Array.from(path, (step) => (typeof step === 'object' ? step.key : step));
  const steps = keys.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`));
  return subject + steps.join('');
}

function schemaBreach(subject: string, found: readonly SchemaIssue[]): PeerwardError {
  const issues = Array.from(found.slice(0, MAX_ISSUES), (issue) => ({
    path: boundReason(pathOf(subject, issue)),
    message: boundReason(String(issue.message)),
  }));
  // As "input.password: too short" it would be redacted.
  const summary = issues.map(({ path, message }) => `${message} at ${path}`).join('; ');
  const fallback = subject === 'input' ? INPUT_FAILS_SCHEMA : 'the output does not fit its schema';
  const error = new PeerwardError('ERR_CONTRACT', summary || fallback);
  return Object.assign(error, { issues });
}

function clauseBreach(clause: Clause, answer: unknown): PeerwardError {
  if (answer === false) {
    return new PeerwardError('ERR_CONTRACT', NOT_MET[clause]);
  }
  const kind = isThenable(answer) ? 'a promise' : `a value of type ${typeof answer}`;
  return new PeerwardError(
    'ERR_CONTRACT',
    `the contract's ${clause} clause returned ${kind}; it must return exactly true`,
  );
}

function clauseThrew(clause: Clause, cause: unknown): PeerwardError {
  return new PeerwardError('ERR_CONTRACT', `the contract's ${clause} clause threw: ${messageOf(cause)}`, {
    cause,
  });
}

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
