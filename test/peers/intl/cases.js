// Each function runs both on plain Node and in a peer, and the two answers are compared.

const SPECIAL_VALUES = { undefined, NaN, Infinity, '-Infinity': -Infinity, '-0': -0, symbol: Symbol() };

/** Turns the JSON of a generated case into values that JSON cannot hold. */
function revive(value) {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(revive);
  if ('special' in value) return SPECIAL_VALUES[value.special];
  if ('bigint' in value) return BigInt(value.bigint);
  if ('date' in value) return new Date(value.date ?? NaN);
  if ('boxed' in value) return { [Symbol.toPrimitive]: () => revive(value.boxed) };
  if ('asLocale' in value) return new Intl.Locale(value.asLocale);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, revive(member)]));
}

function outcome(compute) {
  try {
    const value = compute();
    return value instanceof Intl.Locale ? `Locale ${value}` : `${JSON.stringify(value)}`;
  } catch (error) {
    return `${error.name}: ${error.message}`;
  }
}

function errorName(compute) {
  return outcome(compute).split(':')[0];
}

function use(instance, member, inputs) {
  const found = instance[member] ?? instance[`get${member[0].toUpperCase()}${member.slice(1)}`];
  return typeof found === 'function' ? found.apply(instance, inputs) : found;
}

/** Where Node's message shows an object, a peer's shows its primitive. So for those cases only the class counts. */
function runEach(cases, compute) {
  return cases.map((generated) => {
    const answer = outcome(() => compute(...revive(generated)));
    return JSON.stringify(generated).includes('"boxed"') ? answer.replace(/^(\w+Error): .*/s, '$1') : answer;
  });
}

export function classes(cases) {
  return runEach(
    cases,
    (name, locales, options, member, ...inputs) =>
      Intl[name] && use(new Intl[name](locales, options), member, inputs),
  );
}

export function methods(cases) {
  return runEach(cases, (self, name, ...inputs) => self[name](...inputs));
}

export function statics(cases) {
  return runEach(cases, (owner, name, ...inputs) => (Intl[owner] ?? Intl)[name](...inputs));
}

function describeMembers(owner) {
  return Reflect.ownKeys(owner)
    .filter((key) => key !== 'arguments' && key !== 'caller')
    .map((key) => {
      const { value, get, ...attributes } = Object.getOwnPropertyDescriptor(owner, key);
      const member = get ?? value;
      const shown =
        typeof member === 'function'
          ? [member.name, member.length, 'prototype' in member]
          : `${typeof member}`;
      return JSON.stringify([
        String(key),
        shown,
        Boolean(get),
        attributes.writable,
        attributes.enumerable,
        attributes.configurable,
      ]);
    })
    .sort();
}

export function shape() {
  const segments = new Intl.Segmenter().segment('');
  const names = Object.getOwnPropertyNames(Intl).filter((name) => Intl[name].prototype);
  const owners = [Intl, ...[segments, segments[Symbol.iterator]()].map(Object.getPrototypeOf)];
  for (const name of names) owners.push(Intl[name], Intl[name].prototype);
  const builtIns = [1, 1n, '', [], new Date(0), new Int8Array()];
  const localeMethods = ['localeCompare', ...['', 'Date', 'Time'].map((part) => `toLocale${part}String`)];
  return [
    owners.map(describeMembers),
    owners.map((owner) => Object.prototype.toString.call(owner)),
    builtIns.map((value) => localeMethods.map((name) => `${value[name]?.name} ${value[name]?.length}`)),
  ];
}

export function objects() {
  class Money extends Intl.NumberFormat {
    constructor(currency) {
      super('de', { style: 'currency', currency });
    }
  }
  class Tag extends Intl.Locale {
    toString() {
      return 'fr';
    }
  }
  const inherited = Object.create(Intl.NumberFormat.prototype);
  const { format } = new Money('EUR');
  const collator = Intl.Collator('sv');
  const cycle = [1000];
  cycle.push(cycle);
  const read = [];
  const watched = new Proxy({}, { get: (_, name) => void read.push(name) });
  return [
    () => [1, 2.5].map(format),
    () => [new Money('USD') instanceof Money, Intl.DateTimeFormat() instanceof Intl.DateTimeFormat],
    () => [collator.compare === collator.compare, collator.compare.length, format.name, format.length],
    () => ['ä', 'z', 'a'].sort(collator.compare),
    () => Intl.NumberFormat.call(inherited, 'de') === inherited && inherited.format(1234.5),
    () => [(1234.5).toLocaleString(new Tag('de')), new Tag('de').maximize() instanceof Tag],
    () => (1234.5).toLocaleString({ length: 2, 1: { toString: () => 'de' } }),
    () => (0.5).toLocaleString('en', Object.create({ style: 'percent' })),
    () => [new Intl.NumberFormat('en', watched).format(1), read],
    () => new Intl.ListFormat().format(new Set('abc')),
    () => [cycle, null, [new Date(0), 2000n]].toLocaleString('de', { timeZone: 'Asia/Tokyo' }),
    () => new Float64Array([1234.5, NaN]).toLocaleString('de'),
    () => Array.prototype.toLocaleString.call({ length: 1, 0: 1e4 }, 'fr'),
    () => Intl.PluralRules(),
    () => Intl.PluralRules.prototype.select.call({}, 1),
    () => String.prototype.localeCompare.call(null, 'a'),
    () => errorName(() => Intl.NumberFormat.prototype.format),
    () => errorName(() => Number.prototype.toLocaleString.call('1')),
    () => errorName(() => Int8Array.prototype.toLocaleString.call([])),
    () => errorName(() => new Intl.Segmenter().segment('a').containing(0n)),
    () =>
      [-1, -0.5, NaN, '1', 2, 3, Infinity].map((index) =>
        new Intl.Segmenter().segment('a😀').containing(index),
      ),
    () => `${'ıi İI '.repeat(50_000).toLocaleUpperCase('tr') === 'Iİ İI '.repeat(50_000)}`,
    () => 'i'.repeat(300_000).toLocaleUpperCase().length,
  ].map(outcome);
}

const atTopLevel = {
  dates: new Intl.DateTimeFormat(undefined, { dateStyle: 'full', timeStyle: 'full' }),
  format: new Intl.NumberFormat().format,
  locale: new Intl.Locale('de', { hourCycle: 'h12' }),
  segments: new Intl.Segmenter().segment('é😀'),
};

/** Everything here depends on the default locale or time zone. */
export function defaults() {
  const date = new Date(1_700_000_000_000);
  const answers = [
    () => [atTopLevel.dates.format(date), atTopLevel.format(1234.5), [...atTopLevel.segments]],
    () => date.toLocaleTimeString(atTopLevel.locale),
  ];
  for (const locales of [undefined, [], 'zz', 'zz-u-nu-thai', 'und']) {
    for (const name of [
      'Collator',
      'DateTimeFormat',
      'ListFormat',
      'NumberFormat',
      'RelativeTimeFormat',
      'Segmenter',
    ]) {
      answers.push(() => new Intl[name](locales).resolvedOptions());
    }
    answers.push(
      () => new Intl.PluralRules(locales).resolvedOptions(),
      () => new Intl.DisplayNames(locales, { type: 'region' }).of('DE'),
      () => new Intl.DateTimeFormat(locales, { timeStyle: 'long' }).formatRange(0, date),
      () => [
        date.toLocaleString(locales),
        date.toLocaleDateString(locales, 1),
        [1234.5, 10_000n].toLocaleString(locales),
      ],
      () => [
        'iά'.toLocaleUpperCase(locales ?? []),
        'I'.toLocaleLowerCase(locales ?? []),
        'ä'.localeCompare('z', locales),
      ],
    );
  }
  for (const tag of ['zz', 'zz-DE', 'eu', 'ak', 'de']) {
    for (const info of [
      'calendars',
      'collations',
      'hourCycles',
      'numberingSystems',
      'textInfo',
      'weekInfo',
    ]) {
      answers.push(() => [tag, info, use(new Intl.Locale(tag), info, [])]);
    }
  }
  return answers.map(outcome);
}

export async function clock() {
  const formatter = new Intl.DateTimeFormat('en', {
    minute: 'numeric',
    second: 'numeric',
    fractionalSecondDigits: 3,
  });
  await new Promise((resolve) => setTimeout(resolve, 5));
  // The real clock moves during this work, and the run's does not.
  for (let index = 0; index < 500; index++) formatter.format(index);
  return [
    [formatter.format(), formatter.formatToParts()],
    [formatter.format(Date.now()), formatter.formatToParts(Date.now())],
  ];
}

export function sorts({ words, collators }) {
  return collators.map(([locale, options]) => {
    const { compare } = new Intl.Collator(locale, options);
    const sorted = words.toSorted(compare);
    // Neighbours are the closest pairs, and this also shows which of them tie.
    return sorted.map(
      (word, index) => `${word} ${word.localeCompare(sorted.at(index - 1), locale, options)}`,
    );
  });
}

export function segments(cases) {
  return cases.map(([granularity, text]) => {
    const segmented = new Intl.Segmenter('en', { granularity }).segment(text);
    const last = segmented.containing(text.length - 1)?.index;
    const lengths = Array.from(
      segmented,
      ({ segment, isWordLike }) => `${segment.length}${isWordLike ? 'w' : ''}`,
    );
    return `${lengths.join()} ${last}`;
  });
}

export function countSegments([granularity, unit, times]) {
  return Array.from(new Intl.Segmenter('en', { granularity }).segment(unit.repeat(times)), () => 0).length;
}
