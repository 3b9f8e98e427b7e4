/**
 * Reads one file's part of a unified diff. A hunk ends where its lines stop looking like one, since a
 * model's counts are often wrong; counts only settle what looks alone cannot.
 * @module
 */
import { beginsAgentPatch } from './agent-format.js';
import { malformed, newLinesOf, oldLinesOf, type FileChange, type Hunk } from './change.js';
import { anchorsIn, isBlank, isBodyLine, readBody, STRAY_LINE } from './hunk-lines.js';
import { beginsFile, changeOf, hasSidesAt, readHeader } from './unified-header.js';

const RANGES = /^@@ *-(\d{1,9})(?:,(\d{1,9}))? +\+\d{1,9}(?:,(\d{1,9}))?/;
const FENCE = /^(?:```|~~~)/;

/** Ends the mail that `git format-patch` writes. */
const SIGNATURE = '-- ';

/** An item of a list in prose. As a change it would be a line that is indented by one space. */
const BULLET = /^[-+] (?:\p{L}|`|\*\*)/u;

const PROSE_OR_CHANGE = 'may be prose or a change; put the diff in a code fence, or mend the counts above it';

function readRanges(line: string): { start: number; before: number; after: number } | undefined {
  const [, first, before = '1', after = '1'] = RANGES.exec(line) ?? [];
  if (first === undefined) return undefined;
  // An empty range names the line before it.
  const start = Math.max(0, Number(first) - (Number(before) === 0 ? 0 : 1));
  return { start, before: Number(before), after: Number(after) };
}

function beginsList(lines: readonly string[], start: number): boolean {
  let index = start;
  while (index < lines.length && isBlank(lines[index]!)) index++;
  return index > start && BULLET.test(lines[index] ?? '');
}

function endOfBody(lines: readonly string[], header: number, isGit: boolean): number {
  let { before = NaN, after = NaN } = readRanges(lines[header]!) ?? {};
  let countedEnd: number | undefined;
  let index = header + 1;
  for (; index < lines.length && isBodyLine(lines[index]!); index++) {
    const line = lines[index]!;
    if (before === 0 && after === 0 && beginsList(lines, index)) countedEnd = index;
    const isExpected = isGit && before > 0 && after > 0;
    if (!isExpected && hasSidesAt(lines, index) && lines[index + 2]?.startsWith('@@')) break;
    if (line === SIGNATURE && before === 0 && after === 0 && /^\d/.test(lines[index + 1] ?? '')) break;
    if (line.startsWith('\\')) continue;
    if (!line.startsWith('+')) before--;
    if (!line.startsWith('-')) after--;
  }
  const goesOn = FENCE.test(lines[index] ?? '') || lines[index]?.startsWith('@@');
  return goesOn ? index : (countedEnd ?? index);
}

function endsProse(lines: readonly string[], index: number): boolean {
  const line = lines[index];
  if (line === undefined || /^(?:@@|diff |Index: |Binary files |Only in )/.test(line)) return true;
  return FENCE.test(line) || beginsFile(lines, index) || beginsAgentPatch(line);
}

/** With counts that do not say where a hunk ends, only a sentence after a blank line is surely no part of it. */
function mayBelongToHunk(lines: readonly string[], index: number): boolean {
  return !endsProse(lines, index) && !(isBlank(lines[index - 1]!) && /^\p{Lu}/u.test(lines[index]!));
}

/** Passes the prose after a hunk. A change in it would be lost, so it is refused. */
function skipProse(lines: readonly string[], start: number, isHunkWhole: boolean): number {
  let index = start;
  for (; !endsProse(lines, index) && lines[index] !== SIGNATURE; index++) {
    const line = lines[index]!;
    if (!/^[+-]/.test(line) || (isHunkWhole && line.startsWith('- '))) continue;
    throw isHunkWhole && BULLET.test(line) ? malformed(index, PROSE_OR_CHANGE) : malformed(start, STRAY_LINE);
  }
  return index;
}

function readHunk(lines: readonly string[], header: number, isGit: boolean): { hunk: Hunk; next: number } {
  const line = lines[header]!;
  if (line.startsWith('@@@')) throw malformed(header, 'is from a merge; make the diff against one parent');
  const ranges = readRanges(line);
  const end = endOfBody(lines, header, isGit);
  const body = readBody(lines.slice(header + 1, end));
  if (body.length === 0)
    throw malformed(header, `starts a hunk with no lines; each starts with a space, "+" or "-"`);
  const hunk: Hunk = {
    lines: body,
    start: ranges?.start,
    anchors: anchorsIn(line),
    isAtEnd: false,
  };
  const isWhole = oldLinesOf(hunk).length === ranges?.before && newLinesOf(hunk).length === ranges.after;
  if (!isWhole && lines[end] !== SIGNATURE && mayBelongToHunk(lines, end)) throw malformed(end, STRAY_LINE);
  return { hunk, next: skipProse(lines, end, isWhole) };
}

/** Reads the file that begins at `index` into `changes`, and gives the line after it. */
export function readUnifiedFile(lines: readonly string[], index: number, changes: FileChange[]): number {
  const { header, next: afterHeader } = readHeader(lines, index);
  const hunks: Hunk[] = [];
  let next = header.sides ? skipProse(lines, afterHeader, false) : afterHeader;
  while (lines[next]?.startsWith('@@')) {
    const read = readHunk(lines, next, header.isGit);
    hunks.push(read.hunk);
    next = read.next;
  }
  changes.push(changeOf(header, hunks));
  return next;
}
