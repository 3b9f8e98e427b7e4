/**
 * Masks possible secrets in the parts of a document that an error quotes, since errors end up in logs.
 * @module
 */
import { quote } from '../../../shared/options.js';

const LONG_WORD = /[A-Za-z\d+/]{24,}/g;

/** A field's name with its colon, or the dash of a list's item; and otherwise a character to hide. */
const NAME_OR_OTHER = /("[\w$-]+" *:|(?<![^\s{[,])[\w$-]+:(?!\S)|(?<=^ *)-(?= ))|[^\s{}[\],]/g;

/** Whether text has a long sequence of letters with digits, or of hex digits, as keys and tokens do. */
export function looksSecret(text: string): boolean {
  return (text.match(LONG_WORD) ?? []).some((word) => /\d|^[a-f]+$/i.test(word));
}

export function showName(name: string): string {
  return looksSecret(name) ? '(hidden)' : quote(name);
}

/** Puts `*` for each character of a value or comment, so that columns stay where they were. */
export function maskValues(line: string): string {
  return line.replace(NAME_OR_OTHER, (found, name?: string) =>
    name === undefined || looksSecret(name) ? '*'.repeat(found.length) : name,
  );
}
