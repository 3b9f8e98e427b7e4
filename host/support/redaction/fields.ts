/**
 * Removes the values of sensitive fields, in JSON, YAML, env files, headers, URLs, printed objects and code.
 * One pass serves them all, since a log line may mix them. No character is looked at more than a few hundred times.
 * @module
 */
import { isSensitiveKey } from './keys.js';
import { REDACTED } from '../../../shared/reason.js';
import { isProse } from './prose.js';
import { isInCode, matchAt, ValueFinder, type Field } from './values.js';

/** A name, perhaps the end of its quotes, and what assigns to it. A comma does so only in a pair. */
const FIELD = /(?<![\w.-])([\w.-]{1,128})(\\*["']\]?)?[ \t]{0,32}(=>|:=|\?=|:(?!:)|=(?!=)|(?<=["']),)[ \t]*/g;

const AFTER_UNEXPECTED = /(?<=unexpected )/iy;
const STARTS_PAIR = /(?<=\[ ?\\{0,3}["'])/y;
const ENDS_PAIR = /\\{0,3}["'][^\n,]{0,4096}?["'] ?\]/y;
const STARTS_QUOTED = /\\*["'`]/y;

/** As in `name: DB_PASSWORD`, when `value:` follows. */
const AFTER_NAME = /(?<=\b(?:name|key)[\\"']{0,4}: ?[\\"']{0,4}([\w.-]{1,128})[\\"',\s+]{1,80})/iy;

const NO_SECRET = /^(?:true|false|null|undefined|none|read|write|)[,;]?$/;
const VERSION = /^(?:[~^]|[<>]=?)?\d{1,3}\.\d{1,3}\.\d{1,3},?$/;

/** Whether a sensitive field's value is harmless, as in a list of dependencies that has `cookie` in it. */
export function isNoSecret(value: string): boolean {
  return NO_SECRET.test(value) || VERSION.test(value);
}

function namesSecret(text: string, { at, key, start }: Field): boolean {
  if (isSensitiveKey(key)) return true;
  const before = text[at - 1];
  // The `n` of an escaped line break is no part of the name.
  if (before === '\\' && isSensitiveKey(key.slice(1))) return true;
  if (key === 'key') return before === '?' || before === '&';
  if (key === 'pass') return matchAt(STARTS_QUOTED, text, start) !== null;
  return key.toLowerCase() === 'value' && isSensitiveKey(matchAt(AFTER_NAME, text, at)?.[1] ?? '');
}

/** Not a sentence, a parser's complaint, a file's name before a message, a function's parameter or an item of a list. */
function isAssigned(text: string, field: Field, isQuoted: boolean): boolean {
  const { at, start, separator } = field;
  if (separator === ',')
    return matchAt(STARTS_PAIR, text, at) !== null && matchAt(ENDS_PAIR, text, start) !== null;
  if (separator === '=>') return isQuoted || matchAt(STARTS_QUOTED, text, start) !== null;
  if (separator === ':' && text[at - 1] === '/' && text[at - 2] !== '/' && text[start - 1] === ' ')
    return false;
  if (matchAt(AFTER_UNEXPECTED, text, at)) return false;
  return separator !== ':' || isQuoted || isInCode(text, field) || !isProse(text, field);
}

/** In a text that `wasCut`, a bracket that never closes may have lost its end. */
export function redactFields(text: string, wasCut: boolean): string {
  const values = new ValueFinder(text, wasCut);
  let result = '';
  let copied = 0;
  FIELD.lastIndex = 0;
  for (let match = FIELD.exec(text); match; match = FIELD.exec(text)) {
    const [whole, key = '', closingQuote, separator = ''] = match;
    const field = { at: match.index, key, separator, start: match.index + whole.length };
    if (!namesSecret(text, field) || !isAssigned(text, field, closingQuote !== undefined)) continue;
    const [start, end] = values.valueOf(field);
    FIELD.lastIndex = end;
    if (isNoSecret(text.slice(start, end))) continue;
    result += text.slice(copied, start) + REDACTED;
    copied = end;
  }
  return result + text.slice(copied);
}
