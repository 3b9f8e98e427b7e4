/**
 * Finds the segments in one window of a peer's text. The window starts at a boundary, but may end anywhere, so the
 * segments near its end are left for the next window.
 * @module
 */
import type { BridgedRun } from '../lazy-modules/definition.js';
import { instanceFor } from './instances.js';

/** In UTF-16 units. Finding one segment of this length takes about 15 ms. */
const MAX_WINDOW_LENGTH = 512 * 1024;

/** V8 copies the window for each segment. This bounds segments times units, at about 2.5 ns each. */
const MAX_COPIED_LENGTH = 4 * 1024 * 1024;

/** ICU splits these scripts into words with a dictionary, which takes far longer than its rules do. */
const DICTIONARY_CHARACTER =
  /[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]/u;
const DICTIONARY_RUNS = new RegExp(`${DICTIONARY_CHARACTER.source}{1,256}`, 'gu');
const MAX_DICTIONARY_LENGTH = 8 * 1024;

/** How far, in UTF-16 units, a dictionary's choice is taken to depend on the text that follows. */
const DICTIONARY_MARGIN = 128;

/** The rules look ahead through one whole segment at most, and into the next. */
const UNSETTLED_SEGMENTS = 2;

const KATAKANA_PAIR = /^[\u30a1-\u30fe\uff66-\uff9f]{2}/;
const LETTER = /\p{L}/u;

/** Cuts a window that has too much for the dictionary. */
function withinDictionaryLimit(window: string): string {
  if (window.length <= MAX_DICTIONARY_LENGTH) return window;
  let count = 0;
  for (const { 0: run, index } of window.matchAll(DICTIONARY_RUNS)) {
    if ((count += run.length) > MAX_DICTIONARY_LENGTH) return window.slice(0, index);
  }
  return window;
}

function endOf({ index, segment }: Intl.SegmentData): number {
  return index + segment.length;
}

/** How many of the words to keep, so that the next window starts where the dictionary makes the same choices. */
function countSettledWords(words: Intl.SegmentData[], window: string): number {
  if (!DICTIONARY_CHARACTER.test(window)) return words.length;
  const lastGap = words.findLastIndex(({ isWordLike, segment }) => !isWordLike && !LETTER.test(segment));
  if (lastGap >= 0) return lastGap + 1;
  const early = words.filter((word) => endOf(word) <= window.length - DICTIONARY_MARGIN);
  // The dictionary treats a run of katakana as a possible word, so a window should not start inside one.
  const lastApart = early.findLastIndex((word) => !KATAKANA_PAIR.test(window.slice(endOf(word) - 1)));
  return lastApart >= 0 ? lastApart + 1 : early.length;
}

function tooLong(limit: number, what: string): RangeError {
  return new RangeError(
    `Intl.Segmenter takes at most ${limit} ${what} in two neighbouring segments in a peer`,
  );
}

/** See `FindSegments`. */
export function findSegments(run: BridgedRun, settings: unknown, text: unknown, isLast: unknown): number[] {
  const segmenter = instanceFor(run, settings).native;
  if (!(segmenter instanceof Intl.Segmenter) || typeof text !== 'string') {
    throw new TypeError('expected a segmenter and a string');
  }
  if (text.length > MAX_WINDOW_LENGTH) throw tooLong(MAX_WINDOW_LENGTH, 'characters');
  const isByWord = segmenter.resolvedOptions().granularity === 'word';
  let window = isByWord ? withinDictionaryLimit(text) : text;
  const isCut = window.length < text.length;
  const reachesEnd = isLast === true && !isCut;
  // Half of a surrogate pair would pass for a segment of its own.
  if (!reachesEnd && !window.slice(-1).isWellFormed() && !window.slice(-2).isWellFormed()) {
    window = window.slice(0, -1);
  }

  const found: Intl.SegmentData[] = [];
  for (const segment of segmenter.segment(window)) {
    if (found.push(segment) * window.length >= MAX_COPIED_LENGTH) break;
  }
  if (!reachesEnd || found.length * window.length >= MAX_COPIED_LENGTH) {
    found.splice(-UNSETTLED_SEGMENTS);
    if (isByWord) found.length = countSettledWords(found, window);
  }
  if (isCut && found.length === 0) throw tooLong(MAX_DICTIONARY_LENGTH, 'letters of a script without spaces');
  return found.map(({ segment, isWordLike }) => (isWordLike === false ? -segment.length : segment.length));
}
