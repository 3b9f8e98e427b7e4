/**
 * Makes the local getters and setters of QuickJS's `Date` follow the peer's `timeZone`. The engine's own hook for
 * zones drops the seconds of an offset, and misreads wall times near a change. Only a peer outside UTC gets this.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';
import { replaceMethod } from '../../quickjs/replace-method.js';
import { LocalTime, MAX_TIME, MS_PER_DAY, type DayOffsets } from './local-time.js';

type Method = (this: Date, ...inputs: unknown[]) => number;

const FIELDS = ['FullYear', 'Month', 'Date', 'Day', 'Hours', 'Minutes', 'Seconds', 'Milliseconds'];

/** The calendar repeats itself, weekdays included, after this many years and this much time. */
const CYCLE_YEARS = 400;
const CYCLE_MS = 146_097 * MS_PER_DAY;

const { apply } = Reflect;
const { prototype } = Date;
const methodNamed = (name: string): Method => Reflect.get(prototype, name) as Method;
const [getTime, setTime] = [methodNamed('getTime'), methodNamed('setTime')];

export const install: Install = ({ callWorker }) => {
  const zone = new LocalTime((day) => callWorker('time-zone.offsetsOn', day) as DayOffsets);
  const wallClock = new Date(0);

  function localGetter(field: string, base = 0): Method {
    const getUtc = methodNamed(`getUTC${field}`);
    return function () {
      const time = getTime.call(this);
      const wallTime = time + zone.offsetAt(time);
      // The wall time of the first or last valid date can itself be out of range.
      const cycles = wallTime > MAX_TIME ? 1 : wallTime < -MAX_TIME ? -1 : 0;
      setTime.call(wallClock, wallTime - cycles * CYCLE_MS);
      return getUtc.call(wallClock) + (field === 'FullYear' ? cycles * CYCLE_YEARS - base : 0);
    };
  }

  /** `setUtc` may run the peer's code as it converts its inputs, so it gets a date of its own. */
  function localSetter(setUtc: Method): Method {
    return function (...inputs) {
      const time = getTime.call(this);
      const wallTime = apply(setUtc, new Date(time + zone.offsetAt(time)), inputs);
      return setTime.call(this, zone.toUtc(wallTime));
    };
  }

  for (const field of FIELDS) {
    replaceMethod(prototype, `get${field}`, localGetter(field));
    if (field !== 'Day') replaceMethod(prototype, `set${field}`, localSetter(methodNamed(`setUTC${field}`)));
  }
  replaceMethod(prototype, 'getYear', localGetter('FullYear', 1900));
  // The engine's own local time is UTC.
  replaceMethod(prototype, 'setYear', localSetter(methodNamed('setYear')));
  replaceMethod(prototype, 'getTimezoneOffset', function (this: Date) {
    return Math.trunc(-zone.offsetAt(getTime.call(this)) / 60_000) + 0;
  });
  return {};
};
