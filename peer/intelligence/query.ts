/**
 * Turns a query into the terms that passages are searched for.
 * @module
 */
import { STOP_SEQUENCES, STOP_WORDS } from './stop-words.js';
import { fold, HAN, SOUTHEAST_ASIAN, spacedWords, unspacedRuns } from './words.js';

export interface Term {
  /** Its importance, before its rarity is known. */
  readonly weight: number;
  /** A passage matches once the evidence of its terms adds up to 1. */
  readonly evidence: number;
  /** The terms that stand next to this one in the query, each with the term for the two together. */
  readonly pairs?: Map<Term, Term>;
}

export interface Query {
  terms: Term[];
  words: Map<string, Term>;
  /** Neighbouring words written as one: `websocket` for "web socket". */
  compounds: Map<string, Term[]>;
  /** Sequences of one to three characters, for scripts without spaces. */
  grams: Map<string, Term>;
}

const STOP_WORD: Term = { weight: 0.1, evidence: 0 };
const PAIR: Term = { weight: 0.4, evidence: 0 };
/** One Han character has a meaning, but is shared by many words. */
const CHARACTER: Term = { weight: 0.3, evidence: 0.5 };
/** Overlapping sequences each stand for part of a word. */
const BIGRAM: Term = { weight: 0.8, evidence: 1 };
const TRIGRAM: Term = { weight: 0.5, evidence: 0.5 };
const WHOLE_WORD: Term = { weight: 1, evidence: 1 };

/** Past this many grams, single characters would match nearly every passage, at a cost and to no purpose. */
const MAX_GRAMS_WITH_CHARACTERS = 128;

const IS_HAN = new RegExp(`^[${HAN}]$`, 'u');
const IS_SOUTHEAST_ASIAN = new RegExp(`^[${SOUTHEAST_ASIAN}]`, 'u');
/** Hiragana alone is mostly grammar, when the query has anything else. */
const IS_HIRAGANA = /^[\u3041-\u3096]+$/;

function addTerm(query: Query, kind: Term): Term {
  const term = { ...kind };
  query.terms.push(term);
  return term;
}

function addWords(query: Query, words: string[], hasSubject: boolean): void {
  let previous: { word: string; term: Term } | undefined;
  for (const word of words) {
    const isStopWord = hasSubject && STOP_WORDS.has(word);
    const term =
      query.words.get(word) ?? addTerm(query, isStopWord ? STOP_WORD : { ...WHOLE_WORD, pairs: new Map() });
    query.words.set(word, term);
    if (isStopWord) continue;
    if (previous !== undefined && previous.term !== term && !term.pairs?.has(previous.term)) {
      const pair = addTerm(query, PAIR);
      term.pairs?.set(previous.term, pair);
      previous.term.pairs?.set(term, pair);
      query.compounds.set(previous.word + word, [previous.term, term]);
    }
    previous = { word, term };
  }
}

function addGrams(query: Query, run: string, hasSubject: boolean): void {
  const add = (gram: string, kind: Term): void => {
    if (query.grams.has(gram)) return;
    query.grams.set(gram, addTerm(query, hasSubject && IS_HIRAGANA.test(gram) ? STOP_WORD : kind));
  };
  const characters = [...run];
  const size = IS_SOUTHEAST_ASIAN.test(run) ? 3 : 2;
  if (characters.length <= size) add(run, WHOLE_WORD);
  characters.forEach((character, at) => {
    if (query.grams.size < MAX_GRAMS_WITH_CHARACTERS && IS_HAN.test(character)) add(character, CHARACTER);
    if (at + size > characters.length) return;
    add(characters.slice(at, at + size).join(''), size === 3 ? TRIGRAM : BIGRAM);
  });
}

/** A query of stop words alone, such as "to be or not to be", is searched for as it stands. */
export function parseQuery(text: string): Query {
  const folded = fold(text);
  const words = spacedWords(folded);
  const wholeRuns = unspacedRuns(folded);
  const runs = wholeRuns.flatMap((run) => run.split(STOP_SEQUENCES)).filter((run) => run !== '');
  const hasSubject =
    words.some((word) => !STOP_WORDS.has(word)) || runs.some((run) => !IS_HIRAGANA.test(run));

  const query: Query = { terms: [], words: new Map(), compounds: new Map(), grams: new Map() };
  addWords(query, words, hasSubject);
  for (const run of hasSubject ? runs : wholeRuns) addGrams(query, run, hasSubject);
  return query;
}
