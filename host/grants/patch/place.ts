/**
 * Decides where in a file each hunk goes. Lines must match exactly; numbers and anchors only choose.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';
import { newLinesOf, oldLinesOf, RESEND, textsOf, type Hunk } from './change.js';
import { LineFinder } from './line-finder.js';

export interface Placed {
  hunk: Hunk;
  /** From 1, as messages count. */
  number: number;
  start: number;
  end: number;
}

/** Where the hunk before ended, and how far from its stated line it was. */
interface Progress {
  cursor: number;
  shift: number;
}

/** For each of `starts`, the first of `places` that is not before it. Both are in order. */
function firstFrom(starts: readonly number[], places: readonly number[]): number[] {
  const found = new Set<number>();
  let next = 0;
  for (const start of starts) {
    while (next < places.length && places[next]! < start) next++;
    if (next < places.length) found.add(places[next]!);
  }
  return [...found];
}

function preferFrom(cursor: number, places: number[]): number[] {
  const later = places.filter((place) => place >= cursor);
  return later.length > 0 ? later : places;
}

function anchorLines(finder: LineFinder, anchors: string[]): number[] {
  const [outermost = [], ...inner] = anchors.map((anchor) => finder.findAnchor(anchor));
  return inner.reduce((starts, places) => firstFrom(starts, places), outermost);
}

function nearestTo(expected: number, places: number[]): number[] {
  const least = places.reduce((best, place) => Math.min(best, Math.abs(place - expected)), Infinity);
  return places.filter((place) => Math.abs(place - expected) === least);
}

/** For a hunk whose stated line is wrong. Where its number and its anchor disagree, both places are left. */
function nearestUnderAnchor(finder: LineFinder, hunk: Hunk, expected: number, places: number[]): number[] {
  if (places.length < 2) return places;
  // The anchor may be a line of the hunk itself.
  const reach = oldLinesOf(hunk).length - 1;
  const starts = anchorLines(finder, hunk.anchors).map((line) => line - reach);
  const firsts = firstFrom(starts, places);
  const nearest = nearestTo(expected, preferFrom(firsts[0] ?? 0, places));
  const anchored = firsts.findLast((place) => place <= nearest[0]!);
  return anchored === undefined || anchored === nearest[0] ? nearest : [anchored, ...nearest];
}

function placesOfInsertion(finder: LineFinder, hunk: Hunk, { cursor, shift }: Progress): number[] {
  const { length } = finder.lines;
  if (length === 0) return [0];
  if (hunk.isAtEnd) return [length];
  if (hunk.start !== undefined) return [hunk.start + shift].filter((place) => place >= 0 && place <= length);
  if (hunk.anchors.length === 0) return hunk.appends ? [length] : [0, length];
  const below = anchorLines(finder, hunk.anchors).map((line) => line + 1);
  return preferFrom(cursor, below);
}

/** Whether the hunk fits at `start` with a last line that goes on in the file. What is left of it may fit elsewhere. */
function endsInMidLine(finder: LineFinder, wanted: string[], start: number): boolean {
  const [last, inFile = ''] = [wanted.at(-1)!, finder.lines[start + wanted.length - 1]];
  return inFile.startsWith(last) && finder.fitsAt(wanted.slice(0, -1), start);
}

function placesOf(finder: LineFinder, hunk: Hunk, progress: Progress): number[] {
  const wanted = textsOf(oldLinesOf(hunk));
  const fits = (start: number): boolean => finder.fitsAt(wanted, start);
  if (wanted.length === 0) return placesOfInsertion(finder, hunk, progress);
  if (hunk.isAtEnd || hunk.lines.some(({ lacksNewline }) => lacksNewline)) {
    return [finder.lines.length - wanted.length].filter(fits);
  }
  const expected = hunk.start === undefined ? undefined : hunk.start + progress.shift;
  if (expected !== undefined && expected >= progress.cursor && fits(expected)) return [expected];
  const isUnended = hunk.doubtfulEnd === 'no newline' && expected !== undefined;
  if (isUnended && !fits(expected) && endsInMidLine(finder, wanted, expected)) return [];

  const all = finder.findAll(wanted);
  if (expected !== undefined) {
    if (fits(hunk.start!)) return [hunk.start!];
    return nearestUnderAnchor(finder, hunk, expected, preferFrom(progress.cursor, all));
  }
  if (hunk.anchors.length === 0) return preferFrom(progress.cursor, all);
  const anchors = anchorLines(finder, hunk.anchors);
  // With one match, the anchor may also be a line of the hunk itself.
  if (all.length === 1) return anchors.some((line) => line < all[0]! + wanted.length) ? all : [];
  return preferFrom(progress.cursor, firstFrom(anchors, all));
}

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
    return `fits nowhere: line ${line + 1} of the file has different whitespace; ${READ_AGAIN}`;
  const absent = hunk.lines.findIndex(({ kind, text }) => kind !== '+' && !finder.has(text));
  return `fits nowhere${absent === -1 ? '' : `: its line ${absent + 1} is not in the file`}; ${READ_AGAIN}`;
}

/** Completes "hunk 1 of file". It gives only line numbers, since a line of the patch or file may hold a secret. */
function explainMismatch(finder: LineFinder, hunk: Hunk): string {
  const problem = describeLines(finder, hunk);
  return hunk.doubtfulEnd ? `${problem}. The patch may also have been cut short; ${RESEND}` : problem;
}

/** In the file's order. Throws `ERR_OPTIONS` for a hunk that has no one place. */
export function placeHunks(path: string, lines: readonly string[], hunks: readonly Hunk[]): Placed[] {
  const refuse = (number: number, problem: string): PeerwardError =>
    new PeerwardError('ERR_OPTIONS', `hunk ${number} of ${quote(path)} ${problem}`);
  const finder = new LineFinder(lines, path);
  const progress: Progress = { cursor: 0, shift: 0 };
  const placed = hunks.map((hunk, index): Placed => {
    const number = index + 1;
    const [start, another] = placesOf(finder, hunk, progress);
    if (start === undefined) throw refuse(number, explainMismatch(finder, hunk));
    if (another !== undefined) {
      throw refuse(
        number,
        `fits in several places, such as lines ${start + 1} and ${another + 1}; give it more context`,
      );
    }
    progress.cursor = start + oldLinesOf(hunk).length;
    progress.shift = start - (hunk.start ?? start);
    return { hunk, number, start, end: progress.cursor };
  });

  placed.sort((first, second) => first.start - second.start || first.end - second.end);
  for (const [at, { number, start }] of placed.entries()) {
    const previous = placed[at - 1];
    if (previous && start < previous.end)
      throw refuse(number, `overlaps hunk ${previous.number}; combine them`);
  }
  return placed;
}
