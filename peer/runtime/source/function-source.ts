/**
 * Cuts a function's text out of a bundle, given the position that QuickJS has for it. That is the function's start, or a
 * method's name, or the last name before a leading bracket. For a class it is the constructor or the closing brace.
 * @module
 */
import { Excerpt } from './excerpt.js';
import { tokensOf } from './tokens.js';

/** Tokens that one search may read, which takes about 25 ms. That is some 3,000 lines of code. */
const MAX_TOKENS = 60_000;

/** Passing over this many characters of a comment or a string counts as one more token. */
const CHARACTERS_PER_TOKEN = 32;

/** How far the search looks in either direction. */
const MAX_DISTANCE = 512 * 1024;

const METHOD_MODIFIERS = new Set(['async', 'get', 'set']);
const CLASS_OPENING = /^[^\w$.#]class(?:\s+[\w$\u0080-\uffff]|\s*\{)/;

class Search {
  #tokensLeft = MAX_TOKENS;

  constructor(readonly code: string) {}

  /** The function that starts here ends with its block, or an arrow function with its expression. */
  endOfFunction(start: number, inside = start): number | undefined {
    let isExpression = false;
    let conditionals = 0;
    let previous = { text: '', end: 0 };
    let read = 0;
    const code = this.code.slice(start, start + MAX_DISTANCE);
    for (const token of tokensOf(code)) {
      this.#tokensLeft -= 1 + (token.end - read) / CHARACTERS_PER_TOKEN;
      read = token.end;
      if (this.#tokensLeft < 0) return undefined;
      const { kind, text, depth } = token;
      // The search began at a word in a string, if it does not meet the position that it must pass.
      if (start + token.start < inside && start + token.end > inside) return undefined;
      if (depth > 0) continue;
      const isInside = kind === 'close' && '([{'.includes(previous.text || ' ');
      const isInTemplate = text[0] === '}' && previous.text.endsWith('${');
      if (!isExpression) {
        if (text === '}') return start + token.end;
        isExpression = previous.text === '=>' && text !== '{';
      } else if (!isInside && !isInTemplate) {
        if (text === '?') conditionals++;
        const startsStatement =
          token.startsLine && token.followsValue && kind === 'word' && !/^in(stanceof)?$/.test(text);
        const endsHere =
          kind === 'close' || text === ',' || text === ';' || (text === ':' && --conditionals < 0);
        if (endsHere || startsStatement) return start + previous.end;
      }
      previous = token;
    }
    this.#tokensLeft -= (code.length - read) / CHARACTERS_PER_TOKEN;
    return undefined;
  }

  /** The innermost class that holds `inside`. */
  classAround(inside: number): string | undefined {
    const first = Math.max(inside - MAX_DISTANCE, 0);
    const before = this.code.slice(first, inside + 'class'.length);
    for (let at = before.lastIndexOf('class'); at > 0 && --this.#tokensLeft > 0;) {
      const start = first + at;
      const end = CLASS_OPENING.test(this.code.slice(start - 1, start + 80))
        ? this.endOfFunction(start, inside)
        : undefined;
      if (end !== undefined && end > inside) return this.code.slice(start, end);
      at = before.lastIndexOf('class', at - 1);
    }
    return undefined;
  }
}

/** The first token of the method whose parameters open at `index`. */
function startOfMethod(excerpt: Excerpt, index: number): number {
  let start = excerpt.textAt(index - 1) === ']' ? excerpt.match(index - 1) : index - 1;
  if (excerpt.textAt(start - 1) === '*') start--;
  const isModified = METHOD_MODIFIERS.has(excerpt.textAt(start - 1)) && !excerpt.tokens[start]?.startsLine;
  return isModified ? start - 1 : start;
}

function startOfFunction(code: string, offset: number): number {
  const excerpt = new Excerpt(code, offset);
  const { tokens } = excerpt;
  for (let index = excerpt.index; tokens[index]; index++) {
    let start: number | undefined;
    if (excerpt.startsFunction(index)) {
      start = excerpt.textAt(index - 1) === 'async' ? index - 1 : index;
    } else if (excerpt.textAt(index) === '(') {
      const closing = excerpt.match(index);
      if (closing < 0 && !excerpt.startsFunction(index + 1)) break;
      if (closing >= 0 && excerpt.textAt(closing + 1) === '{') start = startOfMethod(excerpt, index);
    }
    const token = start === undefined ? undefined : tokens[start];
    if (token) return excerpt.start + token.start;
  }
  return offset;
}

/** `mayBeClass` says that its `prototype` is read-only. Gives nothing for a function that is too long. */
export function functionSourceAt(code: string, offset: number, mayBeClass: boolean): string | undefined {
  const search = new Search(code);
  if (mayBeClass && !/^(?:async\s+)?function\b/.test(code.slice(offset, offset + 80)))
    return search.classAround(offset);
  const start = startOfFunction(code, offset);
  const end = search.endOfFunction(start);
  return end === undefined ? undefined : code.slice(start, end);
}
