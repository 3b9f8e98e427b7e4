/**
 * Applies hunks to a file's text. What the patch does not speak of stays: line ends, a byte order mark,
 * and a missing final newline.
 * @module
 */
import { newLinesOf, oldLinesOf, type Hunk, type HunkLine } from './change.js';
import { placeHunks, type Placed } from './place.js';

const BYTE_ORDER_MARK = '\uFEFF';

interface Lines {
  texts: string[];
  /** That of the last line may be empty, or a return with no newline. */
  ends: string[];
}

function split(text: string): Lines {
  const texts = text.split('\n');
  const unended = texts.pop()!;
  const ends = texts.map((line): string => (line.endsWith('\r') ? '\r\n' : '\n'));
  for (const [at, end] of ends.entries()) if (end === '\r\n') texts[at] = texts[at]!.slice(0, -1);
  if (unended !== '') {
    const hasReturn = unended.endsWith('\r');
    texts.push(hasReturn ? unended.slice(0, -1) : unended);
    ends.push(hasReturn ? '\r' : '');
  }
  return { texts, ends };
}

function statedEnd({ hasReturn }: HunkLine): string {
  return hasReturn ? '\r\n' : '\n';
}

/** Whether the hunk was made from these very bytes, so that its own line ends are meant. */
function statesLineEnds({ hunk, start }: Placed, { ends }: Lines): boolean {
  const agrees = (line: HunkLine, offset: number): boolean =>
    [statedEnd(line), '', '\r'].includes(ends[start + offset]!);
  return hunk.lines.some(({ hasReturn }) => hasReturn) && oldLinesOf(hunk).every(agrees);
}

function endNear({ ends }: Lines, line: number): string {
  const end = ends[line] || ends[line - 1] || ends[0] || '\n';
  return end === '\r' ? '\r\n' : end;
}

function copy(from: Lines, start: number, end: number, into: Lines): void {
  for (let at = start; at < end; at++) {
    into.texts.push(from.texts[at]!);
    into.ends.push(endNear(from, at));
  }
}

function write(placed: Placed, file: Lines, into: Lines): void {
  const isStated = statesLineEnds(placed, file);
  let at = placed.start;
  for (const line of placed.hunk.lines) {
    if (line.kind === ' ') copy(file, at, at + 1, into);
    if (line.kind === '+') {
      into.texts.push(line.text);
      into.ends.push(isStated ? statedEnd(line) : endNear(file, Math.max(placed.start, at - 1)));
    } else {
      at++;
    }
  }
}

/** What the file's last line ends with. `end` is what it would end with if another line followed. */
function lastEnd({ texts, ends }: Lines, last: Placed | undefined, end: string): string {
  const endBefore = ends.at(-1);
  if (last?.end === texts.length) {
    const line = newLinesOf(last.hunk).at(-1);
    if (line?.lacksNewline) {
      const hasReturn = line.kind === ' ' ? endBefore === '\r' : line.hasReturn;
      return hasReturn ? '\r' : '';
    }
    if (oldLinesOf(last.hunk).at(-1)?.lacksNewline) return end;
  }
  if (endBefore === '\r') return end.slice(0, -1);
  return endBefore === '' ? '' : end;
}

/** A diff of the file's first line shows the mark as part of that line. A model leaves it out. */
function showsMark([first]: readonly Hunk[]): boolean {
  return first !== undefined && oldLinesOf(first)[0]?.text.startsWith(BYTE_ORDER_MARK) === true;
}

/** `path` is for messages. */
export function applyHunks(path: string, before: string, hunks: readonly Hunk[]): string {
  if (hunks.length === 0) return before;
  const mark = before.startsWith(BYTE_ORDER_MARK) && !showsMark(hunks) ? BYTE_ORDER_MARK : '';
  const file = split(before.slice(mark.length));
  const placed = placeHunks(path, file.texts, hunks);
  const after: Lines = { texts: [], ends: [] };
  let copied = 0;
  for (const each of placed) {
    copy(file, copied, each.start, after);
    write(each, file, after);
    copied = each.end;
  }
  copy(file, copied, file.texts.length, after);
  const end = after.ends.pop();
  if (end !== undefined) after.ends.push(lastEnd(file, placed.at(-1), end));
  return mark + after.texts.map((text, at) => text + after.ends[at]!).join('');
}
