/**
 * Normalises source text, and finds the lines that errors show.
 * @module
 */

/** Longest line kept for display, in UTF-16 units: minified code or JSON is all on one line. */
export const MAX_LINE_TEXT = 500;

/** Undoes a byte order mark and CR line ends. Neither means anything in JavaScript, so neither may change a digest. */
export function cleanText(text: string): string {
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

/** Where the line that starts at `start` ends, by JavaScript's rules, in text that `cleanText` has seen. */
function endOfLine(text: string, start: number): number {
  let at = start;
  while (at < text.length && text[at] !== '\n' && text[at] !== '\u2028' && text[at] !== '\u2029') at += 1;
  return at;
}

/** The line and column, counted from 1, just past the last character that is not white space. */
export function endOf(whole: string): { line: number; column: number } {
  const text = whole.trimEnd();
  for (let line = 1, start = 0; ; line += 1) {
    const end = endOfLine(text, start);
    if (end === text.length) return { line, column: end - start + 1 };
    start = end + 1;
  }
}

/** The start of a line, counted from 1, or `undefined` if there is no such line. */
export function displayLine(text: string, line: number): string | undefined {
  let start = 0;
  for (let current = 1; current < line; current += 1) {
    start = endOfLine(text, start) + 1;
    if (start > text.length) return undefined;
  }
  const shown = text.slice(start, start + MAX_LINE_TEXT);
  return shown.slice(0, endOfLine(shown, 0));
}
