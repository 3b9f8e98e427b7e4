/**
 * Tells whether a passage repeats one that is already chosen, in time that does not grow with their number.
 * @module
 */
import { addsFact, factsOf } from './facts.js';
import type { Matches } from './matcher.js';
import type { Candidate } from './rank.js';
import { SIGNED_LETTER, SOUTHEAST_ASIAN, UNSPACED } from './words.js';

interface Content {
  folded: string;
  matches: Matches;
  /** Found when first needed. */
  facts?: string[];
}

interface Chosen extends Content {
  /** Packed, since there may be hundreds of thousands in all. */
  shingles: Int32Array;
}

/** A passage repeats another that holds this share of its shingles: its pairs of neighbouring units. */
const MIN_OVERLAP = 0.75;
/** In shingles. Up to this size, another number makes another statement; above it, an edited copy. */
const MAX_SHORT_SIZE = 60;
/** Only the chosen passages that seem to share most with it are compared in full. */
const MAX_SUSPECTS = 3;
/** The size of the table from a shingle to the passage that last held it. A collision only costs a vote. */
const OWNER_SLOTS = 2 ** 18;

/**
 * A word, or a CJK character. Thai and its kin have too few letters for one to be a unit, so there it is
 * the letters up to a vowel or tone mark: roughly a syllable.
 */
const UNIT = new RegExp(
  `${SIGNED_LETTER}|[${SOUTHEAST_ASIAN}]{1,6}?(?:\\p{M}+|[าะ])|[${UNSPACED}]|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}])+`,
  'gu',
);

/** Whether `matches` has a word of the query that `other` lacks, as two rows of a price list may. */
function addsTerm(matches: Matches, other: Matches): boolean {
  let evidence = 0;
  for (const term of matches.keys()) if (!other.has(term)) evidence += term.evidence;
  return evidence >= 1;
}

function saysMore(one: Content, other: Content, isShort: boolean): boolean {
  if (addsTerm(one.matches, other.matches)) return true;
  return isShort && addsFact((one.facts ??= factsOf(one.folded)), (other.facts ??= factsOf(other.folded)));
}

function repeats(content: Content, shingles: Set<number>, chosen: Chosen): boolean {
  let shared = 0;
  for (const shingle of chosen.shingles) if (shingles.has(shingle)) shared++;
  const isShort = shingles.size <= MAX_SHORT_SIZE;
  if (shared < shingles.size * MIN_OVERLAP || saysMore(content, chosen, isShort)) return false;
  // A part of a passage lacks some of it, and still says nothing else.
  const isPart = shared === shingles.size || shingles.size < chosen.shingles.length * MIN_OVERLAP;
  return isPart || !saysMore(chosen, content, isShort);
}

export class DuplicateFilter {
  readonly #seen = new Set<string>();
  readonly #unitIds = new Map<string, number>();
  readonly #chosen: Chosen[] = [];
  /** Positions in `#chosen`, from 1. */
  readonly #owners = new Uint16Array(OWNER_SLOTS);

  /** Returns false for a repeat. Any other passage is remembered as chosen. */
  admit({ folded, matches }: Candidate): boolean {
    if (this.#seen.has(folded)) return false;
    this.#seen.add(folded);
    const shingles = this.#shinglesOf(folded);
    const content = { folded, matches };
    if (this.#suspects(shingles).some((suspect) => repeats(content, shingles, suspect))) return false;
    const position = this.#chosen.push({ ...content, shingles: Int32Array.from(shingles) });
    const owners = this.#owners;
    for (const shingle of shingles) owners[shingle & (OWNER_SLOTS - 1)] = position;
    return true;
  }

  #shinglesOf(folded: string): Set<number> {
    const unitIds = this.#unitIds;
    const shingles = new Set<number>();
    let previous = 0;
    for (const unit of folded.match(UNIT) ?? []) {
      let id = unitIds.get(unit);
      if (id === undefined) unitIds.set(unit, (id = unitIds.size + 1));
      shingles.add(Math.imul(previous, 0x9e3779b1) ^ id);
      previous = id;
    }
    return shingles;
  }

  #suspects(shingles: Set<number>): Chosen[] {
    const owners = this.#owners;
    const votes = new Map<number, number>();
    let known = 0;
    for (const shingle of shingles) {
      const owner = owners[shingle & (OWNER_SLOTS - 1)];
      if (!owner) continue;
      known++;
      votes.set(owner, (votes.get(owner) ?? 0) + 1);
    }
    if (known < shingles.size * MIN_OVERLAP) return [];
    const leaders = [...votes].sort((one, other) => other[1] - one[1]).slice(0, MAX_SUSPECTS);
    // A far longer passage holds a short one's pairs by chance, and would take long to compare.
    return leaders
      .map(([owner]) => this.#chosen[owner - 1] as Chosen)
      .filter((chosen) => chosen.shingles.length <= shingles.size * 8);
  }
}
