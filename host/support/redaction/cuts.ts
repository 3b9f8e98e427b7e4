/**
 * Makes and finds the places where a text is cut, since a secret may be split there.
 * @module
 */
import { Buffer } from 'node:buffer';
import { TRUNCATION_MARK } from '../../../shared/reason.js';
import { matchAt } from './values.js';

/** Where a text was cut: at peerward's own mark, or where `console.log` shortened a long string. */
const CUT = / \(truncated\)|['"`]\.\.\. \d{1,10} more character/g;

/** A worker keeps at least this much of a message that it cuts. After less, the mark may be the author's own word. */
const MIN_CUT_BYTES = 240;

export function isLongEnoughToBeCut(text: string): boolean {
  return Buffer.byteLength(text) >= MIN_CUT_BYTES;
}

/** Changes each part of `text` that ends at a cut, and then what follows the last cut. */
export function changeAroundCuts(
  text: string,
  beforeCut: (part: string, cutAt: number) => string,
  afterCuts = (rest: string): string => rest,
): string {
  let result = '';
  let start = 0;
  for (let cut = matchAt(CUT, text, 0); cut; cut = matchAt(CUT, text, start)) {
    result += beforeCut(text.slice(start, cut.index), cut.index) + cut[0];
    start = cut.index + cut[0].length;
  }
  return result + afterCuts(text.slice(start));
}

/** As much of `text` as is worth reading, and whether that cut it. A secret across `maxBytes` is seen whole. */
export function startOf(text: string, maxBytes: number): [start: string, wasCut: boolean] {
  if (text.length <= 2 * maxBytes) return [text, false];
  return [text.slice(0, 2 * maxBytes).replace(/[\ud800-\udbff]$/, '') + TRUNCATION_MARK, true];
}
