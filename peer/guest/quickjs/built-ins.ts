/**
 * Smaller changes to QuickJS's built-ins, where they would answer otherwise than V8's.
 * @module
 */
import { BUNDLE_FILE_NAME } from '../../../shared/bundle-format.js';
import { MAX_INTEGER_LENGTH, MAX_REWORDED_JSON_LENGTH, type LanguageNatives } from './language-natives.js';
import { replaceMethod } from './replace-method.js';

// Taken now, because a peer may replace them later.
const { deleteProperty, getOwnPropertyDescriptor } = Reflect;
const { abs, sqrt } = Math;
const NativeSyntaxError = SyntaxError;

/** How the engine ends the text of a function whose source it does not have. */
const NO_SOURCE = '() {\n    [native code]\n}';

/** Takes away one of the getters that only QuickJS's functions have. */
function takeGetter<Value>(name: string): (this: unknown) => Value {
  const get = getOwnPropertyDescriptor(Function.prototype, name)?.get as () => Value;
  deleteProperty(Function.prototype, name);
  return get;
}

/** A bundle is compiled without its source, which would double a snapshot. The worker still has it. */
function patchFunctionText({ functionSource }: LanguageNatives): void {
  const textOf = Reflect.get(Function.prototype, 'toString');
  const fileOf = takeGetter<string | undefined>('fileName');
  const lineOf = takeGetter<number>('lineNumber');
  const columnOf = takeGetter<number>('columnNumber');
  replaceMethod(Function.prototype, 'toString', function (this: object) {
    const text = textOf.call(this);
    if (!text.endsWith(NO_SOURCE)) return text;
    if (fileOf.call(this) !== BUNDLE_FILE_NAME) {
      const opening = text.startsWith('function bound ') ? 'function ' : text.slice(0, -NO_SOURCE.length);
      return `${opening}() { [native code] }`;
    }
    const mayBeClass = getOwnPropertyDescriptor(this, 'prototype')?.writable === false;
    const source = functionSource(lineOf.call(this), columnOf.call(this), mayBeClass);
    if (source === undefined)
      throw new RangeError('the source of this function is too long for a peer to read');
    return source;
  });
}

/** The engines agree on whole numbers, and round other values differently in a radix that is not 10. */
function patchRadixText({ formatNumber }: LanguageNatives): void {
  const textOf = Reflect.get(Number.prototype, 'toString');
  const { isSafeInteger } = Number;
  replaceMethod(Number.prototype, 'toString', function (this: number, radix?: number) {
    const text = textOf.call(this, radix);
    return radix === undefined || isSafeInteger(this) ? text : formatNumber(+this, +radix);
  });
}

/** The engines agree up to 2^53, and may round a larger integer differently. */
function patchParseInt({ parseInteger }: LanguageNatives): void {
  const parse = parseInt;
  const { MAX_SAFE_INTEGER } = Number;
  replaceMethod(globalThis, 'parseInt', (value: unknown, givenRadix: number) => {
    const text = `${value as string}`;
    const radix = givenRadix | 0;
    const parsed = parse(text, radix);
    const isRounded = parsed > MAX_SAFE_INTEGER || parsed < -MAX_SAFE_INTEGER;
    return isRounded && text.length <= MAX_INTEGER_LENGTH ? parseInteger(text, radix) : parsed;
  });
  Number.parseInt = parseInt;
}

function patchJsonErrors({ jsonError }: LanguageNatives): void {
  const { parse } = JSON;
  replaceMethod(JSON, 'parse', (value: unknown, reviver?: () => unknown) => {
    const text = `${value as string}`;
    try {
      return parse(text, reviver) as unknown;
    } catch (error) {
      if (error instanceof NativeSyntaxError && text.length <= MAX_REWORDED_JSON_LENGTH) {
        error.message = jsonError(text) ?? error.message;
      }
      throw error;
    }
  });
}

/** Scales by the largest value and adds with Kahan's correction, which gives V8's last digit. */
function hypot(...values: number[]): number {
  let largest = 0;
  let hasNaN = false;
  for (let index = 0; index < values.length; index++) {
    const size = (values[index] = abs(values[index] as number));
    if (size > largest) largest = size;
    else if (size !== size) hasNaN = true;
  }
  if (largest === Infinity || (largest === 0 && !hasNaN)) return largest;
  let sum = 0;
  let lost = 0;
  for (let index = 0; index < values.length; index++) {
    const scaled = (values[index] as number) / largest;
    const term = scaled * scaled - lost;
    lost = sum + term - sum - term;
    sum += term;
  }
  return sqrt(sum) * largest;
}

export function patchBuiltIns(natives: LanguageNatives): void {
  patchFunctionText(natives);
  patchRadixText(natives);
  patchParseInt(natives);
  patchJsonErrors(natives);
  replaceMethod(Math, 'hypot', hypot);
}
