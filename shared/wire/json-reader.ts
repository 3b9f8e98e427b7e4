/**
 * Reads JSON tokens on demand. The schema asks for each one, so nothing is built that no field can hold,
 * and nesting goes no deeper than the schema does.
 * @module
 */
import { Refusal } from './refusal.js';

const QUOTE = 0x22;
const BACKSLASH = 0x5c;

/** `\u0041` spells one byte in six characters, and nothing spells it in more. */
const LONGEST_ESCAPE = 6;

const WHITE_SPACE = /[ \t\n\r]*/y;
const UP_TO_20_DIGITS = /(?:0|[1-9][0-9]{0,19})(?![0-9.eE])/y;

/** The value of JSON text, or `undefined`. The parser's own error is dropped, because it quotes the text. */
export function parseQuietly(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export class JsonReader {
  readonly #text: string;
  #position = 0;

  constructor(text: string) {
    this.#text = text;
  }

  /** Passes `token` if it comes next. */
  take(token: string): boolean {
    this.#skipWhiteSpace();
    if (!this.#text.startsWith(token, this.#position)) return false;
    this.#position += token.length;
    return true;
  }

  expect(token: string, inside: string): void {
    if (!this.take(token)) throw this.#malformed(`expected "${token}" in ${inside}`);
  }

  expectEnd(): void {
    this.#skipWhiteSpace();
    if (this.#position < this.#text.length) throw this.#malformed('text follows the message');
  }

  /** Calls `readItem` for each item of the array or object that was just opened, and passes its end. */
  items(close: ']' | '}', inside: string, readItem: (index: number) => void): void {
    if (this.take(close)) return;
    let index = 0;
    do readItem(index++);
    while (this.take(','));
    this.expect(close, inside);
  }

  /** The next token, if it is an unsigned integer of at most 20 digits. */
  integer(): bigint | undefined {
    this.#skipWhiteSpace();
    UP_TO_20_DIGITS.lastIndex = this.#position;
    const digits = UP_TO_20_DIGITS.exec(this.#text)?.[0];
    if (digits === undefined) return undefined;
    this.#position += digits.length;
    return BigInt(digits);
  }

  /** The next token, if it is a string. One that is surely longer than `maxBytes` is not built. */
  string(maxBytes: number): string | undefined {
    if (!this.take('"')) return undefined;
    const start = this.#position;
    const limit = Math.min(start + maxBytes * LONGEST_ESCAPE, this.#text.length);
    const end = this.#closingQuote(start, limit);
    if (end > limit && limit < this.#text.length) return undefined;

    const value = parseQuietly(this.#text.slice(start - 1, end + 1));
    if (typeof value !== 'string') {
      throw this.#malformed('a string has no end, a raw control character or an unknown escape');
    }
    this.#position = end + 1;
    return value;
  }

  /** The position of the first unescaped quote, or one past `limit`. */
  #closingQuote(start: number, limit: number): number {
    const text = this.#text;
    const firstQuote = text.indexOf('"', start);
    if (firstQuote === -1) return limit + 1;
    if (text.charCodeAt(firstQuote - 1) !== BACKSLASH) return firstQuote;
    for (let position = start; position <= limit; position++) {
      const code = text.charCodeAt(position);
      if (code === QUOTE) return position;
      if (code === BACKSLASH) position++;
    }
    return limit + 1;
  }

  #skipWhiteSpace(): void {
    if (this.#text.charCodeAt(this.#position) > 0x20) return;
    WHITE_SPACE.lastIndex = this.#position;
    WHITE_SPACE.test(this.#text);
    this.#position = WHITE_SPACE.lastIndex;
  }

  #malformed(what: string): Refusal {
    return new Refusal(`malformed JSON at character ${this.#position}: ${what}`);
  }
}
