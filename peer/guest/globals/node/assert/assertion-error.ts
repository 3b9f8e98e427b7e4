/**
 * `AssertionError`, and what the assertions need from other lazy modules.
 * @module
 */
import type { ModuleScope } from '../../../lazy-modules/scope.js';
import type { IsDeepEqual } from '../util/deep-equal.js';
import type { DescribeFailure } from './messages.js';

export interface Failure {
  actual?: unknown;
  expected?: unknown;
  operator?: string;
  message?: unknown;
}

let load: ModuleScope['load'];

export function useModules(scope: ModuleScope): void {
  ({ load } = scope);
}

export function inspect(value: unknown, options?: object): string {
  return (load('format').inspect as typeof inspect)(value, options);
}

export const isDeepEqual: IsDeepEqual = (...inputs) =>
  (load('deep-equal').isDeepEqual as IsDeepEqual)(...inputs);

function messageOf({ actual, expected, operator, message }: Failure): string {
  const given = message === undefined || message === null ? undefined : `${message as string}`;
  // After the peer's own message, these two still show the difference.
  if (given !== undefined && operator !== 'strictEqual' && operator !== 'deepStrictEqual') return given;
  return (load('assert-messages').describeFailure as DescribeFailure)(
    String(operator),
    actual,
    expected,
    given,
  );
}

export class AssertionError extends Error {
  generatedMessage: boolean;
  code = 'ERR_ASSERTION';
  actual: unknown;
  expected: unknown;
  operator: string | undefined;

  constructor(failure: Failure) {
    const { actual, expected, operator, message } = failure;
    super(messageOf(failure));
    this.generatedMessage = !message;
    this.actual = actual;
    this.expected = expected;
    this.operator = operator;
  }

  override toString(): string {
    return `${this.name} [${this.code}]: ${this.message}`;
  }
}
Object.defineProperty(AssertionError.prototype, 'name', {
  value: 'AssertionError',
  writable: true,
  configurable: true,
});

/** A `message` that is an error is thrown as it is. Without a message, `wording` gives one. */
export function fail(failure: Failure, wording?: () => string): never {
  const { message } = failure;
  if (message instanceof Error) throw message;
  if (message || !wording) throw new AssertionError(failure);
  throw Object.assign(new AssertionError({ ...failure, message: wording() }), { generatedMessage: true });
}
