/**
 * Words the message of a failed comparison as Node does. Only a call in which an assertion fails installs this.
 * @module
 */
import { diffArrays } from 'diff';
import type { Install } from '../../../lazy-modules/scope.js';

export type DescribeFailure = (
  operator: string,
  actual: unknown,
  expected: unknown,
  heading?: string,
) => string;

const IN_FULL = {
  compact: false,
  customInspect: false,
  depth: 1000,
  maxArrayLength: null,
  sorted: true,
  getters: true,
};

/** Two values that together have no more characters than this go on one line. */
const MAX_INLINE_LENGTH = 12;
const TERMINAL_WIDTH = 80;
const MAX_LINES = 50;
const MAX_VALUE_LENGTH = 512;
/** Of a longer run of equal lines, only this many and the last are shown. */
const CONTEXT_LINES = 5;

const LEGEND = '+ actual - expected';
const SKIPPED = '\n... Skipped lines';

let inspect: (value: unknown, options: object) => string;

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

/** Its stack would differ from any other error's, and hide what matters. */
function withoutStack(error: unknown): unknown {
  if (!(error instanceof Error)) return error;
  const copy = Object.assign(Object.create(Object.getPrototypeOf(error) as object) as object, error);
  Object.defineProperty(copy, 'message', { value: error.message });
  if (Object.hasOwn(error, 'cause'))
    Object.defineProperty(copy, 'cause', { value: withoutStack(error.cause) });
  return copy;
}

function cut(text: string, maxLength: number): string {
  return text.length > maxLength ? `${text.slice(0, maxLength - 3)}...` : text;
}

function compareSingleLines(values: unknown[], actual: string, expected: string): string {
  const length = actual.length + expected.length;
  const quotes = 2 * values.filter((value) => typeof value === 'string').length;
  if (length - quotes <= MAX_INLINE_LENGTH && values.some((value) => value !== 0)) {
    return `\n${actual} !== ${expected}`;
  }
  const column =
    length > TERMINAL_WIDTH ? -1 : actual.split('').findIndex((unit, index) => unit !== expected[index]);
  const pointer = column >= 3 ? `\n${' '.repeat(column + 2)}^` : '';
  return `${LEGEND}\n\n+ ${actual}\n- ${expected}${pointer}`;
}

function compareLines(actual: string[], expected: string[], ignoresCommas: boolean): string {
  const comparator = (left: string, right: string): boolean =>
    left === right || (ignoresCommas && (`${left},` === right || left === `${right},`));
  const changes = diffArrays(actual, expected, { comparator });
  const lines: string[] = [];
  let legend = LEGEND;
  let actualIndex = 0;
  for (const change of changes) {
    const mark = change.removed ? '+' : change.added ? '-' : ' ';
    const shown = change.value.map((line) => {
      const own = change.added ? line : (actual[actualIndex++] as string);
      return `${mark} ${own.endsWith(',') ? own : line}`;
    });
    if (mark === ' ' && change === changes.at(-1)) {
      shown.splice(CONTEXT_LINES);
    } else if (mark === ' ' && shown.length > CONTEXT_LINES + 2) {
      shown.splice(CONTEXT_LINES, shown.length - CONTEXT_LINES - 1, '...');
      legend = LEGEND + SKIPPED;
    }
    lines.push(shown.join('\n'));
  }
  return `${legend}\n\n${lines.join('\n').trimEnd()}`;
}

function describeDifference(operator: string, actual: unknown, expected: unknown, given?: string): string {
  const [left, right] = [inspect(actual, IN_FULL), inspect(expected, IN_FULL)];
  const [leftLines, rightLines] = [left.split('\n'), right.split('\n')];
  const areObjects = isObject(actual) && isObject(expected);
  let heading = `Expected values to be strictly ${operator === 'strictEqual' ? 'equal' : 'deep-equal'}:`;
  if (
    operator === 'strictEqual' &&
    (areObjects || (typeof actual === 'function' && typeof expected === 'function'))
  ) {
    heading = 'Expected "actual" to be reference-equal to "expected":';
  }
  let body;
  if (!areObjects && leftLines.length === 1 && rightLines.length === 1) {
    body = compareSingleLines([actual, expected], left, right);
  } else if (left === right) {
    heading = 'Values have same structure but are not reference-equal:';
    const isLong = leftLines.length > MAX_LINES;
    body = isLong ? `${SKIPPED}\n${leftLines.slice(0, MAX_LINES).join('\n')}\n...}` : `\n${left}`;
  } else {
    body = compareLines(leftLines, rightLines, isObject(actual));
  }
  return `${given || heading}\n${body}\n`;
}

function describeSameness(operator: string, actual: unknown): string {
  let heading = 'Expected "actual" not to be strictly deep-equal to:';
  if (operator === 'notStrictEqual') {
    heading =
      Object(actual) === actual
        ? 'Expected "actual" not to be reference-equal to "expected":'
        : 'Expected "actual" to be strictly unequal to:';
  }
  const shown = inspect(actual, IN_FULL);
  const lines = shown.split('\n');
  if (lines.length === 1) return `${heading}${shown.length > 5 ? '\n\n' : ' '}${shown}`;
  if (lines.length > MAX_LINES) lines.splice(MAX_LINES - 4, Infinity, '...');
  return `${heading}\n\n${lines.join('\n')}\n`;
}

const describeFailure: DescribeFailure = (operator, actual, expected, heading) => {
  if (actual instanceof Error && expected instanceof Error && heading === undefined) {
    [actual, expected] = [withoutStack(actual), withoutStack(expected)];
  }
  if (/^(deepS|s)trictEqual$/.test(operator)) return describeDifference(operator, actual, expected, heading);
  if (/^not(Deep)?StrictEqual$/.test(operator)) return describeSameness(operator, actual);
  const [wholeLeft, wholeRight] = [inspect(actual, IN_FULL), inspect(expected, IN_FULL)];
  const [left, right] = [cut(wholeLeft, MAX_VALUE_LENGTH), cut(wholeRight, MAX_VALUE_LENGTH)];
  if (operator === 'deepEqual') {
    return `Expected values to be loosely deep-equal:\n\n${left}\n\nshould loosely deep-equal\n\n${right}`;
  }
  if (operator !== 'notDeepEqual') return `${left} ${operator} ${right}`;
  if (wholeLeft === wholeRight) {
    return cut(`Expected "actual" not to be loosely deep-equal to:\n\n${wholeLeft}`, 2 * MAX_VALUE_LENGTH);
  }
  return `Expected values not to be loosely deep-equal:\n\n${left}\n\nshould not loosely deep-equal\n\n${right}`;
};

export const install: Install = ({ load }) => {
  inspect = load('format').inspect as typeof inspect;
  return { describeFailure };
};
