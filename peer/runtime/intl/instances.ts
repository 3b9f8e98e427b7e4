/**
 * Makes and caches the worker's objects of `Intl`, from the settings that a peer chose.
 * Wherever Node would fall back on the machine's locale or time zone, it is given the run's instead.
 * @module
 */
import { readPrimitive, type Primitive, type Settings } from '../../guest/globals/locale/primitives.js';
import type { BridgedRun } from '../lazy-modules/definition.js';
import { classFor, type IntlClass } from './classes.js';

/** In characters of JSON: room for some 500 tags, each of which takes up to 30 µs to parse. */
const MAX_SETTINGS_LENGTH = 4096;

/** Together they hold about 6 MB outside the heap, if all are date formatters. */
const MAX_INSTANCES = 128;

/**
 * V8 does not count what ICU allocates, and so would let hundreds of MB of dropped date formatters pile up before it
 * collected any. Each is kept with a buffer of its own size, which V8 does count and which is never written to.
 */
export const DATE_FORMATTER_BYTES = 48 * 1024;
const OTHER_INSTANCE_BYTES = 8 * 1024;

/** Every class has data for this one, which not all have for the run's locale. */
const LAST_RESORT_LOCALE = 'en-US';

const DATE_FIELDS = ['weekday', 'year', 'month', 'day'];
const TIME_FIELDS = ['dayPeriod', 'hour', 'minute', 'second', 'fractionalSecondDigits'];
const DEFAULT_DATE = { year: 'numeric', month: 'numeric', day: 'numeric' };
const DEFAULT_TIME = { hour: 'numeric', minute: 'numeric', second: 'numeric' };

/** A method of `Date` adds its `defaults` to the options unless one of its `fields` is given. */
interface DateMethod {
  name: 'toLocaleString' | 'toLocaleDateString' | 'toLocaleTimeString';
  fields: string[];
  defaults: object;
}

const DATE_METHODS: DateMethod[] = [
  {
    name: 'toLocaleString',
    fields: [...DATE_FIELDS, ...TIME_FIELDS],
    defaults: { ...DEFAULT_DATE, ...DEFAULT_TIME },
  },
  { name: 'toLocaleDateString', fields: DATE_FIELDS, defaults: DEFAULT_DATE },
  { name: 'toLocaleTimeString', fields: TIME_FIELDS, defaults: DEFAULT_TIME },
];

type Options = Record<string, Primitive>;

/** Node checks the locales and options, so their types here are only what it hopes for. */
export interface Request {
  kind: string;
  locales: string[] | null;
  options: Options | Primitive;
}

export interface Instance {
  kind: string;
  native: object;
  /** What `native` was made with, defaults included. */
  options: unknown;
  ballast: Uint8Array;
}

function checkSettings(text: unknown): asserts text is string {
  if (typeof text !== 'string' || text.length > MAX_SETTINGS_LENGTH) {
    throw new RangeError(`locales and options may take at most ${MAX_SETTINGS_LENGTH} characters in a peer`);
  }
}

export function readSettings(text: unknown): Request {
  checkSettings(text);
  const [kind, tags, written] = JSON.parse(text) as Settings;
  const locales = tags && (tags.map((tag) => (typeof tag === 'string' ? tag : null)) as string[]);
  if (typeof written === 'string') return { kind, locales, options: readPrimitive(written) };
  const options = Object.entries(written).map(([name, value]) => [name, readPrimitive(value)] as const);
  return { kind, locales, options: Object.fromEntries(options) };
}

/** A class takes the first locale that it has data for, and the machine's only if there is none. */
export function withDefaultLocales(run: BridgedRun, locales: string[]): string[] {
  return [...locales, run.locale, LAST_RESORT_LOCALE];
}

function withTimeZone(run: BridgedRun, options: Request['options']): Options | null {
  if (options === null) return null;
  return { timeZone: run.timeZone, ...(typeof options === 'object' ? options : {}) };
}

/** The options with which a `DateTimeFormat` does what `method` does. The method itself would make one each time. */
function optionsOfDateMethod(method: DateMethod, locales: unknown, options: Options | null): Options {
  // This throws whatever the method would, in its own words.
  new Date(0)[method.name](locales as string[], options as Intl.DateTimeFormatOptions);
  const { fields, defaults } = method;
  const isGiven = [...fields, 'dateStyle', 'timeStyle'].some((name) => options?.[name] !== undefined);
  return { ...options, ...(isGiven ? {} : defaults) };
}

/** An error names the locale method that the peer called, as Node's does. */
function construct(Class: IntlClass, kind: string, locales: unknown, options: unknown): object {
  try {
    return new Class(locales, options);
  } catch (error) {
    if (kind !== Class.name && error instanceof Error)
      error.message = error.message.replace(`Intl.${Class.name}`, kind);
    throw error;
  }
}

function create(run: BridgedRun, request: Request): Instance {
  const Class = classFor(request.kind);
  const kind = Class.name;
  const locales =
    kind === 'Locale' ? request.locales?.[0] : request.locales && withDefaultLocales(run, request.locales);
  let { options } = request;
  if (kind === 'DateTimeFormat') options = withTimeZone(run, options);
  const dateMethod = DATE_METHODS.find(({ name }) => request.kind === `Date.prototype.${name}`);
  if (dateMethod) options = optionsOfDateMethod(dateMethod, locales, options as Options | null);
  const native = construct(Class, request.kind, locales, options);
  const bytes = kind === 'DateTimeFormat' ? DATE_FORMATTER_BYTES : OTHER_INSTANCE_BYTES;
  return { kind, native, options, ballast: Buffer.allocUnsafeSlow(bytes) };
}

const instances = new Map<string, Instance>();

/** A loop asks for the same one many times, and this spares it the making of a key. */
let latest: { settings: unknown; locale: string; timeZone: string; instance: Instance } | undefined;

export function instanceFor(run: BridgedRun, settings: unknown): Instance {
  const { locale, timeZone } = run;
  checkSettings(settings);
  if (latest && latest.settings === settings && latest.locale === locale && latest.timeZone === timeZone) {
    return latest.instance;
  }
  const key = `${locale} ${timeZone} ${settings}`;
  let instance = instances.get(key);
  if (!instance) {
    instance = create(run, readSettings(settings));
    if (instances.size >= MAX_INSTANCES) instances.clear();
    instances.set(key, instance);
  }
  latest = { settings, locale, timeZone, instance };
  return instance;
}
