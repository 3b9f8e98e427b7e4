/**
 * Splits a stretch of valid JavaScript into tokens. It does just enough to match brackets, so that the worker can
 * read a part of a bundle without parsing the whole.
 * @module
 */

export interface Token {
  /** `value` is a string, a regular expression or the end of a template. A number counts as a `word`. */
  kind: 'word' | 'value' | 'open' | 'close' | 'mark';
  text: string;
  start: number;
  end: number;
  /** How many brackets enclose it. A bracket does not enclose itself. */
  depth: number;
  startsLine: boolean;
  /** Whether the token before it could be the last of an expression. */
  followsValue: boolean;
}

// Each closing mark is optional, so that no pattern fails after it has read far.
const GAP = /(?:\s+|\/\/.*|\/\*[^]*?(?:\*\/|$))*/y;
const WORD = /[\w$#\\\u0080-\uffff]+/y;
const STRING = /"(?:[^"\\\n]+|\\[^])*"?|'(?:[^'\\\n]+|\\[^])*'?/y;
const REGEXP = /\/(?:[^/\\[\n]+|\\.|\[(?:[^\]\\\n]+|\\.)*\]?)*\/?\w*/y;
const TEMPLATE_PART = /[`}](?:[^`\\$]+|\\[^]|\$(?!\{))*(?:`|\$\{)?/y;
const MARK = /=>|\?\?|\?\.(?!\d)|\.\.\.|\+\+|--|[^]/y;

/** An expression or a statement starts after these, and does not end with them. */
const KEYWORDS = new Set(
  'await case catch delete do else extends for function if in instanceof new of return switch throw typeof void while yield'.split(
    ' ',
  ),
);
const CONDITIONS = new Set(['if', 'for', 'while']);

function read(pattern: RegExp, code: string, at: number): string {
  pattern.lastIndex = at;
  return pattern.exec(code)?.[0] ?? '';
}

/** `code` starts between two tokens. */
export function* tokensOf(code: string): Generator<Token, void> {
  /** For each open bracket, the word before it, or `${` for a template's. */
  const open: string[] = [];
  let previous = '';
  let followsValue = false;
  for (let at = 0; ;) {
    const gap = read(GAP, code, at);
    const start = at + gap.length;
    const first = code[start];
    if (first === undefined) return;

    let kind: Token['kind'] = 'value';
    let text: string;
    let endsValue = true;
    if (first === '`' || (first === '}' && open.at(-1) === '${')) {
      if (first === '}') open.pop();
      text = read(TEMPLATE_PART, code, start);
      if (text.endsWith('${')) kind = 'open';
    } else if (first === '"' || first === "'") {
      text = read(STRING, code, start);
    } else if (first === '/' && (!followsValue || previous === '}')) {
      text = read(REGEXP, code, start);
    } else if ((text = read(WORD, code, start))) {
      kind = 'word';
      endsValue = previous === '.' || previous === '?.' || !KEYWORDS.has(text);
    } else {
      text = read(MARK, code, start);
      kind = '([{'.includes(first) ? 'open' : ')]}'.includes(first) ? 'close' : 'mark';
      endsValue =
        kind === 'close' ? !CONDITIONS.has(open.pop() ?? '') || text !== ')' : text === '++' || text === '--';
    }

    at = start + text.length;
    yield { kind, text, start, end: at, depth: open.length, startsLine: gap.includes('\n'), followsValue };
    if (kind === 'open') open.push(text.length > 1 ? '${' : previous);
    // A property's name is no keyword.
    previous = kind === 'word' && (previous === '.' || previous === '?.') ? '' : text;
    followsValue = endsValue && kind !== 'open';
  }
}
