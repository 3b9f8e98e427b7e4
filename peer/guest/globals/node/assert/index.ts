/**
 * `node:assert` and `node:assert/strict`.
 * @module
 */
import type { Install } from '../../../lazy-modules/scope.js';
import { coded, invalidType, unavailable, type AnyFunction } from '../errors.js';
import { AssertionError, fail, inspect, isDeepEqual, useModules } from './assertion-error.js';
import { describeMismatch, THROWING } from './throwing.js';

type Test = (actual: unknown, expected: unknown) => boolean;

function comparing(operator: string, test: Test, wanted: boolean): AnyFunction {
  return (...inputs) => {
    if (inputs.length < 2) {
      throw coded(TypeError, 'ERR_MISSING_ARGS', 'The "actual" and "expected" arguments must be specified');
    }
    const [actual, expected, message] = inputs;
    if (test(actual, expected) !== wanted) fail({ actual, expected, message, operator });
  };
}

function matching(operator: string, wanted: boolean): AnyFunction {
  return (actual, expected, message) => {
    if (!(expected instanceof RegExp)) throw invalidType('regexp', 'an instance of RegExp', expected);
    if (typeof actual === 'string' && expected.test(actual) === wanted) return;
    fail({ actual, expected, message, operator }, () =>
      typeof actual === 'string'
        ? describeMismatch(expected, actual, wanted ? undefined : 'was expected to not match')
        : `The "string" argument must be of type string. Received type ${typeof actual} (${inspect(actual)})`,
    );
  };
}

/** Node quotes the failed expression from the source file. Without that file, it too says `false == true`. */
function ok(...inputs: unknown[]): void {
  const [actual, message] = inputs;
  if (actual) return;
  const failure = { actual, expected: true, message, operator: '==' };
  fail(failure, inputs.length === 0 ? () => 'No value argument passed to `assert.ok()`' : undefined);
}

function ifError(actual: unknown): void {
  if (actual === undefined || actual === null) return;
  const { message } = actual as { message?: unknown };
  const shown = typeof message === 'string' ? message || actual.constructor?.name : inspect(actual);
  fail({ actual, expected: null, operator: 'ifError', message: `ifError got unwanted exception: ${shown}` });
}

const isLooselyEqual: Test = (actual, expected) => actual == expected || Object.is(actual, expected);
const isLooselyDeepEqual: Test = (actual, expected) => isDeepEqual(actual, expected, false);
const isStrictlyDeepEqual: Test = (actual, expected) => isDeepEqual(actual, expected, true);

const ASSERTIONS = {
  ...THROWING,
  ...unavailable('assert', ['Assert', 'CallTracker', 'partialDeepStrictEqual']),
  AssertionError,
  ok,
  ifError,
  fail: (message: unknown) => fail({ message, operator: 'fail' }, () => 'Failed'),
  equal: comparing('==', isLooselyEqual, true),
  notEqual: comparing('!=', isLooselyEqual, false),
  strictEqual: comparing('strictEqual', Object.is, true),
  notStrictEqual: comparing('notStrictEqual', Object.is, false),
  deepEqual: comparing('deepEqual', isLooselyDeepEqual, true),
  notDeepEqual: comparing('notDeepEqual', isLooselyDeepEqual, false),
  deepStrictEqual: comparing('deepStrictEqual', isStrictlyDeepEqual, true),
  notDeepStrictEqual: comparing('notDeepStrictEqual', isStrictlyDeepEqual, false),
  match: matching('match', true),
  doesNotMatch: matching('doesNotMatch', false),
};

export const install: Install = (scope) => {
  useModules(scope);
  const strict = (...inputs: unknown[]): void => ok(...inputs);
  Object.assign(strict, ASSERTIONS, {
    strict,
    equal: ASSERTIONS.strictEqual,
    notEqual: ASSERTIONS.notStrictEqual,
    deepEqual: ASSERTIONS.deepStrictEqual,
    notDeepEqual: ASSERTIONS.notDeepStrictEqual,
  });
  return { 'node:assert': Object.assign(ok, ASSERTIONS, { strict }), 'node:assert/strict': strict };
};
