/**
 * Finds a query's terms in text. The work for each word is one look-up, however long the query is.
 * @module
 */
import type { Query, Term } from './query.js';
import { inflects, SAME_STEM, SAME_WORD, withoutClitic, WordForms } from './word-forms.js';
import { spacedWords } from './words.js';

export interface Occurrences {
  count: number;
  /** The likeness of the closest form that was found. */
  likeness: number;
}

export type Matches = Map<Term, Occurrences>;

interface Hit {
  term: Term;
  likeness: number;
}

/** Two words count as a pair when at most two others stand between them. */
const PAIR_DISTANCE = 3;
/** Words are compared only with those of the query that begin with the same letters. */
const KEY_LENGTH = 2;
/** The stemmer is slow. Real text stays far below this many comparisons; past it, words match only exactly. */
const MAX_COMPARISONS = 20_000;
/** The most words that are tried as one: get, user, by, id. */
const MAX_JOINED = 4;
const FIRST_HEBREW_LETTER = '\u05d0';

function record(matches: Matches, term: Term, likeness: number): void {
  const known = matches.get(term);
  if (known === undefined) {
    matches.set(term, { count: 1, likeness });
    return;
  }
  known.count++;
  if (likeness > known.likeness) known.likeness = likeness;
}

export class Matcher {
  readonly query: Query;
  readonly #forms = new Map<string, { term: Term; forms: WordForms }[]>();
  /** The starts of the query's words, by which `websocket` finds "WebSocket". */
  readonly #openings = new Set<string>();
  readonly #hitsByWord = new Map<string, Hit[] | null>();
  /** Finds the only stretches of text in which a gram can be. */
  readonly #gramCharacters: RegExp | undefined;
  #comparisons = 0;

  constructor(query: Query) {
    this.query = query;
    for (const [word, term] of query.words) {
      if (term.evidence === 0 || !inflects(word)) continue;
      for (let end = 2; end < word.length; end++) this.#openings.add(word.slice(0, end));
      for (const spelling of new Set([word, withoutClitic(word)])) {
        const key = spelling.slice(0, KEY_LENGTH);
        const entries = this.#forms.get(key) ?? [];
        entries.push({ term, forms: new WordForms(spelling) });
        this.#forms.set(key, entries);
      }
    }
    const characters = [...new Set([...query.grams.keys()].join(''))].join('');
    if (characters !== '') this.#gramCharacters = new RegExp(`[${characters}]+`, 'gu');
  }

  /** The terms that occur in folded text. */
  match(folded: string): Matches {
    const matches: Matches = new Map();
    if (this.query.words.size > 0) this.#matchWords(spacedWords(folded), matches);
    if (this.#gramCharacters !== undefined) {
      for (const run of folded.match(this.#gramCharacters) ?? []) this.#matchGrams(run, matches);
    }
    return matches;
  }

  #matchWords(words: string[], matches: Matches): void {
    const hitsByWord = this.#hitsByWord;
    const openings = this.#openings;
    let previous: Hit | undefined;
    let previousAt = 0;
    for (let at = 0; at < words.length; at++) {
      const word = words[at] as string;
      let hits = hitsByWord.get(word);
      if (hits === undefined) hitsByWord.set(word, (hits = this.#lookUp(word)));
      if (openings.has(word)) this.#matchJoined(words, at, matches);
      if (hits === null) continue;
      for (const hit of hits) {
        record(matches, hit.term, hit.likeness);
        if (hit.term.pairs === undefined) continue;
        if (previous !== undefined && at - previousAt <= PAIR_DISTANCE) {
          const pair = hit.term.pairs.get(previous.term);
          if (pair !== undefined) record(matches, pair, hit.likeness * previous.likeness);
        }
        previous = hit;
        previousAt = at;
      }
    }
  }

  #matchJoined(words: string[], first: number, matches: Matches): void {
    const end = Math.min(words.length, first + MAX_JOINED);
    let joined = words[first] as string;
    for (let at = first + 1; at < end; at++) {
      joined += words[at] as string;
      const term = this.query.words.get(joined);
      if (term !== undefined) record(matches, term, SAME_STEM);
      if (!this.#openings.has(joined)) return;
    }
  }

  #matchGrams(run: string, matches: Matches): void {
    const { grams } = this.query;
    const characters = [...run];
    for (let at = 0; at < characters.length; at++) {
      const end = Math.min(characters.length, at + 3);
      let gram = '';
      for (let next = at; next < end; next++) {
        gram += characters[next] as string;
        const term = grams.get(gram);
        if (term !== undefined) record(matches, term, SAME_WORD);
      }
    }
  }

  #lookUp(word: string): Hit[] | null {
    const term = this.query.words.get(word);
    if (term !== undefined) return [{ term, likeness: SAME_WORD }];
    const parts = this.query.compounds.get(word);
    if (parts !== undefined) return parts.map((part) => ({ term: part, likeness: SAME_STEM }));
    const hit = this.#closest(word) ?? (word >= FIRST_HEBREW_LETTER && this.#closest(withoutClitic(word)));
    return hit ? [hit] : null;
  }

  #closest(word: string): Hit | undefined {
    const entries = this.#forms.get(word.slice(0, KEY_LENGTH));
    if (entries === undefined || this.#comparisons > MAX_COMPARISONS || !inflects(word)) return undefined;
    let best: Hit | undefined;
    for (const { term, forms } of entries) {
      // Ruling a word out by its start takes about a fiftieth of the time of a comparison.
      const mayBeForm = word.startsWith(forms.start);
      this.#comparisons += mayBeForm ? 1 : 0.02;
      const likeness = mayBeForm ? forms.likeness(word) : 0;
      if (likeness > (best?.likeness ?? 0)) best = { term, likeness };
    }
    return best;
  }
}
