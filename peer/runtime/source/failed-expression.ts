/**
 * Reads from a bundle what an error of QuickJS is about, which its message does not say.
 *
 * The engine's position is that of the last variable or method name that it evaluated. For a call with arguments
 * that is one of the arguments, so more than one call can fit it.
 * @module
 */
import { Excerpt } from './excerpt.js';
import type { Token } from './tokens.js';

/** Of one expression or line in a message. */
const MAX_SHOWN_LENGTH = 100;

/** Of the calls that a message lists as possible. */
const MAX_CALLEES = 3;

/** Evaluating these does not move the engine's position. */
const CONSTANT = /^(?:\d.*|true|false|null|this|new|await|typeof|void|async)$/;

const DECLARATIONS = ['const', 'let', 'var'];

/** As in `async function* name(`. */
const MAX_TOKENS_BEFORE_PARAMETERS = 4;

export interface Callee {
  text: string;
  isConstructed: boolean;
}

const isDot = (token: Token | undefined): boolean => token?.text === '.' || token?.text === '?.';

function shorten(text: string): string {
  return text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH)}...` : text;
}

export class FailedExpression extends Excerpt {
  constructor(
    readonly code: string,
    readonly offset: number,
  ) {
    super(code, offset);
  }

  /** The line that holds a position, or the part of it that is nearest. */
  line(offset = this.offset): string {
    const before = this.code.slice(Math.max(offset - MAX_SHOWN_LENGTH / 2, 0), offset);
    const after = this.code.slice(offset, offset + MAX_SHOWN_LENGTH);
    return shorten(`${before.split('\n').at(-1)}${after.split('\n')[0]}`.trim());
  }

  /** The line of the next destructuring pattern. A pattern has no position, so the engine gives an earlier one. */
  patternLine(bracket: '{' | '['): string | undefined {
    const { tokens } = this;
    let parametersEnd = -1;
    for (let index = this.index; tokens[index]; index++) {
      const { text, start } = tokens[index] as Token;
      const previous = this.textAt(index - 1);
      if (text === '(' && index <= this.index + MAX_TOKENS_BEFORE_PARAMETERS) {
        const closing = this.match(index);
        if (closing > 0 && ['=>', '{'].includes(this.textAt(closing + 1))) parametersEnd = closing;
      }
      const isParameter = index < parametersEnd && (previous === '(' || previous === ',');
      if (text === bracket && (isParameter || DECLARATIONS.includes(previous)))
        return this.line(this.start + start);
    }
    return undefined;
  }

  /** The calls that may have been made last, innermost first. */
  callees(): Callee[] {
    const { tokens } = this;
    const callees: Callee[] = [];
    let functionDepth = Infinity;
    let first = this.index;
    if (tokens[first - 1]?.text === 'new') {
      // The names in a constructor's path do not move the position.
      while (isDot(tokens[first + 1])) first += 2;
      if (tokens[first + 1]?.text !== '(')
        callees.push(this.#chainBefore(Math.min(first + 1, tokens.length)));
    }
    for (let index = first; tokens[index] && callees.length < MAX_CALLEES; index++) {
      const { kind, text, depth, followsValue } = tokens[index] as Token;
      const next = tokens[index + 1]?.text;
      // The code of a function among the arguments has not run.
      if (depth >= functionDepth) continue;
      functionDepth = Infinity;
      if (this.startsFunction(index)) {
        functionDepth = depth;
      } else if (text === ')') {
        const opening = this.match(index);
        if (tokens[opening]?.followsValue || isDot(tokens[opening - 1]))
          callees.push(this.#chainBefore(opening));
      } else if (text[0] === '`' && followsValue) {
        callees.push(this.#chainBefore(index));
      } else if (kind === 'word' && index > first) {
        const isName = isDot(tokens[index - 1]) ? next !== '(' : next === ':' || CONSTANT.test(text);
        if (!isName || (followsValue && tokens[index]?.startsLine)) break;
      } else if (text === ';') {
        break;
      }
    }
    return callees;
  }

  /** The expression at the position, if it is what a `for…of` loop or a spread goes through. */
  iterated(): string | undefined {
    const { tokens } = this;
    let end = this.index + 1;
    if (end === 0) return undefined;
    for (let token = tokens[end]; token; token = tokens[end]) {
      if (isDot(token) && tokens[end + 1]?.kind === 'word') end += 2;
      else if ((token.text === '(' || token.text === '[') && this.match(end) > 0) end = this.match(end) + 1;
      else break;
    }
    const start = this.#startOfChain(end);
    const isIterated = ['of', '...'].includes(tokens[start - 1]?.text ?? '');
    const isWhole = tokens[end]?.kind === 'close' || tokens[end]?.text === ',';
    return isIterated && isWhole ? this.#chainBefore(end).text : undefined;
  }

  /** Where a run of names, indexes and calls begins that ends just before `end`. */
  #startOfChain(end: number): number {
    const { tokens } = this;
    for (let start = end - 1; start > 0; start--) {
      if (isDot(tokens[start])) continue;
      if (tokens[start]?.kind === 'close') start = Math.max(this.match(start), 0);
      const { text, followsValue } = tokens[start] as Token;
      const goesOn = isDot(tokens[start - 1]) || (followsValue && (text === '(' || text === '['));
      if (!goesOn) return start;
    }
    return 0;
  }

  /** As V8 prints an expression: on one line, and without the arguments of calls. */
  #chainBefore(end: number): Callee {
    const start = this.#startOfChain(end);
    let text = '';
    for (let index = start; index < end; index++) {
      const token = this.tokens[index] as Token;
      const isCall = token.text === '(' && index > start;
      text += isCall ? '(...)' : token.text === ',' ? ', ' : token.text;
      if (token.kind === 'word' && this.tokens[index + 1]?.kind === 'word') text += ' ';
      if (isCall) index = Math.max(this.match(index), index);
    }
    return {
      text: shorten(text.replace(/\?\.$/, '')),
      isConstructed: this.tokens[start - 1]?.text === 'new',
    };
  }
}
