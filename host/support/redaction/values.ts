/**
 * Finds where a field's value ends.
 * @module
 */

/** Only a file's name and line number, indentation, or the marks of a diff, a list or a comment stand before. */
const AT_LINE_START =
  /(?<=(?:^|\n)(?:[\w./-]{1,200}:(?! ))?(?: {0,8}\d{1,9}[:\t])?([ \t+<>#-]{0,200}(?:export )?))/y;

const DECLARED = /(?<=\b(?:const|let|var|val|final) )/y;
const TYPE_NAME = /(?:string|str|String|number|boolean|unknown|any)(?: ?[),;=|[]|\r?\n)/y;

/** In code, only a literal can be the secret. */
const UP_TO_QUOTE = /[^\n"'`(]{0,200}/y;
const ASSIGNED_LITERAL = /(?<=(?:=|\|\||\?\?) ?)["'`]/y;

const OPENING_QUOTE = /\\*["'`]/y;
const REST_OF_LINE = /[^\r\n]*/y;
const REST_OF_HEADER = /[^\r\n"'`\\]*/y;
const REST_OF_WORD = /[^\s,;&"'`)}\\]*/y;
const NEXT_INDENT = /\r?\n[+-]?[ \t]*/y;

const HEADER_WITH_SPACES = /(?:authorization|cookie)$/i;
const BLOCK_OPENING = /^(?:[|>][+-]?)?$/;

type Span = [start: number, end: number];

export interface Field {
  /** Where its name begins. */
  at: number;
  key: string;
  separator: string;
  /** Where what follows the separator begins. */
  start: number;
}

export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

function endOf(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : at;
}

/** Whether the name is being declared, or has a type after it. */
export function isInCode(text: string, { at, separator, start }: Field): boolean {
  return Boolean(matchAt(DECLARED, text, at) ?? (separator === ':' && matchAt(TYPE_NAME, text, start)));
}

function startOfLiteral(text: string, start: number): number {
  const quote = endOf(UP_TO_QUOTE, text, start);
  return matchAt(ASSIGNED_LITERAL, text, quote) ? quote : start;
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

function endOfBrackets(text: string, start: number, limit: number): number | undefined {
  let depth = 0;
  for (let at = start; at < limit; at++) {
    const character = text.charAt(at);
    if (character === '\\') at++;
    else if (character === '"' || character === "'") at = quoted(text, at + 1, character)[1];
    else if (character === '{' || character === '[') depth++;
    else if ((character === '}' || character === ']') && --depth === 0) return at + 1;
  }
  return undefined;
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

export class ValueFinder {
  /** Once a bracket has been followed to the end in vain, later ones are followed only along their lines. */
  #isUnbalanced = false;
  #lineEnd = -1;

  constructor(
    readonly text: string,
    readonly wasCut: boolean,
  ) {}

  valueOf(field: Field): Span {
    const { at, key, separator, start } = field;
    const { text } = this;
    const isCode = isInCode(text, field);
    const literal = isCode ? startOfLiteral(text, start) : start;
    const opening = matchAt(OPENING_QUOTE, text, literal)?.[0];
    if (opening) return quoted(text, literal + opening.length, opening);
    if (isCode) return [start, start];

    const rest = text[start] === '{' || text[start] === '[' ? this.#afterBrackets(start) : start;
    const indent = matchAt(AT_LINE_START, text, at)?.[1];
    if (indent === undefined) {
      const isHeader = HEADER_WITH_SPACES.test(key) && separator === ':';
      return [start, endOf(isHeader ? REST_OF_HEADER : REST_OF_WORD, text, rest)];
    }
    const end = endOf(REST_OF_LINE, text, rest);
    if (!BLOCK_OPENING.test(text.slice(start, end))) return [start, end];
    return [start, endOfBlock(text, end, indent.length + (key.startsWith('-') ? 1 : 0))];
  }

  #afterBrackets(start: number): number {
    const { text } = this;
    if (this.#lineEnd < start) this.#lineEnd = endOf(REST_OF_LINE, text, start);
    const end = endOfBrackets(text, start, this.#isUnbalanced ? this.#lineEnd : text.length);
    if (end !== undefined) return end;
    this.#isUnbalanced = true;
    return this.wasCut ? text.length : this.#lineEnd;
  }
}
