import { DateTime, Duration, Info, Interval } from 'luxon';

export function answer() {
  const start = DateTime.fromISO('2024-03-09T10:30:00', { zone: 'America/New_York', locale: 'en-US' });
  const due = DateTime.fromFormat('15 mars 2025 21:05', 'd MMMM yyyy HH:mm', {
    zone: 'Europe/Paris',
    locale: 'fr',
  });
  return [
    [
      start.plus({ days: 1 }).toISO(),
      start.plus({ hours: 24 }).toISO(),
      start.setZone('Asia/Kolkata').toISO(),
    ],
    [due.toISO(), due.toLocaleString(DateTime.DATETIME_FULL), due.toRelative({ base: start })],
    [due.diff(start, ['months', 'days']).toObject(), Interval.fromDateTimes(start, due).count('weeks')],
    Duration.fromObject({ hours: 2, minutes: 1 }, { locale: 'de' }).toHuman(),
    [Info.months('long', { locale: 'ru' }), DateTime.fromISO('2024-02-30').invalidReason],
  ];
}

const early = await answer();

export const atTopLevel = () => early;
