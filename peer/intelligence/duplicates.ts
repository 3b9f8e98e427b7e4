/**
 * Tells whether a passage repeats one that is already chosen, in time that does not grow with their number.
 * @module
 */
import type { Matches } from './matcher.js';
import type { Candidate } from './rank.js';
import { SOUTHEAST_ASIAN, UNSPACED } from './words.js';

interface Chosen {
  /** Packed, since there may be hundreds of thousands in all. */
  shingles: Int32Array;
  matches: Matches;
}

/** A passage repeats another that holds this share of its shingles: its pairs of neighbouring units. */
const MIN_OVERLAP = 0.75;
/** Only the chosen passages that seem to share most with it are compared in full. */
const MAX_SUSPECTS = 3;
/** The size of the table from a shingle to the passage that last held it. A collision only costs a vote. */
const OWNER_SLOTS = 2 ** 18;

/**
 * A word, or a CJK character. Thai and its kin have too few letters for one to be a unit, so there it is
 * the letters up to a vowel or tone mark: roughly a syllable.
 */
const UNIT = new RegExp(
  `[${SOUTHEAST_ASIAN}]{1,6}?(?:\\p{M}+|[าะ])|[${UNSPACED}]|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}])+`,
  'gu',
);

/** Whether `matches` has a word of the query that `other` lacks, as two rows of a price list may. */
function addsTerm(matches: Matches, other: Matches): boolean {
  for (const term of matches.keys()) if (term.evidence >= 1 && !other.has(term)) return true;
  return false;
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
    const needed = shingles.size * MIN_OVERLAP;
    for (const suspect of this.#suspects(shingles, needed)) {
      let shared = 0;
      for (const shingle of suspect.shingles) if (shingles.has(shingle)) shared++;
      if (shared >= needed && !addsTerm(matches, suspect.matches)) return false;
    }
    const position = this.#chosen.push({ shingles: Int32Array.from(shingles), matches });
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

  #suspects(shingles: Set<number>, needed: number): Chosen[] {
    const owners = this.#owners;
    const votes = new Map<number, number>();
    let known = 0;
    for (const shingle of shingles) {
      const owner = owners[shingle & (OWNER_SLOTS - 1)];
      if (!owner) continue;
      known++;
      votes.set(owner, (votes.get(owner) ?? 0) + 1);
    }
    if (known < needed) return [];
    const leaders = [...votes].sort((one, other) => other[1] - one[1]).slice(0, MAX_SUSPECTS);
    // A far longer passage holds a short one's pairs by chance, and would take long to compare.
    return leaders
      .map(([owner]) => this.#chosen[owner - 1] as Chosen)
      .filter((chosen) => chosen.shingles.length <= shingles.size * 8);
  }
}
