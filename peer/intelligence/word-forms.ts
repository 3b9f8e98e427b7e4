/**
 * Decides whether two folded words are forms of one word, without knowing their language.
 * @module
 */
import { stemmer } from 'stemmer';

/** How much a match is worth, by how sure it is. */
export const SAME_WORD = 1;
export const SAME_STEM = 0.85;
const SAME_START = 0.6;
/** English has a stemmer, so among Latin letters a shared start is more often chance. */
const SAME_LATIN_START = 0.4;

/** Longer runs of letters are data, and match only exactly. */
const LONGEST_WORD = 32;
const LATIN = /^[a-z]+$/;
const NUMBER = /^\p{N}/u;

/** Articles and prepositions that Arabic and Hebrew write onto the front of a word. */
const CLITIC = /^(?:[وفبك]?ال|لل|[وبل](?=...)|ו?[בהלמש](?=...)|ו(?=...))(?=..)/;

export function withoutClitic(word: string): string {
  return word.replace(CLITIC, '');
}

export function inflects(word: string): boolean {
  return word.length > 1 && word.length <= LONGEST_WORD && !NUMBER.test(word);
}

/** A word of the query, prepared for comparing with many others. */
export class WordForms {
  readonly #word: string;
  readonly #stem: string | undefined;
  /** Every form starts with this. */
  readonly start: string;
  /** Every form that is known by its start alone starts with this. */
  readonly #root: string;

  constructor(word: string) {
    this.#word = word;
    this.#stem = LATIN.test(word) ? stemmer(word) : undefined;
    if (this.#stem === undefined) {
      this.#root = word.slice(0, Math.max(3, word.length - 3));
      this.start = this.#root;
    } else {
      this.#root = word.slice(0, Math.max(4, word.length - 3));
      // The stemmer may change a stem's last letter: policy, policies.
      this.start = this.#stem.slice(0, Math.max(2, Math.min(this.#stem.length - 1, this.#root.length)));
    }
  }

  /** From 0, for another word, to `SAME_WORD`. */
  likeness(other: string): number {
    const word = this.#word;
    if (other === word) return SAME_WORD;
    if (this.#stem !== undefined && stemmer(other) === this.#stem) return SAME_STEM;
    if (!other.startsWith(this.#root)) return 0;

    let shared = this.#root.length;
    while (shared < word.length && word[shared] === other[shared]) shared++;
    const shortEnding = Math.min(word.length, other.length) - shared;
    const longEnding = Math.max(word.length, other.length) - shared;
    if (this.#stem === undefined)
      return shortEnding <= 2 && longEnding <= Math.min(shared, 4) ? SAME_START : 0;
    // An abbreviation (auth, config), or the endings of other languages (gatto, gatti).
    const isForm = shortEnding === 0 || (shortEnding === 1 && longEnding <= 3 && shared > longEnding + 2);
    return shared >= 4 && isForm ? SAME_LATIN_START : 0;
  }
}
