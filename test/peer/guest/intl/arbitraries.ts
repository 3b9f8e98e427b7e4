/** Generates the cases that `test/peers/intl/cases.js` runs. Most are valid, and some are wrong on purpose. */
import fc from 'fast-check';

const pick = fc.constantFrom;
const special = (name) => ({ special: name });
const mostly = (usual, rare, weight = 12) =>
  fc.oneof({ arbitrary: usual, weight }, { arbitrary: rare, weight: 1 });

const oddPrimitive = pick(
  ...['undefined', 'NaN', 'Infinity', '-Infinity', '-0', 'symbol'].map(special),
  ...[null, true, false, '', 'odd', '2', 0, 1, 1000, { bigint: '2' }],
);
const odd = mostly(
  oddPrimitive,
  oddPrimitive.map((boxed) => ({ boxed })),
  3,
);
const orOdd = (usual) =>
  mostly(
    mostly(
      usual,
      usual.map((boxed) => ({ boxed })),
    ),
    odd,
    20,
  );

const tag = pick(
  ...'en en-GB en-IN de de-AT fr-CA es-419 pt-BR ru pl tr az lt el hy sv ar-EG he fa hi th ja zh-Hant ko eu zz'.split(
    ' ',
  ),
  ...'EN-us iw sr-Latn ca-ES-valencia de-u-co-phonebk th-u-nu-thai-ca-buddhist en-u-hc-h23-fw-mon-kn-x-own'.split(
    ' ',
  ),
  ...'en-DE ja-US und-IR zh-TW en-Arab hi-Latn fr-u-rg-uszzzz en-u-ca-iso8601 en-t-de-u-kf-upper'.split(' '),
);
const locale = mostly(
  tag,
  tag.map((asLocale) => ({ asLocale })),
);
const locales = mostly(
  fc.oneof(locale, fc.array(locale, { maxLength: 3 }), pick(special('undefined'))),
  pick(null, 5, '', 'en_US', [5], ['en', null], ['en', 'not a tag']),
  20,
);

const words = (text) => pick(...text.split(' '));
const width = words('long short narrow');
const digits = words('numeric 2-digit');
const calendar = words('gregory buddhist chinese hebrew islamic japanese persian unknown');
const numberingSystem = words('latn arab deva hanidec');
const hourCycle = words('h11 h12 h23 h24');
const caseFirst = words('upper lower false');
const rounding = {
  minimumIntegerDigits: fc.integer({ min: 1, max: 4 }),
  minimumFractionDigits: fc.nat(3),
  maximumFractionDigits: fc.nat(6),
  maximumSignificantDigits: fc.integer({ min: 1, max: 21 }),
  roundingMode: words('ceil floor halfEven trunc'),
  notation: words('standard compact scientific'),
};

/** Draws about `count` of the options, and all of `required`. */
function optionsOf(choices, count = 3, required = {}) {
  const values = fc.record(
    Object.fromEntries(Object.entries(choices).map(([name, usual]) => [name, orOdd(usual)])),
  );
  const names = fc.subarray(Object.keys(choices), {
    maxLength: Math.min(count, Object.keys(choices).length),
  });
  const drawn = fc
    .tuple(values, names, fc.record(required))
    .map(([all, kept, base]) => ({ ...base, ...Object.fromEntries(kept.map((name) => [name, all[name]])) }));
  return mostly(drawn, pick(special('undefined'), null, 1, 'text'));
}

const dateOptions = optionsOf({
  ...{
    weekday: width,
    era: width,
    year: digits,
    month: fc.oneof(width, digits),
    day: digits,
    dayPeriod: width,
  },
  ...{
    hour: digits,
    minute: digits,
    second: digits,
    fractionalSecondDigits: pick(1, 3),
    hour12: fc.boolean(),
  },
  ...{
    dateStyle: words('full medium short'),
    timeStyle: words('full short'),
    calendar,
    numberingSystem,
    hourCycle,
  },
  timeZone: words('Asia/Kolkata america/new_york Etc/GMT+5 +05:30 Mars/Olympus'),
  timeZoneName: words('short long longOffset shortGeneric'),
});
const numberOptions = optionsOf(
  {
    ...{ ...rounding, numberingSystem, unitDisplay: width, currencyDisplay: words('code name narrowSymbol') },
    ...{ signDisplay: words('always exceptZero negative'), useGrouping: pick(false, true, 'min2') },
  },
  3,
  {
    style: words('decimal percent currency unit'),
    currency: words('EUR jpy'),
    unit: words('byte mile-per-hour'),
  },
);
const collatorOptions = optionsOf({
  ...{ usage: words('sort search'), sensitivity: words('base accent case variant'), caseFirst },
  ...{ numeric: fc.boolean(), ignorePunctuation: fc.boolean(), collation: words('phonebk emoji') },
});

const time = fc.oneof(fc.integer({ min: -3e12, max: 5e12 }), pick(0, 8.64e15 + 1, -1e14));
const date = mostly(time, pick(null)).map((value) => ({ date: value }));
const moment = mostly(
  fc.oneof(time, date),
  pick(null, '5', 'text', special('NaN'), special('symbol'), { boxed: 7 }),
);
const finite = fc.oneof(fc.integer({ min: -30, max: 30 }), fc.double({ noNaN: true, min: 1e-9, max: 1e25 }));
const bigint = fc.bigInt().map((value) => ({ bigint: `${value}` }));
const decimal = pick('12345678901234567890.123456789', ' 1e-30 ', '0x1f', '-0', '1e400', '1,5');
const numeric = mostly(fc.oneof(finite, bigint, decimal), odd, 4);
const text = fc.string({ unit: pick(...'aAäÄzZåéiIıİÌάΣև019 -\n"ßч中😀', '\u0301', '\ud800'), maxLength: 5 });
const durationField = mostly(fc.nat(100), odd);
const duration = fc.dictionary(words('years days hours minutes seconds milliseconds'), durationField, {
  noNullPrototype: true,
});

const calls = (name, options, members, ...inputs) =>
  fc.tuple(pick(name), locales, options, words(`resolvedOptions ${members} ${members}`), ...inputs);
const FORMATS = 'format formatToParts';
const RANGES = `${FORMATS} formatRange formatRangeToParts`;

const localeMembers = words(
  'toString maximize minimize baseName language script region calendar caseFirst collation hourCycle numeric ' +
    'numberingSystem calendars collations hourCycles numberingSystems textInfo timeZones weekInfo firstDayOfWeek',
);
const localeOptions = optionsOf(
  {
    ...{
      language: words('fr ar'),
      region: words('US EG 419'),
      script: words('Latn Cyrl'),
      numeric: fc.boolean(),
    },
    ...{ calendar, hourCycle, caseFirst, numberingSystem, firstDayOfWeek: pick('sun', 1) },
  },
  1,
);

export const classCases = {
  Collator: calls('Collator', collatorOptions, 'compare', orOdd(text), orOdd(text)),
  DateTimeFormat: calls('DateTimeFormat', dateOptions, RANGES, moment, mostly(moment, odd)),
  DisplayNames: calls(
    'DisplayNames',
    optionsOf({ style: width, fallback: words('code none'), languageDisplay: words('dialect standard') }, 2, {
      type: words('language region script currency calendar dateTimeField'),
    }),
    'of',
    orOdd(words('de en-GB US Latn EUR gregory year QQ')),
  ),
  DurationFormat: calls(
    'DurationFormat',
    optionsOf({
      style: words('long narrow digital'),
      hoursDisplay: words('always auto'),
      fractionalDigits: fc.nat(9),
    }),
    FORMATS,
    mostly(duration, oddPrimitive),
  ),
  ListFormat: calls(
    'ListFormat',
    optionsOf({ style: width, type: words('conjunction disjunction unit') }),
    FORMATS,
    mostly(fc.array(text, { maxLength: 4 }), pick('abc', special('undefined'), ['a', 1], [{}])),
  ),
  Locale: fc.tuple(
    pick('Locale'),
    mostly(locale, pick(null, 5, '', 'en_US', ['de'], special('undefined'))),
    localeOptions,
    localeMembers,
  ),
  NumberFormat: calls('NumberFormat', numberOptions, RANGES, numeric, numeric),
  PluralRules: calls(
    'PluralRules',
    optionsOf({ ...rounding, type: words('cardinal ordinal') }),
    'select selectRange',
    numeric,
    numeric,
  ),
  RelativeTimeFormat: calls(
    'RelativeTimeFormat',
    optionsOf({ style: width, numeric: words('auto always'), numberingSystem }),
    FORMATS,
    orOdd(finite),
    orOdd(words('day days quarter second eon')),
  ),
  Segmenter: calls('Segmenter', optionsOf({ granularity: words('word sentence') }), 'resolvedOptions'),
};

export const methodCases = fc.oneof(
  fc.tuple(
    fc.oneof(finite, bigint, pick(special('NaN'), special('-0'))),
    pick('toLocaleString'),
    locales,
    numberOptions,
  ),
  fc.tuple(date, words('toLocaleString toLocaleDateString toLocaleTimeString'), locales, dateOptions),
  fc.tuple(text, words('toLocaleUpperCase toLocaleLowerCase'), locales),
  fc.tuple(text, pick('localeCompare'), orOdd(text), locales, collatorOptions),
  fc.tuple(
    fc.array(fc.oneof(finite, date, text, pick(null)), { maxLength: 3 }),
    pick('toLocaleString'),
    locales,
  ),
);

export const staticCases = fc.oneof(
  fc.tuple(pick('Intl'), pick('getCanonicalLocales'), locales),
  fc.tuple(
    pick('Intl'),
    pick('supportedValuesOf'),
    orOdd(words('calendar collation numberingSystem unit colour')),
  ),
  fc.tuple(
    words('Collator DateTimeFormat PluralRules'),
    pick('supportedLocalesOf'),
    locales,
    optionsOf({ localeMatcher: pick('lookup', 'best fit') }),
  ),
);

const LETTERS = [
  ...'aAbcChHiIıİlLsSvwyzZ000129 -_.,/$+’·äÄåáçéñöøßæœǆŀиИйеёїαάΣςאבاأ中重庆沈阳文かカがー각😀①٣',
  ...['\u0301', '\u030a', '\u0306', '\u00ad', '\0'],
];

/** Few letters to a word, so that many pairs share a prefix or tie. */
export const sortedWord = fc.oneof(
  fc.string({ unit: pick(...LETTERS), maxLength: 3 }),
  fc.string({ unit: pick(...'aAächs019 -'), maxLength: 6 }),
);

const PIECES = [
  ...[
    'The quick fox',
    "can't",
    '3.14',
    'e.g. 12 and',
    'a.',
    '. ',
    '? ',
    ' ',
    '\r\n',
    '"',
    '_',
    'é',
    '\u0301',
    '\u200d',
  ],
  ...['👩‍👩‍👧', '👍🏽', '🇩🇪', '🇫', '\ud83d', '한국어', 'ᄀ', 'क्षि', 'שלום', '。', '、'],
  ...[
    '今天天气很好',
    '我们去公园散步',
    '北京大学生',
    '吾輩は猫である',
    'コンピューター',
    'ソフトウェア',
    'ｶﾞｲﾄﾞ',
  ],
  ...['ภาษาไทยเป็นภาษาที่สวยงาม', 'ฉันชอบกินข้าว', 'ພາສາລາວ', 'ភាសាខ្មែរ', 'မြန်မာဘာသာ'],
];

/** A few windows long. Text from few pieces has long runs without a space. */
export const segmentedText = fc
  .subarray(PIECES, { minLength: 1, maxLength: 7 })
  .chain((pieces) => fc.array(pick(...pieces), { minLength: 500, maxLength: 700 }))
  .map((pieces) => pieces.join(''));
