/**
 * Ranks the characters of an alphabet for a collator, so that the guest can order most strings by itself.
 *
 * A collator first compares the strings' base letters, and looks at accents and case only if those all tie. So ranks
 * decide the order as long as each character is one base letter, whatever stands beside it. Others get no rank.
 * @module
 */
import { IGNORED, MAX_ALPHABET_LENGTH, UNRANKED, type Ranking } from '../../guest/globals/locale/comparer.js';
import type { BridgedRun } from '../lazy-modules/definition.js';
import { collatorFor } from './strings.js';

/** In their default collations, ICU lists no sequence of rankable characters that sorts as one letter. */
const RANKED_LANGUAGES =
  /^(?:ar|bg|ca|de|el|en|es|et|fi|fr|he|id|it|ja|ko|lt|lv|ms|nl|pl|pt|ro|ru|sl|sv|tr|uk|vi|zh)\b/;

const RANKABLE_CLASS = /[\p{Lu}\p{Ll}\p{Lo}\p{P}\p{Sc}\p{Sm}\p{So}\p{Zs}0-9]/u;
const RANKABLE_SCRIPT =
  /[\p{sc=Zyyy}\p{sc=Latn}\p{sc=Grek}\p{sc=Cyrl}\p{sc=Hebr}\p{sc=Arab}\p{sc=Hira}\p{sc=Kana}\u4e00-\u9fff]/u;

/** A middle dot joins an `l`, and three Chinese characters are read differently in certain words. */
const DEPENDS_ON_NEIGHBOUR = /[\u00b7\u0387重沈藏]/;

/** Sorts after every other character. */
const LAST_CHARACTER = '\uffff';

function isRankable(character: string): boolean {
  return (
    RANKABLE_CLASS.test(character) && RANKABLE_SCRIPT.test(character) && !DEPENDS_ON_NEIGHBOUR.test(character)
  );
}

/** Gives nothing for a collator whose order does not follow from ranks. */
export function rankAlphabet(run: BridgedRun, settings: unknown, alphabet: unknown): Ranking | undefined {
  if (typeof alphabet !== 'string' || alphabet.length > MAX_ALPHABET_LENGTH) {
    throw new RangeError(`an alphabet has at most ${MAX_ALPHABET_LENGTH} characters`);
  }
  const { locale, usage, collation, numeric, ignorePunctuation } = collatorFor(
    run,
    settings,
  ).resolvedOptions();
  if (!RANKED_LANGUAGES.test(locale) || usage !== 'sort' || collation !== 'default') return undefined;

  const byBaseLetter = new Intl.Collator(locale, { sensitivity: 'base', numeric, ignorePunctuation });
  const characters = alphabet.split('');
  const ranks = new Map<string, number>();
  let rank = IGNORED;
  let previous = '';
  for (const character of characters.filter(isRankable).sort(byBaseLetter.compare)) {
    if (byBaseLetter.compare(character, previous) !== 0) {
      // It stands for the previous letter and more, as `ß` does for `ss`.
      if (previous !== '' && byBaseLetter.compare(character, previous + LAST_CHARACTER) < 0) continue;
      previous = character;
      rank++;
    }
    ranks.set(character, rank);
  }
  return { ranks: characters.map((character) => ranks.get(character) ?? UNRANKED), isNumeric: numeric };
}
