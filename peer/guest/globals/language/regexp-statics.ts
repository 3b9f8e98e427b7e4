/**
 * Gives QuickJS's `RegExp` the properties that describe the last match, such as `$1`. Recording each match slows
 * every regular expression, so only code that mentions one of them gets this.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';
import { REGEXP_STATICS } from '../../quickjs/regexp-statics.js';
import { replaceMethod } from '../../quickjs/replace-method.js';

const { defineProperty } = Reflect;
/** The peer may have replaced the global by the time that this is loaded. */
const NativeRegExp = /(?:)/.constructor as RegExpConstructor;
const exec = Reflect.get(NativeRegExp.prototype, 'exec');
const slice = Reflect.get(Array.prototype, 'slice');

export const install: Install = () => {
  let groups: (string | undefined)[] = [''];
  let subject = '';
  let start = 0;
  /** Starts as the subject, but may be assigned. */
  let input = '';

  // Every method that takes a regular expression goes through `exec`.
  replaceMethod(NativeRegExp.prototype, 'exec', function (this: RegExp, text: string) {
    const match = exec.call(this, text);
    if (match === null) return null;
    // The caller may change the match.
    groups = slice.call(match) as string[];
    input = subject = match.input;
    start = match.index;
    return match;
  });

  const lastMatch = (): string => groups[0] ?? '';
  const getters: Record<string, () => string> = {
    input: () => input,
    lastMatch,
    lastParen: () => (groups.length > 1 ? (groups[groups.length - 1] ?? '') : ''),
    leftContext: () => subject.slice(0, start),
    rightContext: () => subject.slice(start + lastMatch().length),
  };
  for (const names of REGEXP_STATICS) {
    const [name] = names as [string];
    const get = getters[name] ?? (() => groups[Number(name[1])] ?? '');
    const set = (value: string): void => {
      if (name === 'input') input = `${value}`;
    };
    for (const alias of names) defineProperty(NativeRegExp, alias, { get, set, configurable: true });
  }
  return {};
};
