/**
 * The tokens around one position in a bundle.
 * @module
 */
import { tokensOf, type Token } from './tokens.js';

/** How many characters are read on each side of the position. */
const REACH = 1000;

export class Excerpt {
  readonly tokens: Token[];
  /** Of the token at the position, or -1 if the reading began inside a template or a comment. */
  readonly index: number;
  /** Where in the bundle the tokens' offsets count from. */
  readonly start: number;

  constructor(code: string, offset: number) {
    const first = Math.max(offset - REACH, 0);
    const before = code.slice(first, offset);
    const lineStart = first + before.lastIndexOf('\n') + 1;
    const read = (start: number): [Token[], number, number] => {
      const tokens = [...tokensOf(code.slice(start, offset + REACH))];
      return [tokens, tokens.findIndex((token) => start + token.start === offset), start];
    };
    // An earlier line may hold the start of a call, but it may also be in the middle of a comment.
    const wide = read(first + before.indexOf('\n') + 1);
    [this.tokens, this.index, this.start] = wide[1] >= 0 ? wide : read(lineStart);
  }

  textAt(index: number): string {
    return this.tokens[index]?.text ?? '';
  }

  /** The index of the bracket that matches this one, or -1. */
  match(index: number): number {
    const { kind, depth } = this.tokens[index] as Token;
    const step = kind === 'open' ? 1 : -1;
    for (let at = index + step; this.tokens[at]; at += step) {
      const other = this.tokens[at] as Token;
      if (other.depth <= depth) return other.kind === (kind === 'open' ? 'close' : 'open') ? at : -1;
    }
    return -1;
  }

  /** Whether a function expression starts here, leaving aside `async`. */
  startsFunction(index: number): boolean {
    const last = this.textAt(index) === '(' ? this.match(index) : index;
    return this.textAt(index) === 'function' || (last >= 0 && this.textAt(last + 1) === '=>');
  }
}
