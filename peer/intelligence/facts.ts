/**
 * Finds the few words that change what a sentence says while changing little of it: numbers and negations.
 * @module
 */

const SMALL_NUMBERS = `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
  fifteen sixteen seventeen eighteen nineteen`.split(/\s+/);
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ');
const NEGATIONS = ['no', 'not', 'never', 'cannot'];

/** The one spelling in which each such word is compared. */
const SPELLINGS = new Map([
  ...SMALL_NUMBERS.map((word, at) => [word, String(at)] as const),
  ...TENS.map((word, at) => [word, String(20 + 10 * at)] as const),
  ...NEGATIONS.map((word) => [word, 'not'] as const),
]);

/** With its sign and its currency. */
const NUMBER = /(?:\B-)?\p{Sc}?\p{N}+(?:[.,]\p{N}+)*[%\p{Sc}]?/u;
const FACT = new RegExp(`${NUMBER.source}|\\b(?:${[...SPELLINGS.keys()].join('|')})\\b`, 'gu');

/** What only numbers a passage: a list's marker before it, or a page's number after its last sentence. */
const NUMBERING = /^\s*\d+[.)] |(?<=\p{L}{4}[.!?])\s+\d+$/gu;
const THOUSANDS_COMMA = /(?<=\d),(?=\d{3}\b)/g;

/** The numbers and negations of folded text, in their order. */
export function factsOf(folded: string): string[] {
  const plain = folded
    .replace(NUMBERING, '')
    .replace(THOUSANDS_COMMA, '')
    .replace(/n['’]t\b/g, ' not');
  return (plain.match(FACT) ?? []).map((fact) => SPELLINGS.get(fact) ?? fact);
}

/** Whether `other` lacks one of `facts`, or has them in another order. */
export function addsFact(facts: string[], other: string[]): boolean {
  let found = 0;
  for (const fact of other) if (fact === facts[found]) found++;
  return found < facts.length;
}
