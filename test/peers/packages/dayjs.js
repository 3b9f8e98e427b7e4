import dayjs from 'dayjs';
import customParseFormat from 'dayjs/plugin/customParseFormat.js';
import relativeTime from 'dayjs/plugin/relativeTime.js';
import utc from 'dayjs/plugin/utc.js';

for (const plugin of [customParseFormat, relativeTime, utc]) dayjs.extend(plugin);

export function answer() {
  const start = dayjs.utc('2024-01-31T22:30:00+02:00');
  const due = dayjs.utc('15/03/2025 9:05 PM', 'DD/MM/YYYY h:mm A');
  return [
    start.add(1, 'month').endOf('week').format('dddd, MMMM D YYYY HH:mm:ss.SSS Z'),
    [due.toISOString(), due.diff(start, 'day', true), due.from(start), dayjs('nonsense').isValid()],
  ];
}

const early = answer();

export const atTopLevel = () => early;
