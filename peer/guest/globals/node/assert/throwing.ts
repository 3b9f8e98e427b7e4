/**
 * The assertions about what a function throws, or a promise rejects with.
 * @module
 */
import { checkType, coded, describeType, invalidType, invalidValue, type AnyFunction } from '../errors.js';
import { AssertionError, fail, inspect, isDeepEqual } from './assertion-error.js';

type Members = Record<string, unknown>;

/** Holds what was thrown, which may itself be `undefined`. */
type Outcome = { thrown: unknown } | undefined;

/** Its name heads each side of the difference, as on Node. */
class Comparison {}

function outcomeOf(action: AnyFunction): Outcome {
  checkType(action, 'fn', 'function');
  try {
    action();
    return undefined;
  } catch (thrown) {
    return { thrown };
  }
}

function isPromise(value: unknown): value is Promise<unknown> {
  const { then, catch: onFailure } = (value ?? {}) as Members;
  return typeof then === 'function' && typeof onFailure === 'function';
}

async function asyncOutcomeOf(action: unknown): Promise<Outcome> {
  const promise = typeof action === 'function' ? (action as AnyFunction)() : action;
  if (!isPromise(promise)) {
    if (promise === action)
      throw invalidType('promiseFn', 'of type function or an instance of Promise', action);
    const message = `Expected instance of Promise to be returned from the "promiseFn" function but got ${describeType(promise)}.`;
    throw coded(TypeError, 'ERR_INVALID_RETURN_VALUE', message);
  }
  return promise.then(
    () => undefined,
    (thrown: unknown) => ({ thrown }),
  );
}

function isInstance(actual: unknown, expected: AnyFunction): boolean {
  return expected.prototype !== undefined && actual instanceof expected;
}

function isErrorClass(expected: AnyFunction): boolean {
  return Object.prototype.isPrototypeOf.call(Error, expected);
}

function describeWrongClass(actual: unknown, { name }: AnyFunction): string {
  const start = `The error is expected to be an instance of "${name}". Received `;
  if (!(actual instanceof Error)) return `${start}"${inspect(actual, { depth: -1 })}"`;
  const actualName = actual.constructor.name || actual.name;
  const found =
    actualName === name ? 'an error with identical name but a different prototype.' : `"${actualName}"`;
  return start + found + (actual.message ? `\n\nError message:\n\n${actual.message}` : '');
}

export function describeMismatch(pattern: RegExp, input: string, wording = 'did not match'): string {
  return `The input ${wording} the regular expression ${inspect(pattern)}. Input:\n\n${inspect(input)}\n`;
}

function checkMembers(actual: Members, expected: Members, operator: string, message: unknown): void {
  const keys = [...Object.keys(expected), ...(expected instanceof Error ? ['name', 'message'] : [])];
  if (keys.length === 0) throw invalidValue('error', expected, 'may not be an empty object');
  const [found, wanted] = [new Comparison(), new Comparison()] as [Members, Members];
  for (const key of keys) {
    const [value, pattern] = [actual[key], expected[key]];
    if (key in actual) found[key] = value;
    wanted[key] =
      typeof value === 'string' && pattern instanceof RegExp && pattern.test(value) ? value : pattern;
  }
  if (isDeepEqual(found, wanted, true)) return;
  const wording = (): string =>
    new AssertionError({ actual: found, expected: wanted, operator: 'deepStrictEqual' }).message;
  fail({ actual, expected, operator, message }, wording);
}

function checkThrown(actual: unknown, expected: object, operator: string, message: unknown): void {
  const failure = { actual, expected, operator, message };
  if (expected instanceof RegExp) {
    if (!expected.test(String(actual))) fail(failure, () => describeMismatch(expected, String(actual)));
  } else if (typeof expected === 'function') {
    const check = expected as AnyFunction;
    if (isInstance(actual, check)) return;
    if (isErrorClass(check)) fail(failure, () => describeWrongClass(actual, check));
    const verdict = check.call({}, actual);
    if (verdict === true) return;
    const subject = `The ${check.name && `"${check.name}" `}validation function`;
    const caught = actual instanceof Error ? `\n\nCaught error:\n\n${String(actual)}` : '';
    fail(failure, () => `${subject} is expected to return "true". Received ${inspect(verdict)}${caught}`);
  } else if (typeof actual === 'object' && actual !== null) {
    checkMembers(actual as Members, expected as Members, operator, message);
  } else {
    throw Object.assign(new AssertionError({ ...failure, operator: 'deepStrictEqual' }), { operator });
  }
}

function expectError(
  operator: string,
  noun: string,
  outcome: Outcome,
  expected: unknown,
  message?: string,
): void {
  if (typeof expected === 'string' && message === undefined) {
    const { thrown } = outcome ?? {};
    if (((thrown as Error | undefined)?.message ?? thrown) === expected) {
      const problem = `The error ${thrown === expected ? '' : 'message '}"${expected}" is identical to the message.`;
      throw coded(
        TypeError,
        'ERR_AMBIGUOUS_ARGUMENT',
        `The "error/message" argument is ambiguous. ${problem}`,
      );
    }
    [expected, message] = [undefined, expected];
  }
  if (expected !== undefined && expected !== null && Object(expected) !== expected) {
    throw invalidType('error', 'of type function or an instance of Error, RegExp, or Object', expected);
  }
  if (!outcome) {
    const { name } = (expected ?? {}) as { name?: string };
    const details = `${name ? ` (${name})` : ''}${message ? `: ${message}` : '.'}`;
    fail({ expected, operator, message: `Missing expected ${noun}${details}` });
  }
  if (expected) checkThrown(outcome.thrown, expected, operator, message);
}

function matches(actual: unknown, expected: unknown): boolean {
  if (expected instanceof RegExp) return expected.test(String(actual));
  if (typeof expected !== 'function')
    throw invalidType('expected', 'of type function or an instance of RegExp', expected);
  const check = expected as AnyFunction;
  return isInstance(actual, check) || (!isErrorClass(check) && check.call({}, actual) === true);
}

function expectNoError(
  operator: string,
  noun: string,
  outcome: Outcome,
  expected: unknown,
  message?: string,
): void {
  if (!outcome) return;
  const actual = outcome.thrown as Error | undefined;
  if (typeof expected === 'string') [expected, message] = [undefined, expected];
  if (expected && !matches(actual, expected)) throw actual as Error;
  const details = `${message ? `: ${message}` : '.'}\nActual message: "${actual?.message}"`;
  fail({ actual, expected, operator, message: `Got unwanted ${noun}${details}` });
}

export const THROWING = {
  throws(action: AnyFunction, expected?: unknown, message?: string): void {
    expectError('throws', 'exception', outcomeOf(action), expected, message);
  },
  async rejects(action: unknown, expected?: unknown, message?: string): Promise<void> {
    expectError('rejects', 'rejection', await asyncOutcomeOf(action), expected, message);
  },
  doesNotThrow(action: AnyFunction, expected?: unknown, message?: string): void {
    expectNoError('doesNotThrow', 'exception', outcomeOf(action), expected, message);
  },
  async doesNotReject(action: unknown, expected?: unknown, message?: string): Promise<void> {
    expectNoError('doesNotReject', 'rejection', await asyncOutcomeOf(action), expected, message);
  },
};
