/**
 * The body of a hunk, which both formats write alike.
 * @module
 */
import type { HunkLine } from './change.js';

export const STRAY_LINE = 'is inside a hunk, so it must start with a space, "+" or "-"';

const NUMBERS_OR_DOTS = /^@@[-+,.\d ]{1,64}(?:@@|\r?$)/;

export function isBlank(line: string): boolean {
  return line === '' || line === '\r';
}

export function isWhiteSpace(line: string): boolean {
  return line.trim() === '';
}

export function isBodyLine(line: string): boolean {
  return isBlank(line) || ' +-\\'.includes(line.charAt(0));
}

/** A blank line is context that has lost its space. Those at the end only set the hunk apart. */
export function readBody(body: readonly string[]): HunkLine[] {
  const lines: HunkLine[] = [];
  for (const line of body.slice(0, body.findLastIndex((each) => !isBlank(each)) + 1)) {
    const previous = lines.at(-1);
    if (line.startsWith('\\')) {
      if (!previous) continue;
      previous.lacksNewline = true;
      // No diff tool ends this line with a return, so an editor has added one to both lines.
      if (line.endsWith('\r')) previous.hasReturn = false;
      continue;
    }
    const hasReturn = line.endsWith('\r');
    const kind = isBlank(line) ? ' ' : (line.charAt(0) as HunkLine['kind']);
    lines.push({ kind, text: line.slice(1, hasReturn ? -1 : undefined), hasReturn });
  }
  return lines;
}

/** The text after `@@`, as a list of none or one. */
export function anchorsIn(header: string): string[] {
  const text = header.replace(NUMBERS_OR_DOTS, '@@').slice('@@'.length).trim();
  const anchor = text.endsWith('@@') ? text.slice(0, -'@@'.length).trim() : text;
  return anchor === '' ? [] : [anchor];
}
