/**
 * Keeps a peer from the date formats that V8 cannot split into parts.
 *
 * A few of CLDR's patterns hold the year of the week (`Y`) where the plain year (`y`) was meant. V8 has no name for
 * that part and aborts the whole process, as in `new Intl.DateTimeFormat('gd', { year: 'numeric', month: 'short' })
 * .formatToParts()`. A formatter does not show its pattern. So it is given, without asking for parts, a day whose week
 * belongs to the next year, and is refused if it writes that year.
 * @module
 */
import { DATE_FORMATTER_BYTES, type Instance } from './instances.js';

/** A Monday that is the last day of a year, and the last two digits of the year of its week. */
type Probe = [day: string, nextYear: string];

/** Also for the calendars that differ from it only in how they number the years. */
const GREGORIAN: Probe = ['1973-12-31', '74'];

const PROBES = new Map<string, Probe>([
  ['chinese', ['1975-02-10', '75']],
  ['coptic', ['1973-09-10', '90']],
  ['dangi', ['1975-02-10', '75']],
  ['ethioaa', ['1973-09-10', '66']],
  ['ethiopic', ['1973-09-10', '66']],
  ['hebrew', ['2005-10-03', '66']],
  ['indian', ['1977-03-21', '99']],
  ['islamic', ['2041-12-23', '64']],
  ['islamic-civil', ['1975-01-13', '95']],
  ['islamic-rgsa', ['2041-12-23', '64']],
  ['islamic-tbla', ['2046-10-29', '69']],
  ['islamic-umalqura', ['1975-01-13', '95']],
  ['persian', ['1989-03-20', '68']],
]);

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

/** A range has a pattern for each field in which its ends can first differ. These steps back reach all but the era. */
const STEPS_MS = [0, 1, 1000, MINUTE_MS, HOUR_MS, 12 * HOUR_MS, DAY_MS, 40 * DAY_MS, 400 * DAY_MS];
const EARLIER_ERA = Date.UTC(-100, 5);

type PartsMethod = 'formatToParts' | 'formatRangeToParts';

function writesWeekYear({ native, options }: Instance, method: PartsMethod): boolean {
  const { locale, calendar } = (native as Intl.DateTimeFormat).resolvedOptions();
  const [day, nextYear] = PROBES.get(calendar) ?? GREGORIAN;
  const time = Date.parse(`${day}T15:30:30.500Z`);
  const plain = { ...(options as object), timeZone: 'UTC', numberingSystem: 'latn' };
  const twin = new Intl.DateTimeFormat(locale, plain);
  const texts = [twin.format(time)];
  if (method === 'formatRangeToParts') {
    for (const other of [...STEPS_MS.map((step) => time - step), EARLIER_ERA]) {
      texts.push(twin.formatRange(other, time), twin.formatRange(time, other));
    }
  }
  return new RegExp(`${nextYear}(?!\\d)`).test(texts.join(' '));
}

const checked = { formatToParts: new WeakSet<Instance>(), formatRangeToParts: new WeakSet<Instance>() };

export function checkDateParts(instance: Instance, method: PartsMethod): void {
  if (checked[method].has(instance)) return;
  if (writesWeekYear(instance, method)) {
    const { locale, calendar } = (instance.native as Intl.DateTimeFormat).resolvedOptions();
    throw new RangeError(
      `${method} would crash Node for this format in ${locale} with the ${calendar} calendar; ` +
        `choose other fields, or use ${method.replace('ToParts', '')}`,
    );
  }
  // The twin, and the range formatters that both have now made, also wait to be collected.
  if (method === 'formatRangeToParts') instance.ballast = Buffer.allocUnsafeSlow(3 * DATE_FORMATTER_BYTES);
  checked[method].add(instance);
}
