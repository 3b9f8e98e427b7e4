/**
 * Makes QuickJS's `Date` read and write text as V8's does, in the peer's time zone.
 * The local getters and setters are in a lazy module, which only a peer outside UTC needs.
 * @module
 */
import { MAX_DATE_LENGTH, type LanguageNatives } from './language-natives.js';
import { replaceMethod } from './replace-method.js';

// Taken now, because a peer may replace them later.
const { apply, construct, defineProperty } = Reflect;
const NativeDate = Date;
const { prototype, now, UTC } = Date;
const getTime = Reflect.get(prototype, 'getTime');
const ordinaryToPrimitive = Reflect.get(prototype, Symbol.toPrimitive) as (hint: string) => unknown;

/** What `new Date` takes from an object: the time of a date, and otherwise its primitive value. */
function primitiveOf(value: object): unknown {
  if (value instanceof NativeDate) return value;
  const convert = (value as Partial<Date>)[Symbol.toPrimitive];
  return convert ? convert.call(value, 'default') : ordinaryToPrimitive.call(value, 'number');
}

export function patchDates({ parseDate, toUtc, formatDate }: LanguageNatives): void {
  function parse(value: unknown): number {
    const text = `${value as string}`;
    if (text.length <= MAX_DATE_LENGTH) return parseDate(text);
    throw new RangeError(`a date string may have at most ${MAX_DATE_LENGTH} characters in a peer`);
  }

  function PeerDate(...inputs: unknown[]): Date | string {
    if (!new.target) return formatDate(now());
    let time = inputs[0];
    if (inputs.length !== 1) {
      time = inputs.length === 0 ? now() : toUtc(apply(UTC, undefined, inputs) as number);
    } else if (typeof time !== 'number') {
      if (typeof time === 'object' && time !== null) time = primitiveOf(time);
      if (typeof time === 'string') time = parse(time);
    }
    if (new.target === PeerDate) return new NativeDate(time as number);
    return construct(NativeDate, [time], new.target) as Date;
  }

  for (const [name, value] of Object.entries({ now, parse: NativeDate.parse, UTC })) {
    defineProperty(PeerDate, name, { value, writable: true, configurable: true });
  }
  replaceMethod(PeerDate, 'parse', parse);
  defineProperty(PeerDate, 'prototype', { value: prototype, writable: false });
  defineProperty(prototype, 'constructor', { value: PeerDate });
  replaceMethod(globalThis, 'Date', PeerDate);

  for (const [name, part] of Object.entries({ toString: undefined, toDateString: 0, toTimeString: 1 })) {
    replaceMethod(prototype, name, function (this: Date) {
      const time = getTime.call(this);
      if (Number.isNaN(time)) return 'Invalid Date';
      const text = formatDate(time);
      if (part === undefined) return text;
      // A regular expression would change `RegExp.lastMatch`.
      const clockAt = text.indexOf(':') - 2;
      return part === 0 ? text.slice(0, clockAt - 1) : text.slice(clockAt);
    });
  }
}
