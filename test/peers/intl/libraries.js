import i18next from 'i18next';
import { DateTime, Duration, Info, Interval } from 'luxon';

export function luxon() {
  const start = DateTime.fromISO('2024-03-09T22:30', { zone: 'America/New_York' });
  const end = start.plus({ days: 1, hours: 3 });
  return [
    end.toISO(),
    end.setZone('Asia/Kathmandu').setLocale('fr').toLocaleString(DateTime.DATETIME_HUGE),
    end.toFormat('cccc d LLLL yyyy, ZZZZZ', { locale: 'ru' }),
    end
      .reconfigure({ outputCalendar: 'islamic', numberingSystem: 'arab' })
      .toLocaleString(DateTime.DATE_FULL),
    end.toRelative({ base: start, locale: 'de' }),
    end.setLocale('en-US').startOf('week', { useLocaleWeeks: true }).toISODate(),
    DateTime.fromFormat('25 mai 1982', 'd LLLL yyyy', { locale: 'fr', zone: 'utc' }).toISO(),
    DateTime.fromFormat('10/14/1983, 1:30 PM', 'f', { zone: 'utc' }).toISO(),
    Duration.fromObject({ hours: 2, minutes: 1 }, { locale: 'es' }).toHuman(),
    Interval.fromDateTimes(start, end).toLocaleString(DateTime.DATE_MED),
    Info.months('long', { locale: 'pl' }),
  ];
}

export async function plurals() {
  const forms = ['zero', 'one', 'two', 'few', 'many', 'other'];
  const translation = Object.fromEntries(forms.map((form) => [`item_${form}`, `{{count, number}} ${form}`]));
  const languages = ['en', 'ru', 'ar', 'pl', 'ja'];
  await i18next.init({
    resources: Object.fromEntries(languages.map((lng) => [lng, { translation }])),
    lng: 'en',
  });
  return languages.map((lng) =>
    [0, 1, 2, 5, 21, 1.5, 1000].map((count) => i18next.t('item', { count, lng })),
  );
}

/** Finds each zone's offset as date-fns-tz does, from the parts of a formatted date. */
export function offsets() {
  const time = Date.UTC(2024, 6, 1);
  const fields = ['year', 'month', 'day', 'hour', 'minute'];
  const numeric = Object.fromEntries(fields.map((field) => [field, 'numeric']));
  return Intl.supportedValuesOf('timeZone').map((timeZone) => {
    const parts = new Intl.DateTimeFormat('en-US', { ...numeric, hourCycle: 'h23', timeZone }).formatToParts(
      time,
    );
    const [year, month, ...rest] = fields.map((field) =>
      Number(parts.find(({ type }) => type === field).value),
    );
    return (Date.UTC(year, month - 1, ...rest) - time) / 60_000;
  });
}
