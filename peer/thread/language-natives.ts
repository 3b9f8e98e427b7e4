/**
 * The worker's side of the changes that make QuickJS answer as V8 does. A peer that has changed its built-ins can
 * choose these functions' inputs, so each is bounded here again.
 * @module
 */
import { messageOf } from '../../shared/errors.js';
import { DEFAULT_TIME_ZONE, type PeerSpec } from '../../shared/worker-messages.js';
import { MAX_TIME } from '../guest/globals/date/local-time.js';
import {
  MAX_DATE_LENGTH,
  MAX_INTEGER_LENGTH,
  MAX_REWORDED_JSON_LENGTH,
  MAX_SORTED_LENGTH,
  type LanguageNatives,
} from '../guest/quickjs/language-natives.js';
import { parseDate } from '../runtime/date/parse-date.js';
import { timeZoneNamed, type TimeZone } from '../runtime/date/time-zones.js';
import type { RunMonitor } from '../runtime/run-monitor.js';
import { rewordError } from '../runtime/source/error-messages.js';
import { FailedExpression } from '../runtime/source/failed-expression.js';
import { functionSourceAt } from '../runtime/source/function-source.js';
import { offsetOf } from '../runtime/source/positions.js';
import type { Engine, NativeFunction } from './engine/engine.js';
import type { Value } from './engine/exports.js';

/** The engine's own messages are no longer than this. */
const MAX_MESSAGE_LENGTH = 256;

/** A text up to this length is read so quickly that looking at the time first would cost more. */
const SHORT_TEXT = 64;

/** Code that may read `RegExp.$1` or its like. `$1` alone is common in replacements, so a dot must come first. */
export const READS_REGEXP_STATICS =
  /\.(?:\$[1-9_]|lastMatch|lastParen|leftContext|rightContext)\b|\bRegExp(?:\s*\[|\??\.input\b|,\s*["'])|\}\s*=\s*RegExp\b(?![.(])/;

/** The lazy modules that change built-ins, and so must be there before the peer's code runs, whatever its limits. */
export function languageModulesFor({ code, tests = '', timeZone = DEFAULT_TIME_ZONE }: PeerSpec): string[] {
  const readsStatics = READS_REGEXP_STATICS.test(code) || READS_REGEXP_STATICS.test(tests);
  return [...(timeZone === 'UTC' ? [] : ['time-zone']), ...(readsStatics ? ['regexp-statics'] : [])];
}

function jsonError(text: string): string | undefined {
  try {
    JSON.parse(text);
    return undefined;
  } catch (error) {
    return error instanceof SyntaxError ? messageOf(error) : undefined;
  }
}

/** `run` gives nothing while an image is made that peers share. `checkLimits` throws if the run must stop. */
export function languageNativesFor(
  engine: Engine,
  run: () => RunMonitor | undefined,
  checkLimits: () => void,
): Record<keyof LanguageNatives, NativeFunction> {
  const { values } = engine;
  const number = (value: Value): number => Number(values.read(value));
  const zone = (): TimeZone => timeZoneNamed(run()?.timeZone ?? 'UTC');
  const toUtc = (wallTime: number): number => zone().toUtc(wallTime);

  function text(value: Value, maxLength: number): string {
    const whole = String(values.read(value));
    if (whole.length > SHORT_TEXT) checkLimits();
    return whole.slice(0, maxLength);
  }

  function inBundle<Found>(
    line: Value,
    column: Value,
    find: (code: string, offset: number) => Found,
  ): Found | undefined {
    checkLimits();
    const spec = run()?.spec;
    const offset = spec && offsetOf(spec, number(line), number(column));
    return spec && offset !== undefined ? find(spec.code, offset) : undefined;
  }

  return {
    parseDate: (date) => parseDate(text(date, MAX_DATE_LENGTH), toUtc),
    toUtc: (wallTime) => toUtc(number(wallTime)),
    formatDate(time) {
      checkLimits();
      const date = Math.abs(number(time)) <= MAX_TIME ? zone().format(number(time)) : 'Invalid Date';
      return run()?.spec.actsAsVersion1 ? date.replace(/ \(.*/, '') : date;
    },
    formatNumber: (value, radix) => number(value).toString(Math.min(Math.max(number(radix) || 10, 2), 36)),
    parseInteger: (digits, radix) => parseInt(text(digits, MAX_INTEGER_LENGTH), number(radix)),
    sortList: (list, length, compare, method) =>
      engine.sortList({
        list,
        length: Math.min(number(length) >>> 0, MAX_SORTED_LENGTH),
        compare,
        method: number(method),
      }),
    jsonError: (json) => jsonError(text(json, MAX_REWORDED_JSON_LENGTH)),
    rewordError: (message, line, column, builtIn) =>
      rewordError(text(message, MAX_MESSAGE_LENGTH), text(builtIn, SHORT_TEXT), () =>
        inBundle(line, column, (code, offset) => new FailedExpression(code, offset)),
      ),
    functionSource: (line, column, mayBeClass) =>
      inBundle(line, column, (code, offset) =>
        functionSourceAt(code, offset, values.read(mayBeClass) === true),
      ),
  };
}
