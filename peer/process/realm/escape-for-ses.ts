/**
 * `ses` refuses any text that looks like an HTML comment or a dynamic import, even in a string. This writes
 * one character of each as an escape. In a string, template, pattern, comment or property name that means
 * the same; a real comment or import becomes a syntax error. It needs no parser, so it is cheap enough for
 * what a peer gives to `eval` and `Function` too. `ses` still checks the result.
 * @module
 */

const REFUSED_BY_SES = /(?<=<!-)-|(?<=--)>|(?<=\bimpor)t(?=\s*(?:\(|\/[/*]))/g;
const ESCAPED = /(?<=<!-)\\u002d|(?<=--|-\\u002d)\\u003e|(?<=\bimpor)\\u0074/g;
const LINE_BREAK = /\r\n|[\n\r\u2028\u2029]/;

/** How much longer an escape is than its character. */
const GROWTH = 5;

export function escapeForSes(text: string): string {
  return text.replace(REFUSED_BY_SES, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);
}

/** A bundle's escaped text, which can map a column back to the original. */
export class EscapedSource {
  readonly text: string;
  readonly #original: string;
  #lines: string[] | undefined;

  constructor(original: string) {
    this.text = escapeForSes(original);
    this.#original = original;
  }

  /** Both count from 1. */
  originalColumn(line: number, column: number): number {
    if (this.text.length === this.#original.length) return column;
    this.#lines ??= this.#original.split(LINE_BREAK);
    let original = column;
    for (const { index } of (this.#lines[line - 1] ?? '').matchAll(REFUSED_BY_SES)) {
      if (index + 1 >= original) break;
      original -= GROWTH;
    }
    return original;
  }
}

/** Patches `String.raw` to undo the escapes, which it would otherwise show. */
export function keepRawText(): void {
  const nativeRaw = String.raw;
  const unescapeText = (text: unknown): string =>
    `${text as string}`.replace(ESCAPED, (escape) => String.fromCharCode(parseInt(escape.slice(2), 16)));
  String.raw = function raw(template, ...values: unknown[]) {
    return nativeRaw({ raw: Array.from(template.raw, unescapeText) }, ...values);
  };
}
