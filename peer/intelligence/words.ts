/**
 * Brings text to the one spelling in which it is compared, and finds its words.
 * Each step is one native pass, since a loop over characters is slow in the interpreter.
 * @module
 */

/** Scripts in which spaces do not set words apart: Thai, Lao, Myanmar, Khmer. For use in a character class. */
export const SOUTHEAST_ASIAN = '\\u0e01-\\u0e4e\\u0e81-\\u0ece\\u1000-\\u103f\\u1780-\\u17d3';
export const HAN = '\\u3005\\u3400-\\u9fff\\u{20000}-\\u{323af}';
/** Also kana, and Hangul, whose particles are written onto the word. */
export const UNSPACED = `${SOUTHEAST_ASIAN}${HAN}\\u3041-\\u3096\\u30a1-\\u30fa\\u30fc\\uac00-\\ud7a3`;
/** A name whose signs are part of it: C++, C#, F#. After a longer word they are an operator or an anchor. */
export const SIGNED_LETTER = '[a-z](?:\\+\\+|#)(?![a-z])';

const NOT_ASCII = /[\u0080-\uffff]/;
const UNSPACED_RUN = new RegExp(`[${UNSPACED}]+`, 'gu');
const WORD = new RegExp(`${SIGNED_LETTER}|[\\p{L}\\p{M}]+|\\p{N}+`, 'gu');

/** The capital that starts a word inside an identifier: parse|Header, HTTP|Server, but not UR|Ls. */
const INNER_CAPITAL = /\p{Lu}(?<=\p{Ll}.|\p{Lu}.(?=\p{Ll}{2}))/gu;

/**
 * What would make normalising costly and is no part of a word: a heap of marks, which takes quadratic
 * time to put in order, and the signs that stand for a whole phrase.
 */
const COSTLY = /[\p{M}\uff9e\uff9f]{8,}|[\u3300-\u3357\ufdfa\ufdfb]/gu;

/**
 * Marks that writers often leave out: accents, Hebrew and Arabic vowels, the tatweel, the nukta, joiners
 * and the soft hyphen. The vowel signs of Indic scripts and Thai tell words apart, so they stay.
 */
const OPTIONAL_MARKS = /[\p{Mn}\p{Cf}\u0640](?<![\u3099-\u309a\u0900-\u093b\u093d-\u200b])/gu;

/** Letters that Unicode does not decompose, and what people type in their place. */
const PLAIN_LETTERS: Record<string, string> = {
  ß: 'ss',
  æ: 'ae',
  œ: 'oe',
  ø: 'o',
  ł: 'l',
  đ: 'd',
  ı: 'i',
  ς: 'σ',
  ة: 'ه',
  ى: 'ي',
  ی: 'ي',
  ک: 'ك',
};
const VARIANT_LETTER = new RegExp(`[${Object.keys(PLAIN_LETTERS).join('')}]`, 'g');

function lowerCaseWords(text: string): string {
  return text.replace(INNER_CAPITAL, ' $&').toLowerCase();
}

/** `text` without case or accents, and with identifiers taken apart. */
export function fold(text: string): string {
  if (!NOT_ASCII.test(text)) return lowerCaseWords(text);
  const bare = text.replace(COSTLY, '').normalize('NFKD').replace(OPTIONAL_MARKS, '').normalize('NFC');
  return lowerCaseWords(bare).replace(VARIANT_LETTER, (letter) => PLAIN_LETTERS[letter] ?? letter);
}

/** The words and numbers of folded text, leaving out the scripts that have no spaces. */
export function spacedWords(folded: string): string[] {
  return folded.replace(UNSPACED_RUN, ' ').match(WORD) ?? [];
}

/** The stretches of folded text that are in a script without spaces. */
export function unspacedRuns(folded: string): string[] {
  return folded.match(UNSPACED_RUN) ?? [];
}
