/**
 * Removes given texts, wherever they stand.
 * @module
 */
import { REDACTED } from './mark.js';

/** A shorter start of a secret tells nothing, and is often there by chance. */
const MIN_SPLIT_LENGTH = 4;

/** A secret as it also shows in JSON and in URLs. */
export function spellingsOf(secret: string): string[] {
  return [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret.toWellFormed())];
}

/** Marks first and replaces then, so that secrets that overlap go together. */
function redactPiece(text: string, literals: readonly string[]): string {
  let hidden: Uint8Array | undefined;
  for (const literal of literals) {
    for (let at = text.indexOf(literal); at !== -1; at = text.indexOf(literal, at + literal.length)) {
      (hidden ??= new Uint8Array(text.length + 1)).fill(1, at, at + literal.length);
    }
  }
  if (!hidden) return text;
  let result = '';
  let copied = 0;
  for (let start = hidden.indexOf(1); start !== -1; start = hidden.indexOf(1, copied)) {
    result += text.slice(copied, start) + REDACTED;
    copied = hidden.indexOf(0, start);
  }
  return result + text.slice(copied);
}

export function redactLiterals(text: string, literals: readonly string[]): string {
  if (literals.length === 0) return text;
  const pieces = text.split(REDACTED);
  return pieces.map((piece) => redactPiece(piece, literals)).join(REDACTED);
}

function startOfSplit(text: string, literal: string): number {
  const opening = literal.slice(0, MIN_SPLIT_LENGTH);
  let at = text.indexOf(opening, text.length - literal.length);
  while (at !== -1 && !literal.startsWith(text.slice(at))) at = text.indexOf(opening, at + 1);
  return at === -1 ? text.length : at;
}

/** For a text that was cut, and so may end in the first part of a secret. */
export function redactSplitLiteral(text: string, literals: readonly string[]): string {
  if (text.endsWith(REDACTED)) return text;
  const start = Math.min(...literals.map((literal) => startOfSplit(text, literal)));
  return start < text.length ? text.slice(0, start) + REDACTED : text;
}
