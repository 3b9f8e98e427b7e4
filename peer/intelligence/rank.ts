/**
 * Scores passages against a query: BM25 over the text, with its titles and its document's id as further fields.
 * @module
 */
import type { Matcher, Matches } from './matcher.js';
import type { Passage } from './passages.js';
import type { Term } from './query.js';
import { fold } from './words.js';

export interface Candidate {
  passage: Passage;
  folded: string;
  /** The terms in the text itself. */
  matches: Matches;
  /** The terms in its titles, counted as that many occurrences in the text. */
  titleMatches: Matches;
  score: number;
}

export interface Ranking {
  /** Best first; equals stay in the order of the input. */
  candidates: Candidate[];
  /** How much of the query a piece of text holds, for choosing an excerpt. */
  weigh: (text: string) => number;
}

/** BM25's k1, the count at which a term earns half its value, and b, how much length counts against a passage. */
const SATURATION = 1.2;
const LENGTH_PENALTY = 0.6;
/** In characters. A fragment gains nothing by being shorter than this. */
const MIN_COUNTED_LENGTH = 60;
/** A term that is everywhere, perhaps through copies of the answer, still counts a little. */
const MIN_RARITY = 0.2;

/** A term in one of these counts as this many occurrences in the text. */
const NEAREST_TITLE = 2;
const OUTER_TITLE = 0.6;
const DOCUMENT_ID = 0.5;

/** A passage with less than this share of the best score is noise, however much room is left. */
const MIN_SHARE_OF_BEST = 0.1;

/** A rule or a closing bracket is no answer, whatever stands above it. */
const HAS_WORDS = /[\p{L}\p{N}]/u;

function addMatches(target: Matches, source: Matches, count: number): void {
  for (const [term, { likeness }] of source) {
    const known = target.get(term);
    target.set(term, {
      count: count + (known?.count ?? 0),
      likeness: Math.max(likeness, known?.likeness ?? 0),
    });
  }
}

/** Many passages share their titles. */
function memoised<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const values = new Map<Key, Value>();
  return (key) => {
    const value = values.get(key) ?? compute(key);
    values.set(key, value);
    return value;
  };
}

function isEnoughEvidence(matches: Matches): boolean {
  if (matches.size === 0) return false;
  let evidence = 0;
  for (const term of matches.keys()) evidence += term.evidence;
  return evidence >= 1;
}

/** The passages that match, and each term's value: its weight in the query times its rarity among all passages. */
function search(passages: Passage[], matcher: Matcher): { found: Candidate[]; values: Map<Term, number> } {
  const none: Matches = new Map();
  const inTitle = memoised((title: string) => {
    const matches = matcher.match(fold(title));
    return matches.size > 0 ? matches : none;
  });
  const inTitles = memoised((titles: string[]) => {
    const matches: Matches = new Map();
    titles.forEach((title, at) => {
      addMatches(matches, inTitle(title), at === titles.length - 1 ? NEAREST_TITLE : OUTER_TITLE);
    });
    return matches.size > 0 ? matches : none;
  });

  const found: Candidate[] = [];
  const frequencies = new Map<Term, number>();
  for (const passage of passages) {
    const folded = fold(passage.text);
    const matches = matcher.match(folded);
    matches.forEach(({ likeness }, term) => frequencies.set(term, (frequencies.get(term) ?? 0) + likeness));
    const titleMatches = passage.titles.length > 0 ? inTitles(passage.titles) : none;
    if (isEnoughEvidence(matches) || (isEnoughEvidence(titleMatches) && HAS_WORDS.test(folded))) {
      found.push({ passage, folded, matches, titleMatches, score: 0 });
    }
  }

  const values = new Map<Term, number>();
  for (const [term, frequency] of frequencies) {
    const rarity = Math.log((passages.length + 1) / (frequency + 0.5));
    values.set(term, term.weight * (MIN_RARITY + rarity));
  }
  return { found, values };
}

export function rank(passages: Passage[], matcher: Matcher): Ranking {
  const { found, values } = search(passages, matcher);
  const lengthOf = (passage: Passage): number => Math.max(MIN_COUNTED_LENGTH, passage.text.length);
  const meanLength = passages.reduce((sum, passage) => sum + lengthOf(passage), 0) / passages.length;
  const totalValue = [...values.values()].reduce((sum, value) => sum + value, 0);
  const totalWeight = matcher.query.terms.reduce((sum, term) => sum + term.weight, 0);

  let lastId: string | undefined;
  let idMatches: Matches = new Map();
  let best = 0;
  for (const candidate of found) {
    const { passage, matches, titleMatches } = candidate;
    if (passage.id !== lastId) idMatches = matcher.match(fold((lastId = passage.id)));
    const dilution = 1 - LENGTH_PENALTY + (LENGTH_PENALTY * lengthOf(passage)) / meanLength;
    let earned = 0;
    let covered = 0;
    const hasContext = titleMatches.size + idMatches.size > 0;
    const terms = hasContext
      ? new Set([...matches.keys(), ...titleMatches.keys(), ...idMatches.keys()])
      : matches;
    for (const term of terms.keys()) {
      const inText = matches.get(term);
      const inTitles = titleMatches.get(term);
      const inId = idMatches.get(term);
      const count = (inText?.count ?? 0) / dilution + (inTitles?.count ?? 0) + (inId ? DOCUMENT_ID : 0);
      const likeness = Math.max(inText?.likeness ?? 0, inTitles?.likeness ?? 0, inId?.likeness ?? 0);
      earned += ((values.get(term) ?? 0) * likeness * count) / (count + SATURATION);
      covered += term.weight * likeness;
    }
    // Holding more of the query's terms beats repeating one of them.
    candidate.score = (earned / totalValue) * (0.5 + (0.5 * covered) / totalWeight);
    best = Math.max(best, candidate.score);
  }

  const candidates = found.filter(({ score }) => score >= best * MIN_SHARE_OF_BEST);
  candidates.sort((one, other) => other.score - one.score);
  const weigh = (text: string): number => {
    let sum = 0;
    for (const [term, { likeness }] of matcher.match(fold(text))) sum += (values.get(term) ?? 0) * likeness;
    return sum;
  };
  return { candidates, weigh };
}
