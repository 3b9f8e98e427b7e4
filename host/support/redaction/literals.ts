/**
 * Finds and removes the configured secrets and patterns.
 * @module
 */
import { REDACTED } from '../../../shared/reason.js';

/**
 * A shorter start of a secret is often there by chance. Matching it would also let a peer guess a secret one
 * character at a time, by watching what is removed.
 */
const MIN_SPLIT_LENGTH = 4;

/** Replaces the last characters before a cut, which are too few to be matched against the secrets. */
const ELLIPSIS = '.'.repeat(MIN_SPLIT_LENGTH - 1);
const LAST_CHARACTERS = new RegExp(`[\\ud800-\\udbff]?[^]{1,${ELLIPSIS.length}}$`);

/** One search for this much of every literal rules out most short texts, of which a log may have thousands. */
const OPENING_LENGTH = 16;
const SHORT_TEXT_LENGTH = 128;

const REGEXP_SYNTAX = /[\\^$.*+?()[\]{}|]/g;

/** A secret as it also shows in JSON and in URLs. */
export function spellingsOf(secret: string): string[] {
  return [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret.toWellFormed())];
}

export function escapeRegExp(text: string): string {
  return text.replace(REGEXP_SYNTAX, '\\$&');
}

/** Marks all matches before replacing, so that overlapping secrets are removed together. So is all from `splitAt` on. */
function removeFromPiece(text: string, literals: readonly string[], splitAt = text.length): string {
  if (text === '' || (literals.length === 0 && splitAt === text.length)) return text;
  const hidden = new Uint8Array(text.length + 1).fill(1, splitAt, text.length);
  for (const literal of literals) {
    for (let at = text.indexOf(literal); at !== -1; at = text.indexOf(literal, at + literal.length)) {
      hidden.fill(1, at, at + literal.length);
    }
  }
  let result = '';
  let copied = 0;
  for (let start = hidden.indexOf(1); start !== -1; start = hidden.indexOf(1, copied)) {
    result += text.slice(copied, start) + REDACTED;
    copied = hidden.indexOf(0, start);
  }
  return result + text.slice(copied);
}

function endOfLastMark(text: string): number {
  const start = text.lastIndexOf(REDACTED);
  return start === -1 ? 0 : start + REDACTED.length;
}

/** Hides the end of the text before a cut, whatever it is, since it may be the very start of a secret. */
export function hideLastCharacters(text: string): string {
  const start = Math.max(endOfLastMark(text), text.length - MIN_SPLIT_LENGTH);
  return text.slice(0, start) + text.slice(start).replace(LAST_CHARACTERS, ELLIPSIS);
}

export class Literals {
  /** Sorted, with no repeats. */
  readonly texts: readonly string[];
  readonly #longest: number;
  readonly #splitOpenings: ReadonlySet<string>;
  #anyOpening: RegExp | undefined;

  constructor(texts: readonly string[]) {
    this.texts = [...new Set(texts)].filter((text) => text !== '').sort();
    this.#longest = this.texts.reduce((longest, text) => Math.max(longest, text.length), 0);
    this.#splitOpenings = new Set(this.texts.map((text) => text.slice(0, MIN_SPLIT_LENGTH)));
  }

  areIn(text: string): boolean {
    return this.#foundIn(text).length > 0;
  }

  remove(text: string): string {
    const found = this.#foundIn(text);
    if (found.length === 0) return text;
    const pieces = text.split(REDACTED);
    return pieces.map((piece) => removeFromPiece(piece, found)).join(REDACTED);
  }

  /** For the text before a cut, which may end in the first part of a secret. */
  removeBeforeCut(text: string): string {
    const lastStart = endOfLastMark(text);
    const last = text.slice(lastStart);
    const head = this.remove(text.slice(0, lastStart));
    return head + removeFromPiece(last, this.#foundIn(last), this.#splitAt(last));
  }

  #foundIn(text: string): readonly string[] {
    if (this.texts.length === 0) return this.texts;
    this.#anyOpening ??= new RegExp(
      this.texts.map((literal) => escapeRegExp(literal.slice(0, OPENING_LENGTH))).join('|'),
    );
    if (text.length <= SHORT_TEXT_LENGTH && !this.#anyOpening.test(text)) return [];
    return this.texts.filter((literal) => literal.length <= text.length && text.includes(literal));
  }

  /** Where the longest end of `text` that starts a literal begins, or else the text's length. */
  #splitAt(text: string): number {
    for (let at = Math.max(0, text.length - this.#longest); at <= text.length - MIN_SPLIT_LENGTH; at++) {
      const isCandidate = this.#splitOpenings.has(text.slice(at, at + MIN_SPLIT_LENGTH));
      if (isCandidate && this.#startsLiteral(text.slice(at))) return at;
    }
    return text.length;
  }

  /** A binary search for the first literal that does not sort before `start`. */
  #startsLiteral(start: string): boolean {
    let [low, high] = [0, this.texts.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.texts[middle] as string) < start) low = middle + 1;
      else high = middle;
    }
    return this.texts[low]?.startsWith(start) ?? false;
  }
}
