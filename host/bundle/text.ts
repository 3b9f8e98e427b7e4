/**
 * Source text as people save it, and lines of it as errors show them.
 * @module
 */
import { PeerwardError } from '../../shared/errors.js';
import { MAX_TEXT_BYTES, MIB } from './limits.js';

/** What ends a line in JavaScript, once `cleanText` has run. */
const LINE_END = /[\n\u2028\u2029]/g;

/** Longest line kept for display, in UTF-16 units: minified code is one line. */
const MAX_LINE_TEXT = 500;

export const TOO_LARGE = `is larger than ${MAX_TEXT_BYTES / MIB} MiB; pass large data as input or through a grant`;

export function checkSize(bytes: number, subject: string): void {
  if (bytes > MAX_TEXT_BYTES) throw new PeerwardError('ERR_LOAD', `${subject} ${TOO_LARGE}`);
}

/** Undoes a byte order mark and CR line ends. Neither means anything in JavaScript, so neither may change a digest. */
export function cleanText(text: string): string {
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

/** The whole of a line, counted from 1, or `undefined` if there is no such line. */
export function lineAt(text: string, line: number): string | undefined {
  let start = 0;
  let current = 1;
  for (const { index } of text.matchAll(LINE_END)) {
    if (current === line) return text.slice(start, index);
    start = index + 1;
    current += 1;
  }
  return current === line ? text.slice(start) : undefined;
}

/** The line and column, counted from 1, just past the last character that is not white space. */
export function endOf(text: string): { line: number; column: number } {
  const lines = text.trimEnd().split(LINE_END);
  return { line: lines.length, column: (lines.at(-1) ?? '').length + 1 };
}

export function displayLine(text: string, line: number): string | undefined {
  return lineAt(text, line)?.slice(0, MAX_LINE_TEXT);
}
