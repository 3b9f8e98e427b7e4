/**
 * Splits the text of a date into numbers, words and signs, as V8's parser sees them.
 * @module
 */

export interface DateToken {
  /** `other` is a character with no meaning, or a comment in brackets. */
  kind: 'number' | 'word' | 'sign' | 'space' | 'other' | 'end';
  text: string;
  /** Of a number, as far as its first nine significant digits. Otherwise `NaN`. */
  value: number;
}

export const MAX_DIGITS = 9;

/** V8 takes any character from `A` up for a letter, unless it is a space. */
const TOKEN = /(\d+)|([-+:.)])|((?:[^\0-@\s]|[\u2028\u2029])+)|(\s)|[^]/y;
const END: DateToken = { kind: 'end', text: '', value: NaN };

export class DateTokens {
  /** The token that `take` will give next. */
  next: DateToken;
  readonly #text: string;
  #at = 0;

  constructor(text: string) {
    this.#text = text;
    this.next = this.#scan();
  }

  take(): DateToken {
    const token = this.next;
    this.next = this.#scan();
    return token;
  }

  /** Takes the next token if it has this text. */
  skip(text: string): boolean {
    const matches = this.next.text === text;
    if (matches) this.take();
    return matches;
  }

  /** Takes the next token if it is a number of so many digits, from `min` to `max`. */
  takeNumber(digits: number, min: number, max: number): number | undefined {
    const { text, value } = this.next;
    return text.length === digits && value >= min && value <= max ? this.take().value : undefined;
  }

  #scan(): DateToken {
    TOKEN.lastIndex = this.#at;
    const match = TOKEN.exec(this.#text);
    if (!match || match[0] === '\0') return END;
    const [text, digits, sign, word, space] = match;
    this.#at += text.length;
    if (digits) {
      const significant =
        digits.length > MAX_DIGITS ? digits.replace(/^0+/, '').slice(0, MAX_DIGITS) : digits;
      return { kind: 'number', text, value: Number(significant) };
    }
    if (text === '(') this.#skipComment();
    return { kind: sign ? 'sign' : word ? 'word' : space ? 'space' : 'other', text, value: NaN };
  }

  #skipComment(): void {
    for (let depth = 1; depth > 0; this.#at++) {
      const character = this.#text[this.#at] ?? '\0';
      if (character === '\0') return;
      if (character === '(') depth++;
      else if (character === ')') depth--;
    }
  }
}
