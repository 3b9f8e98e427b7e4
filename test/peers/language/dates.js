// Each function takes a batch of cases. JSON has no NaN, so numbers are returned as text.
const FIELDS = ['FullYear', 'Month', 'Date', 'Day', 'Hours', 'Minutes', 'Seconds', 'Milliseconds', 'Year'];

export const parse = (texts) => texts.map((text) => `${text} is ${Date.parse(text)} ${+new Date(text)}`);

export const read = (times) =>
  times.map((time) => {
    const date = new Date(time);
    const fields = [...FIELDS, 'TimezoneOffset'].map((field) => date[`get${field}`]());
    return [time, ...fields, date, date.toDateString(), date.toTimeString(), date.toUTCString()].join('|');
  });

export const construct = (lists) => lists.map((list) => `${list} is ${+new Date(...list)}`);

export const set = (changes) =>
  changes.map(([time, field, inputs]) => {
    const date = new Date(time ?? NaN);
    return `${time} ${field} ${inputs} is ${date[`set${field}`](...inputs)} ${+date}`;
  });

/** Every half hour of the days on which the offset changes, so every gap and overlap of those years. */
export function changes(years) {
  const found = [];
  for (const year of years) {
    for (let day = 1; day <= 366; day++) {
      if (new Date(year, 0, day + 1) - new Date(year, 0, day) === 86_400_000) continue;
      for (let minutes = -60; minutes <= 1500; minutes += 30)
        found.push(new Date(year, 0, day, 0, minutes).toJSON());
    }
  }
  return found;
}

export function shape() {
  class Day extends Date {}
  const from = (value) => String(+new Date(value));
  const text = '2024-03-15 10:30-05';
  return [
    [Date.name, Date.length, Date.parse.name, Date.prototype.setHours.length, Object.keys(Date)],
    [new Date().constructor === Date, new Day(text) instanceof Day, +new Day(text), +new Day(2024, 2)],
    [new Date(5), Object(text), [text], { valueOf: () => 7 }, {}, null, undefined, true].map(from),
    [Date().replace(/.* GMT.{5} \(.*\)$/, 'a date'), String(new Date(NaN)), String(Date.parse())],
    Object.prototype.toString.call(new Date()),
  ];
}
