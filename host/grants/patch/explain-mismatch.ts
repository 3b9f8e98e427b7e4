/**
 * Says why a hunk fits nowhere, by numbers alone: a line of the patch or the file may hold a secret.
 * @module
 */
import { newLinesOf, oldLinesOf, RESEND, textsOf, type Hunk } from './change.js';
import type { LineFinder } from './line-finder.js';

const READ_AGAIN = 'read the file again, and copy its lines exactly';

function whiteSpaceAt(finder: LineFinder, wanted: string[]): number | undefined {
  const [start] = finder.findAll(wanted, (text, line) => text.trim() === line.trim());
  if (start === undefined) return undefined;
  return start + wanted.findIndex((text, offset) => text !== finder.lines[start + offset]);
}

function describeLines(finder: LineFinder, hunk: Hunk): string {
  const wanted = textsOf(oldLinesOf(hunk));
  if (wanted.length === 0 || finder.findAll(wanted).length > 0) {
    const isAnchored = hunk.anchors.length > 0 && hunk.start === undefined;
    return `fits nowhere${isAnchored ? ' under its @@ line' : ''}; ${READ_AGAIN}`;
  }
  const addsLines = hunk.lines.some(({ kind }) => kind === '+');
  if (addsLines && finder.findAll(textsOf(newLinesOf(hunk))).length > 0) {
    return 'fits nowhere, and seems to be applied already; read the file again';
  }
  const line = whiteSpaceAt(finder, wanted);
  if (line !== undefined)
    return `fits nowhere: line ${line + 1} of the file has other white space; ${READ_AGAIN}`;
  const absent = hunk.lines.findIndex(({ kind, text }) => kind !== '+' && !finder.has(text));
  return `fits nowhere${absent === -1 ? '' : `: its line ${absent + 1} is not in the file`}; ${READ_AGAIN}`;
}

/** Completes "hunk 1 of file". */
export function explainMismatch(finder: LineFinder, hunk: Hunk): string {
  const problem = describeLines(finder, hunk);
  return hunk.doubtfulEnd ? `${problem}. The patch may also have been cut short; ${RESEND}` : problem;
}
