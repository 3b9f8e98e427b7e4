/**
 * Collects changes to a script's text. None of them adds or removes a line break.
 * @module
 */
import type { AnyNode } from 'acorn';
import { HELPERS } from '../../../shared/script-helpers.js';
import { blank } from '../../bundle/syntax/tree.js';

interface Span {
  start: number;
  end: number;
}

interface Edit extends Span {
  text: string;
  /** At one offset: what closes comes first, then what opens, and then a replacement. */
  step: number;
  /** Within a step. Wrappers close from the inside out, and open from the outside in. */
  rank: number;
}

const [CLOSES, OPENS, REPLACES] = [0, 1, 2];

/** As JSON, and on one line. */
export function literal(value: unknown): string {
  return JSON.stringify(value).replace(/[\u2028\u2029]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
}

export class Edits {
  readonly #code: string;
  readonly #edits: Edit[] = [];
  readonly #closings: Edit[] = [];
  /** Statements that run before the script's first. */
  readonly prelude: string[] = [];

  constructor(code: string) {
    this.#code = code;
  }

  /** Of two wrappers around the same span, the earlier one is outside. */
  wrap({ start, end }: Span, before: string, after: string): void {
    this.#edits.push({ start, end: start, text: before, step: OPENS, rank: start - end });
    this.#closings.push({ start: end, end, text: after, step: CLOSES, rank: end - start });
  }

  /** Makes the span the first argument of a helper. */
  pass(span: Span, helper: string, ...others: unknown[]): void {
    this.wrap(span, `${HELPERS}.${helper}(`, `${others.map((other) => `, ${literal(other)}`).join('')})`);
  }

  /** Wraps a statement's expression with its parentheses, and sees that the statement ends there. */
  wrapStatement({ start, end }: AnyNode, before: string, after: string): void {
    const hasSemicolon = this.#code[end - 1] === ';';
    this.wrap({ start, end: hasSemicolon ? end - 1 : end }, before, hasSemicolon ? after : `${after};`);
  }

  /** Any edit inside the span is dropped. */
  replace({ start, end }: Span, text: string): void {
    const lineBreaks = blank(this.#code.slice(start, end)).replaceAll(' ', '');
    this.#edits.push({ start, end, text: text + lineBreaks, step: REPLACES, rank: start - end });
  }

  apply(): string {
    const parts: string[] = [];
    let done = 0;
    const edits = [...this.#edits, ...this.#closings.toReversed()];
    edits.sort((a, b) => a.start - b.start || a.step - b.step || a.rank - b.rank);
    for (const { start, end, text } of edits) {
      if (start < done) continue;
      parts.push(this.#code.slice(done, start), text);
      done = end;
    }
    return parts.join('') + this.#code.slice(done);
  }
}
