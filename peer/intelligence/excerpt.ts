/**
 * Shortens a passage to the part around its best match that fits a budget.
 * @module
 */
import { slicePassage, type Passage } from './passages.js';
import { tokenCost } from './tokens.js';
import { UNSPACED } from './words.js';

/** Each of these cuts a text into units that add up to it. */
const LINES = /[^\n]+\n*|\n+/g;
const SENTENCES = /[^]+?(?:[.!?।؟](?=\s)|[。！？]|\n(?=\s{0,8}(?:[-*+|#\n]|\d{1,3}[.)] ))|$)/g;
const WORDS = new RegExp(` ?(?:(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}]){1,24}|[^]\\p{M}{0,4})`, 'gu');

const TABLE_NAME = /\.(?:csv|tsv|jsonl|ndjson)$/i;
const SEPARATORS = [',', '\t', ';', '|'];
const MIN_ROWS = 3;

type Weigh = (text: string) => number;

/** A word is weighed with the next two as well: a character alone may match nothing, and a phrase is better. */
function weighWords(words: string[], weigh: Weigh): number[] {
  return words.map((word, at) => 2 * weigh(word) + weigh(words.slice(at, at + 3).join('')));
}

/** Widens the unit at `seed` to the units `first` to `last`, towards weight, and otherwise evenly. */
function widen(
  costs: number[],
  weights: number[],
  seed: number,
  budget: number,
): [first: number, last: number] {
  let first = seed;
  let last = seed;
  let room = budget - (costs[seed] ?? 0);
  for (;;) {
    const before = costs[first - 1] ?? Infinity;
    const after = costs[last + 1] ?? Infinity;
    if (before > room && after > room) return [first, last];
    const pull = (weights[last + 1] ?? 0) - (weights[first - 1] ?? 0);
    // What follows a match answers more often than what precedes it.
    const prefersAfter = pull === 0 ? last - seed <= 2 * (seed - first) + 1 : pull > 0;
    if (before > room || (after <= room && prefersAfter)) {
      room -= after;
      last++;
    } else {
      room -= before;
      first--;
    }
  }
}

function narrow(passage: Passage, pattern: RegExp, budget: number, weigh: Weigh): Passage | undefined {
  const units = passage.text.match(pattern) ?? [];
  const weights = pattern === WORDS ? weighWords(units, weigh) : units.map(weigh);
  const costs = units.map(tokenCost);
  const seed = weights.indexOf(Math.max(...weights));
  const fits = (costs[seed] ?? Infinity) <= budget;
  if (!fits && pattern === WORDS) return undefined;

  const [first, last] = fits ? widen(costs, weights, seed, budget) : [seed, seed];
  const offsetOf = (unit: number): number => units.slice(0, unit).join('').length;
  const part = slicePassage(passage, offsetOf(first), offsetOf(last + 1));
  if (part.text === '') return undefined;
  return fits ? part : narrow(part, WORDS, budget, weigh);
}

/** Known by its name, or by lines that all have the same number of cells. */
function isTable({ id, text }: Passage): boolean {
  if (TABLE_NAME.test(id)) return true;
  const rows = text.replace(/"[^"\n]*"/g, '').split('\n');
  if (rows.length < MIN_ROWS) return false;
  return SEPARATORS.some((separator) => {
    const widths = new Set(rows.map((row) => row.split(separator).length));
    return widths.size === 1 && !widths.has(1);
  });
}

/** Whole rows, lines of code or sentences of prose if the best one fits, or else words of it, or else nothing. */
export function excerpt(passage: Passage, budget: number, weigh: Weigh): Passage | undefined {
  return narrow(passage, passage.isCode || isTable(passage) ? LINES : SENTENCES, budget, weigh);
}
