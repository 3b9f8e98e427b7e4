/**
 * Reads one file's part of a unified diff. A hunk ends where its lines stop looking like one, since a
 * model's counts are often wrong; counts only settle what looks alone cannot.
 * @module
 */
import { beginsAgentPatch } from './agent-format.js';
import { malformed, newLinesOf, oldLinesOf, RESEND, type FileChange, type Hunk } from './change.js';
import { anchorsIn, isBodyLine, isWhiteSpace, readBody, STRAY_LINE } from './hunk-lines.js';
import { beginsFile, changeOf, hasSidesAt, readHeader, type Header } from './unified-header.js';

const RANGES = /^@@ *-(\d{1,9})(?:,(\d{1,9}))? +\+\d{1,9}(?:,(\d{1,9}))?/;
const FENCE = /^(?:```|~~~)/;

/** Ends the mail that `git format-patch` writes. */
const SIGNATURE = '-- ';

/** A MIME boundary as `git format-patch --attach` writes it, or any closing one (RFC 2046). */
const BOUNDARY = /^-{14}[^-]|^--(?=.*\w)[\w'()+,./:=?-]{1,70}--\s*$/;

/** Starts the next mail of a series. */
const MAIL_START = /^From [\da-f]{40,64} /;

/** An item of a list in prose. As a change it would be a line that is indented by one space. */
const BULLET = /^[-+] (?:\p{L}|`|\*\*)/u;

const IF_CUT_SHORT = `If the patch was cut short, ${RESEND}`;

const PROSE_OR_CHANGE =
  'may be prose or a change; put the diff in a code fence, or correct the line counts above it';

interface Ranges {
  start: number;
  before: number;
  after: number;
}

/** A hunk and where it stands. Each number is an index into the patch's lines. */
export interface ReadHunk {
  hunk: Hunk;
  /** Its `@@` line. */
  index: number;
  counts: Ranges | undefined;
  /** The line after those that its counts state, if it has exactly those. More lines may follow. */
  countedEnd: number | undefined;
  /** The line after it. */
  end: number;
  /** The line after the prose that follows it. */
  next: number;
}

export interface ReadFile {
  header: Header;
  change: FileChange;
  lastHunk: ReadHunk | undefined;
  /** The line after it. */
  next: number;
}

function readRanges(line: string): Ranges | undefined {
  const [, first, before = '1', after = '1'] = RANGES.exec(line) ?? [];
  if (first === undefined) return undefined;
  // An empty range names the line before it.
  const start = Math.max(0, Number(first) - (Number(before) === 0 ? 0 : 1));
  return { start, before: Number(before), after: Number(after) };
}

/** A line of one space is more likely an empty line of context. */
function isSpacing(line: string): boolean {
  return isWhiteSpace(line) && line !== ' ' && line !== ' \r';
}

function skipWhile(lines: readonly string[], start: number, isSkipped: (line: string) => boolean): number {
  let index = start;
  while (index < lines.length && isSkipped(lines[index]!)) index++;
  return index;
}

function beginsList(lines: readonly string[], start: number): boolean {
  const index = skipWhile(lines, start, isSpacing);
  return index > start && BULLET.test(lines[index] ?? '');
}

/** A signature or a boundary looks like a line to remove, but no more of the hunk follows it. */
function endsMail(lines: readonly string[], index: number): boolean {
  const line = lines[index] ?? '';
  if (line !== SIGNATURE && !BOUNDARY.test(line)) return false;
  const following = lines[skipWhile(lines, index + 1, isWhiteSpace)] ?? '';
  return !/^[-+ \\@]/.test(following) || BOUNDARY.test(following);
}

function beginsNextFile(lines: readonly string[], index: number): boolean {
  return hasSidesAt(lines, index) && lines[index + 2]?.startsWith('@@') === true;
}

/** Whether a hunk that has all the lines that it states has nothing more from `start` on. */
function hasNoMoreLines(lines: readonly string[], start: number): boolean {
  const index = skipWhile(lines, start, isWhiteSpace);
  const line = lines[index];
  return line === undefined || !isBodyLine(line) || endsMail(lines, index) || beginsNextFile(lines, index);
}

function endOfBody(
  lines: readonly string[],
  header: number,
  isGit: boolean,
): Pick<ReadHunk, 'end' | 'countedEnd'> {
  let { before = NaN, after = NaN } = readRanges(lines[header]!) ?? {};
  let countedEnd: number | undefined;
  let index = header + 1;
  for (; index < lines.length; index++) {
    const line = lines[index]!;
    if (line.startsWith('\\')) continue;
    if (before === 0 && after === 0) {
      countedEnd = index;
      if (hasNoMoreLines(lines, index)) return { end: index, countedEnd };
    }
    const isExpected = isGit && before > 0 && after > 0;
    if (!isBodyLine(line) || (!isExpected && beginsNextFile(lines, index))) break;
    if (!line.startsWith('+')) before--;
    if (!line.startsWith('-')) after--;
  }
  const goesOn = FENCE.test(lines[index] ?? '') || lines[index]?.startsWith('@@');
  if (goesOn || countedEnd === undefined || !beginsList(lines, countedEnd)) return { end: index, countedEnd };
  return { end: countedEnd, countedEnd };
}

/** Lines of spaces after a hunk are no context, unless its counts need them. */
function withoutSpacing(body: readonly string[], counts: Ranges | undefined): readonly string[] {
  const kept = body.slice(0, body.findLastIndex((line) => !isSpacing(line)) + 1);
  const oldLines = kept.filter((line) => !/^[+\\]/.test(line));
  return oldLines.length >= (counts?.before ?? 0) ? kept : body;
}

function endsProse(lines: readonly string[], index: number): boolean {
  const line = lines[index];
  if (line === undefined || /^(?:@@|diff |Index: |Binary files |Only in )/.test(line)) return true;
  return FENCE.test(line) || MAIL_START.test(line) || beginsFile(lines, index) || beginsAgentPatch(line);
}

/** With counts that do not say where a hunk ends, only a sentence after a blank line is surely no part of it. */
function mayBelongToHunk(lines: readonly string[], index: number): boolean {
  const at = skipWhile(lines, index, isWhiteSpace);
  return !endsProse(lines, at) && !(isSpacing(lines[at - 1]!) && /^\p{Lu}/u.test(lines[at]!));
}

/** Passes the prose after a hunk. A change in it would be lost, so it is refused. */
function skipProse(lines: readonly string[], start: number, isHunkWhole: boolean): number {
  let index = start;
  for (; !endsProse(lines, index) && !endsMail(lines, index); index++) {
    const line = lines[index]!;
    if (!/^[+-]/.test(line) || (isHunkWhole && line.startsWith('- '))) continue;
    throw isHunkWhole && BULLET.test(line) ? malformed(index, PROSE_OR_CHANGE) : malformed(start, STRAY_LINE);
  }
  return index;
}

function readHunk(lines: readonly string[], index: number, isGit: boolean): ReadHunk {
  const line = lines[index]!;
  if (line.startsWith('@@@')) throw malformed(index, 'is from a merge; make the diff against one parent');
  const counts = readRanges(line);
  const { end, countedEnd } = endOfBody(lines, index, isGit);
  const body = readBody(withoutSpacing(lines.slice(index + 1, end), counts));
  if (body.length === 0) {
    throw malformed(
      index,
      `starts a hunk with no lines; each starts with a space, "+" or "-". ${IF_CUT_SHORT}`,
    );
  }
  const hunk: Hunk = { lines: body, start: counts?.start, anchors: anchorsIn(line), isAtEnd: false };
  const isWhole = oldLinesOf(hunk).length === counts?.before && newLinesOf(hunk).length === counts.after;
  if (!isWhole && !endsMail(lines, end) && mayBelongToHunk(lines, end)) {
    throw malformed(end, `${STRAY_LINE}. ${IF_CUT_SHORT}`);
  }
  return { hunk, index, counts, countedEnd, end, next: skipProse(lines, end, isWhole) };
}

/** Reads the file that begins at `index`. */
export function readUnifiedFile(lines: readonly string[], index: number): ReadFile {
  const { header, next: afterHeader } = readHeader(lines, index);
  const hunks: Hunk[] = [];
  let lastHunk: ReadHunk | undefined;
  let next = header.sides ? skipProse(lines, afterHeader, false) : afterHeader;
  while (lines[next]?.startsWith('@@')) {
    lastHunk = readHunk(lines, next, header.isGit);
    hunks.push(lastHunk.hunk);
    next = lastHunk.next;
  }
  return { header, change: changeOf(header, hunks), lastHunk, next };
}
