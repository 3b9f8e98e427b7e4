/**
 * Finds the place in a bundle's text that QuickJS means by a line and a column.
 * @module
 */
import type { PeerSpec } from '../../../shared/worker-messages.js';

/** The start of one line in so many is remembered. */
const LINES_PER_MARK = 64;

/** Of the part of a line before a position. Measuring this much takes a few milliseconds. */
const MAX_COLUMN = 4 * 1024 * 1024;

const marksBySpec = new WeakMap<PeerSpec, number[]>();

function marksOf(code: string): number[] {
  const marks = [0];
  for (let at = code.indexOf('\n'), line = 1; at >= 0; at = code.indexOf('\n', at + 1), line++) {
    if (line % LINES_PER_MARK === 0) marks.push(at + 1);
  }
  return marks;
}

/** Both count from 1, and the column counts bytes of UTF-8. The peer chooses them. */
export function offsetOf(spec: PeerSpec, line: number, column: number): number | undefined {
  if (!Number.isInteger(line) || !Number.isInteger(column) || column < 1 || column > MAX_COLUMN)
    return undefined;
  const { code } = spec;
  let marks = marksBySpec.get(spec);
  if (!marks) marksBySpec.set(spec, (marks = marksOf(code)));
  let start = marks[Math.floor((line - 1) / LINES_PER_MARK)];
  if (start === undefined) return undefined;
  for (let left = (line - 1) % LINES_PER_MARK; left > 0; left--) {
    start = code.indexOf('\n', start) + 1;
    if (start === 0) return undefined;
  }
  const before = Buffer.from(code.slice(start, start + column - 1));
  return start + before.toString('utf8', 0, column - 1).length;
}
