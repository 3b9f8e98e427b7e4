/**
 * Shows a line of the author's source, with a caret under one column.
 * @module
 */
import type { SourceLocation } from '../support/source-location.js';
import { escapeControls } from '../support/terminal-text.js';

/** How much of a long line is shown on each side of the caret, in UTF-16 units. */
const REACH = 80;

const TWO_COLUMNS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}]/gu;

/** White space as wide as `text` is on a terminal. */
function blank(text: string): string {
  return escapeControls(text)
    .replace(/\p{Mark}/gu, '')
    .replace(TWO_COLUMNS, '  ')
    .replace(/[^\t]/gu, ' ');
}

export function describeLocation({ file, line, column, text }: SourceLocation): string[] {
  const place = `  ${file.replaceAll('\n', ' ')}:${line}:${column}`;
  const at = column - 1;
  // Only the start of a very long line is known.
  if (text === undefined || at > text.length) return [place];

  const before = at > REACH ? `…${text.slice(at - REACH, at)}` : text.slice(0, at);
  const after = text.length - at > REACH ? `${text.slice(at, at + REACH)}…` : text.slice(at);
  return [place, `  ${line} | ${before}${after}`, `  ${blank(String(line))} | ${blank(before)}^`];
}
