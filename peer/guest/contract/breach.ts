/**
 * The errors for a broken contract, worded so that a caller or a model can correct the value.
 * @module
 */
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import { boundReason } from '../../../shared/reason.js';
import { isThenable } from '../thenable.js';
import type { SchemaIssue } from './standard-schema.js';

export type Clause = 'requires' | 'ensures';

const SUBJECTS: Record<Clause, string> = { requires: 'input', ensures: 'result' };

/** A list with a mistake in every item has as many issues. The first ones show the pattern. */
const MAX_ISSUES = 50;

function pathOf(subject: string, { path = [] }: SchemaIssue): string {
  const keys = Array.from(path, (step) => (typeof step === 'object' ? step.key : step));
  const steps = keys.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`));
  return subject + steps.join('');
}

export function schemaBreach(subject: string, found: readonly SchemaIssue[]): PeerwardError {
  const issues = Array.from(found.slice(0, MAX_ISSUES), (issue) => ({
    path: boundReason(pathOf(subject, issue)),
    message: boundReason(String(issue.message)),
  }));
  // As "input.password: too short" it would be redacted.
  const summary = issues.map(({ path, message }) => `${message} at ${path}`).join('; ');
  const error = new PeerwardError('ERR_CONTRACT', summary || `the ${subject} does not fit its schema`);
  return Object.assign(error, { issues });
}

export function clauseBreach(clause: Clause, answer: unknown): PeerwardError {
  if (answer === false) {
    return new PeerwardError(
      'ERR_CONTRACT',
      `the ${SUBJECTS[clause]} does not meet the contract's ${clause} clause`,
    );
  }
  const kind = isThenable(answer) ? 'a promise' : `a value of type ${typeof answer}`;
  return new PeerwardError(
    'ERR_CONTRACT',
    `the contract's ${clause} clause returned ${kind}; it must return exactly true`,
  );
}

export function clauseThrew(clause: Clause, cause: unknown): PeerwardError {
  return new PeerwardError('ERR_CONTRACT', `the contract's ${clause} clause threw: ${messageOf(cause)}`, {
    cause,
  });
}
