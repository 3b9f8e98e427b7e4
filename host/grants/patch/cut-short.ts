/**
 * Refuses a unified diff whose end is missing, as when a model runs out of tokens. Only the last file can be
 * affected, and a closed code fence shows that the diff is whole. A cut between two hunks leaves no sign.
 * @module
 */
import { malformed, newLinesOf, oldLinesOf, RESEND, type FileChange, type Hunk } from './change.js';
import { isBlank, isWhiteSpace } from './hunk-lines.js';
import type { ReadFile, ReadHunk } from './unified-format.js';
import type { Header } from './unified-header.js';

const FENCE_LINE = /^(`{3,}|~{3,})(.*)$/s;

/** The start of the id that git gives an empty file, with SHA-1 and with SHA-256. */
const EMPTY_FILE_ID = /\.\.(?:e69d|473a)/;

/** How the line after a whole hunk can start. Dashes also start a mail's signature and its MIME boundary. */
const NEXT_PART_STARTS = ['@@', '--- ', '-'.repeat(14), 'diff --git ', 'Index: '];

function cutShort(index: number, sign: string): Error {
  return malformed(index, `${sign}, so the patch may have been cut short; ${RESEND}`);
}

/** As in Markdown, a fence is closed by a bare one of the same character that is at least as long. */
function isInClosedFence(lines: readonly string[], index: number): boolean {
  let opening: string | undefined;
  for (const [at, line] of lines.entries()) {
    if (at === index && opening === undefined) return false;
    const [, fence, rest = ''] = FENCE_LINE.exec(line) ?? [];
    if (fence === undefined) continue;
    if (opening === undefined) {
      if (!rest.includes('`')) opening = fence;
    } else if (fence.startsWith(opening) && isWhiteSpace(rest)) {
      if (at > index) return true;
      opening = undefined;
    } else if (at > index) {
      return false;
    }
  }
  return false;
}

/** Whether a header with no hunk under it says that the file's text changes. */
function promisesHunk({ fields, sides }: Header, { operation }: FileChange): boolean {
  const ids = fields.get('index');
  if (operation === 'add') return !EMPTY_FILE_ID.test(ids ?? '');
  if (operation === 'delete') return ids !== undefined && sides !== undefined;
  return ids !== undefined || (fields.get('similarity index') ?? '100%') !== '100%';
}

/** Whether the last line of a header is whole, although it has no newline. */
function isWholeHeaderLine(line: string, firstLine: string): boolean {
  if (!line.startsWith('rename to ')) return /^(?:new mode \d{6}|index .*|\+\+\+ \/dev\/null)$/.test(line);
  const name = line.slice('rename to '.length).replace(/^"/, '');
  return (
    firstLine.endsWith(` b/${name}`) || firstLine.endsWith(`"b/${name}`) || firstLine.endsWith(` ${name}`)
  );
}

function checkHeader(lines: readonly string[], { header, change, next }: ReadFile): void {
  if (promisesHunk(header, change)) throw cutShort(header.index, 'starts a file whose hunks are missing');
  const last = lines.length - 1;
  if (next < last || isWhiteSpace(lines[last]!)) return;
  if (!isWholeHeaderLine(lines[last]!, lines[header.index]!)) throw cutShort(last, 'has no newline');
}

/** Editors strip the space from an empty line of context. Such lines count, and so the file must have them. */
function takeBlankLines(hunk: Hunk, missing: number, body: readonly string[]): boolean {
  const blankLines = body.length - 1 - body.findLastIndex((line) => !isBlank(line));
  if (missing > blankLines) return false;
  for (let added = 0; added < missing; added++) hunk.lines.push({ kind: ' ', text: '', hasReturn: false });
  hunk.doubtfulEnd = 'blank lines';
  return true;
}

function checkCounts(lines: readonly string[], { hunk, index, counts, end }: ReadHunk): void {
  if (!counts) return;
  const missingOld = counts.before - oldLinesOf(hunk).length;
  const missingNew = counts.after - newLinesOf(hunk).length;
  if (missingOld <= 0 && missingNew <= 0) return;
  // The last item of `lines` is what follows the last newline, and so is no blank line.
  const body = lines.slice(index + 1, Math.min(end, lines.length - 1));
  const canBeBlank = missingOld === missingNew && (end < lines.length || isBlank(lines.at(-1)!));
  if (canBeBlank && takeBlankLines(hunk, missingOld, body)) return;
  throw cutShort(index, 'starts a last hunk that has fewer lines than its counts state');
}

/** What is left of the next file's header would otherwise be read as lines to remove. */
function checkNextPart(lines: readonly string[], { countedEnd }: ReadHunk): void {
  if (countedEnd === undefined) return;
  const rest = lines.slice(countedEnd).filter((line) => !isWhiteSpace(line));
  const [first] = rest;
  if (first === undefined || rest.length > 2) return;
  const isPartOfLine = first === lines.at(-1) && NEXT_PART_STARTS.some((start) => start.startsWith(first));
  if (isPartOfLine || /^(?:--- |diff -|Index: )/.test(first)) {
    throw cutShort(lines.indexOf(first, countedEnd), 'starts a part that is not finished');
  }
}

function checkHunk(lines: readonly string[], read: ReadHunk): void {
  checkCounts(lines, read);
  checkNextPart(lines, read);
  const last = lines.length - 1;
  if (read.end <= last) return;
  if (lines[last]!.startsWith('+')) throw cutShort(last, 'adds a line that has no newline');
  if (/^[- ]/.test(lines[last]!)) read.hunk.doubtfulEnd = 'no newline';
}

/** `file` is the last one in the patch. Doubts that only the file itself can settle are noted on its last hunk. */
export function refuseIfCutShort(lines: readonly string[], file: ReadFile): void {
  const { header, lastHunk } = file;
  if (isInClosedFence(lines, lastHunk?.index ?? header.index)) return;
  if (lastHunk) checkHunk(lines, lastHunk);
  else checkHeader(lines, file);
}
