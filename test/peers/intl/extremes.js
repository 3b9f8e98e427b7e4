// The most that each bridged function of Intl accepts, and a little more.

const wordsOf = (text) =>
  Array.from(new Intl.Segmenter('en', { granularity: 'word' }).segment(text), () => 0).length;
const manyTags = (count) => Array.from({ length: count }, (_, index) => `de-${100 + (index % 900)}`);
const precise = () => new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const listParts = (count, item) => new Intl.ListFormat().formatToParts(Array(count).fill(item)).length;
const againstCapital = (text) => `a${text}`.localeCompare(`A${text}`);

const CASES = {
  locales: (count) => new Intl.NumberFormat(manyTags(count)).format(0.5),
  tag: (count) => Intl.getCanonicalLocales(`en-x${'-a'.repeat(count)}`).length,
  option: (length) =>
    new Intl.Collator('en', { collation: 'abc-'.repeat(length / 4) + 'abc' }).compare('a', 'b'),
  bigInt: (digits) => precise().formatRangeToParts(1n, BigInt('1'.repeat(digits))).length,
  decimal: (digits) => precise().format('1'.padStart(digits, '0')),
  exponent: (zeros) => precise().format(`1e-${zeros}`).length,
  listItems: (count) => listParts(count, 'item'),
  listLength: (length) => listParts(1000, 'a'.repeat(length / 1000)),
  comparedLength: (length) => 'a'.repeat(length).localeCompare('b'),
  marksInARow: (count) => againstCapital('\u0301\u0316'.repeat(count / 2)),
  stackedMarks: (stacks) => againstCapital(`\u0fb2${'\u0f71'.repeat(127)}a`.repeat(stacks)),
  ligatures: (count) => againstCapital('\ufdfa'.repeat(count)),
  casedWord: (length) => 'ß'.repeat(length).toLocaleUpperCase('tr').length,
  word: (length) => wordsOf('한'.repeat(length)),
  dictionaryWord: (length) => wordsOf('ກ'.repeat(length)),
  // A long word widens the window, which then holds a great deal for the dictionary.
  wordBeforeDictionary: (length) => wordsOf('a'.repeat(length) + '今天天气'.repeat(5000)),
};

export const run = ([name, size]) => CASES[name](size);

/** Gives the parts' text, or the name of the error. */
export function dateParts(cases) {
  return cases.map(([locale, options, ...times]) => {
    const formatter = new Intl.DateTimeFormat(locale, options);
    try {
      const parts =
        times.length > 1 ? formatter.formatRangeToParts(...times) : formatter.formatToParts(...times);
      return parts.map(({ value }) => value).join('');
    } catch (error) {
      return error.name;
    }
  });
}

export function distinctFormatters(count) {
  const texts = new Set();
  for (let index = 0; index < count; index++) {
    texts.add(new Intl.DateTimeFormat(`en-x-${index}`, { dateStyle: 'full', timeStyle: 'full' }).format(0));
  }
  return texts.size;
}
