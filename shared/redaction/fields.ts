/**
 * Removes the values of sensitive fields, in JSON, YAML, env files, headers, URLs and printed objects.
 * One pass serves them all, since a log line may mix them. No character is looked at more than a few times.
 * @module
 */
import { isSensitiveKey } from './keys.js';
import { REDACTED } from './mark.js';

/** A name, perhaps the end of its quotes, and what assigns to it. */
const FIELD = /(?<![\w.-])([\w.-]{1,128})(?:\\*["'])?[ \t]{0,32}(?:=>|:=|:(?!:)|=(?!=))[ \t]*/g;

/** Only indentation, or the marks of a diff, a list or a comment, stand before the name. */
const AT_LINE_START = /(?<=(?:^|\n)([ \t+<>#-]{0,200}(?:export )?))/y;
const AFTER_UNEXPECTED = /(?<=unexpected )/iy;

const OPENING_QUOTE = /\\*["'`]/y;
const REST_OF_LINE = /[^\r\n]*/y;
const REST_OF_HEADER = /[^\r\n"'`\\]*/y;
const REST_OF_WORD = /[^\s,;&"'`)}\\]*/y;
const NEXT_INDENT = /\r?\n[+-]?[ \t]*/y;

const HEADER_WITH_SPACES = /(?:authorization|cookie)$/i;
const BLOCK_OPENING = /^(?:[|>][+-]?)?$/;
const NO_SECRET = /^(?:true|false|null|undefined|)[,;]?$/;

type Span = [start: number, end: number];

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

function endOf(pattern: RegExp, text: string, at: number): number {
  return at + (matchAt(pattern, text, at)?.[0].length ?? 0);
}

/** In JSON inside a JSON string, backslashes stand before each quote. An open quote ends with its line. */
function quoted(text: string, start: number, opening: string): Span {
  const escapes = opening.length - 1;
  let backslashes = 0;
  let at = start;
  for (; at < text.length && text[at] !== '\n'; at++) {
    if (text[at] === opening[escapes] && backslashes % (2 * opening.length) === escapes)
      return [start, at - escapes];
    backslashes = text[at] === '\\' ? backslashes + 1 : 0;
  }
  return [start, at];
}

function endOfBrackets(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === '\\') at++;
    else if (character === '"' || character === "'") at = quoted(text, at + 1, character)[1];
    else if (character === '{' || character === '[') depth++;
    else if ((character === '}' || character === ']') && --depth === 0) return at + 1;
  }
  return text.length;
}

/** YAML's value on the lines that follow, which are indented further than the name. */
function endOfBlock(text: string, start: number, column: number): number {
  let end = start;
  for (let indent = matchAt(NEXT_INDENT, text, end); indent; indent = matchAt(NEXT_INDENT, text, end)) {
    if (indent[0].replace(/^\r?\n/, '').length <= column) break;
    end = endOf(REST_OF_LINE, text, end + indent[0].length);
  }
  return end;
}

function valueOf(text: string, field: RegExpExecArray, key: string): Span {
  const start = field.index + field[0].length;
  const opening = matchAt(OPENING_QUOTE, text, start)?.[0];
  if (opening) return quoted(text, start + opening.length, opening);

  const rest = text[start] === '{' || text[start] === '[' ? endOfBrackets(text, start) : start;
  const indent = matchAt(AT_LINE_START, text, field.index)?.[1];
  if (indent === undefined) {
    const isHeader = HEADER_WITH_SPACES.test(key) && field[0].includes(':');
    return [start, endOf(isHeader ? REST_OF_HEADER : REST_OF_WORD, text, rest)];
  }
  const end = endOf(REST_OF_LINE, text, rest);
  if (!BLOCK_OPENING.test(text.slice(start, end))) return [start, end];
  return [start, endOfBlock(text, end, indent.length + (key.startsWith('-') ? 1 : 0))];
}

function isSensitive(text: string, at: number, key: string): boolean {
  // The `n` of an escaped line break is no part of the name.
  const followsEscape = text[at - 1] === '\\' && isSensitiveKey(key.slice(1));
  return (followsEscape || isSensitiveKey(key)) && !matchAt(AFTER_UNEXPECTED, text, at);
}

export function redactFields(text: string): string {
  let result = '';
  let copied = 0;
  FIELD.lastIndex = 0;
  for (let field = FIELD.exec(text); field; field = FIELD.exec(text)) {
    const key = field[1] as string;
    if (!isSensitive(text, field.index, key)) continue;
    const [start, end] = valueOf(text, field, key);
    FIELD.lastIndex = end;
    if (NO_SECRET.test(text.slice(start, end))) continue;
    result += text.slice(copied, start) + REDACTED;
    copied = end;
  }
  return result + text.slice(copied);
}
