/**
 * Compares strings for one collator. Each comparison by the worker is a bridged call, which is too slow for a large
 * sort. So once there have been many, the worker ranks the characters seen so far, and most pairs of strings are
 * then ordered here by those ranks. Pairs that differ only in case or accents still go to the worker.
 * @module
 */
import { bare } from '../../intrinsics.js';
import type { ModuleScope } from '../../lazy-modules/scope.js';

/** What the worker says of an alphabet. */
export interface Ranking {
  /** For each character in turn: its rank, `IGNORED` or `UNRANKED`. Letters that differ only in case or accent tie. */
  ranks: number[];
  /** Whether a run of digits counts as one number. */
  isNumeric: boolean;
}

export const IGNORED = 0;
export const UNRANKED = -1;

/** In characters. The worker sorts this many in about 20 ms. */
export const MAX_ALPHABET_LENGTH = 4096;

/** Ranking an alphabet costs about as much as this many bridged calls, and one more for each character. */
const MIN_CALLS_BEFORE_RANKING = 100;

/** In UTF-16 units. Making the key of a longer string would take more time than it saves. */
const MAX_KEYED_LENGTH = 200;

/** Bounds the kept keys, which count towards the peer's memory, at about 2 MB. */
const MAX_KEPT_LENGTH = 768 * 1024;
const LENGTH_PER_KEY = 32;

/** A key that stands for "ask the worker". */
const NO_KEY = '';

const { fromCharCode } = String;

function isDigit(character: string | undefined): boolean {
  return character !== undefined && character >= '0' && character <= '9';
}

export class Comparer {
  readonly #settings: string;
  readonly #callWorker: ModuleScope['callWorker'];
  /** Every character that has been seen, up to the limit. */
  #alphabet = '0';
  /** By character: its part of a key, or `null` if it has none yet or can have none. */
  readonly #weights = bare<Partial<Record<string, string | null>>>({ 0: null });
  #rankedLength = 0;
  #isNumeric = false;
  /** False for a collator whose letters combine, such as Czech with its `ch`. */
  #canRank = true;
  #callsSinceRanking = 0;
  /** Keys order as their strings do, unless they are equal. */
  readonly #keys = new Map<string, string>();
  #keptLength = 0;

  constructor(settings: string, callWorker: ModuleScope['callWorker']) {
    this.#settings = settings;
    this.#callWorker = callWorker;
  }

  compare(left: string, right: string): number {
    if (this.#rankedLength > 0) {
      const leftKey = this.#keys.get(left) ?? this.#addKey(left);
      const rightKey = this.#keys.get(right) ?? this.#addKey(right);
      if (leftKey !== NO_KEY && rightKey !== NO_KEY) {
        if (leftKey !== rightKey) return leftKey < rightKey ? -1 : 1;
        if (left === right) return 0;
      }
    }
    // One argument crosses much faster than three.
    const order = this.#callWorker('locale.compare', `${left.length} ${left}${right}\n${this.#settings}`);
    if (++this.#callsSinceRanking > MIN_CALLS_BEFORE_RANKING + this.#rankedLength) this.#rankIfNeeded();
    return order as number;
  }

  #rankIfNeeded(): void {
    const alphabet = this.#alphabet;
    if (!this.#canRank || alphabet.length === this.#rankedLength) return;
    const ranking = this.#callWorker('locale.rank', this.#settings, alphabet) as Ranking | undefined;
    this.#canRank = ranking !== undefined;
    if (!ranking) return;
    this.#forgetKeys();
    // No key is made from a mix of old and new ranks, even if the stack runs out in this loop.
    this.#rankedLength = 0;
    for (let index = 0; index < alphabet.length; index++) {
      const rank = ranking.ranks[index] as number;
      const weight = rank === IGNORED ? '' : fromCharCode(rank);
      this.#weights[alphabet[index] as string] = rank === UNRANKED ? null : weight;
    }
    this.#isNumeric = ranking.isNumeric;
    this.#rankedLength = alphabet.length;
    this.#callsSinceRanking = 0;
  }

  #forgetKeys(): void {
    this.#keys.clear();
    this.#keptLength = 0;
  }

  #addKey(text: string): string {
    if (text.length > MAX_KEYED_LENGTH) return NO_KEY;
    if (this.#keptLength > MAX_KEPT_LENGTH) this.#forgetKeys();
    const key = this.#keyOf(text);
    this.#keys.set(text, key);
    this.#keptLength += text.length + LENGTH_PER_KEY;
    return key;
  }

  #keyOf(text: string): string {
    const weights = this.#weights;
    const isNumeric = this.#isNumeric;
    let key = '';
    let isRanked = true;
    for (let index = 0; index < text.length; index++) {
      const character = text[index] as string;
      if (isNumeric && isDigit(character)) {
        while (text[index] === '0' && isDigit(text[index + 1])) index++;
        const start = index;
        while (isDigit(text[index + 1])) index++;
        const digits = text.slice(start, index + 1);
        // Of two numbers, the one with fewer digits is the smaller.
        key += `${weights[0]}${fromCharCode(digits.length)}${digits}`;
        continue;
      }
      const weight = weights[character];
      if (typeof weight === 'string') {
        key += weight;
        continue;
      }
      isRanked = false;
      if (weight === undefined && this.#alphabet.length < MAX_ALPHABET_LENGTH) {
        weights[character] = null;
        this.#alphabet += character;
      }
    }
    return isRanked ? key : NO_KEY;
  }
}
