/**
 * Estimates a model's tokens without a vocabulary, erring on the high side.
 * @module
 */

/** Every part of a piece is itself a piece, so joining two texts never costs more than the two apart. */
const PIECE = / ?(?:[A-Z]?[a-z]{1,4}|[A-Z]{1,2}|[^\s\d])|\d{1,3}|\s{1,4}/g;
const LONGEST_PIECE = 6;

/** What takes one or two bytes in UTF-8. The rest (CJK, Indic scripts, emoji) often takes several tokens. */
const NARROW = /[^\u0800-\uffff]+/g;

/** The estimate before rounding, for adding up the parts of a text. */
export function tokenCost(text: string): number {
  const pieces = text.replace(PIECE, '.').length;
  return pieces + text.replace(NARROW, '').length / 2;
}

export function estimateTokens(text: string): number {
  return Math.ceil(tokenCost(text));
}

/** A lower bound on the estimate that does not read the text. */
export function fewestTokens(text: string): number {
  return text.length / LONGEST_PIECE;
}
