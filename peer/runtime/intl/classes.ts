/**
 * Which of `Intl`'s classes, members and options a peer gets: those that are listed here and that this Node has.
 * A member that a later Node adds stays out until its cost has been bounded.
 * @module
 */
import type { ClassShape, MemberShape } from '../../guest/globals/intl/intl.js';

export interface IntlClass {
  new (locales?: unknown, options?: unknown): object;
  name: string;
  length: number;
  prototype: object;
  supportedLocalesOf(locales: unknown, options?: unknown): string[];
}

const CLASS_NAMES =
  /^(?:Collator|(?:DateTime|Duration|List|Number|RelativeTime)Format|DisplayNames|Locale|PluralRules|Segmenter)$/;

const MEMBER_NAMES = new Set([
  ...['resolvedOptions', 'compare', 'of', 'segment', 'select', 'selectRange'],
  ...['format', 'formatToParts', 'formatRange', 'formatRangeToParts'],
  ...['toString', 'maximize', 'minimize', 'baseName', 'language', 'script', 'region', 'variants'],
  ...['calendar', 'caseFirst', 'collation', 'firstDayOfWeek', 'hourCycle', 'numberingSystem', 'numeric'],
  ...['calendars', 'collations', 'hourCycles', 'numberingSystems', 'textInfo', 'timeZones', 'weekInfo'],
  ...['getCalendars', 'getCollations', 'getHourCycles', 'getNumberingSystems'],
  ...['getTextInfo', 'getTimeZones', 'getWeekInfo'],
]);

/** The class that does the work of each locale method. */
const METHOD_CLASSES = new Map([
  ['BigInt.prototype.toLocaleString', 'NumberFormat'],
  ['Date.prototype.toLocaleDateString', 'DateTimeFormat'],
  ['Date.prototype.toLocaleString', 'DateTimeFormat'],
  ['Date.prototype.toLocaleTimeString', 'DateTimeFormat'],
  ['Number.prototype.toLocaleString', 'NumberFormat'],
  ['String.prototype.localeCompare', 'Collator'],
]);

/** `kind` names a class or a locale method. */
export function classFor(kind: string): IntlClass {
  const name = METHOD_CLASSES.get(kind) ?? kind;
  const found = CLASS_NAMES.test(name) ? (Reflect.get(Intl, name) as IntlClass | undefined) : undefined;
  if (!found) throw new TypeError('Intl has no such class');
  return found;
}

/** Calls a method or reads a getter. `format` is a getter that gives a function, which is then called. */
export function useMember(instance: object, name: string, inputs: unknown[] = []): unknown {
  if (!MEMBER_NAMES.has(name)) throw new TypeError('Intl has no such member');
  const member: unknown = Reflect.get(instance, name);
  return typeof member === 'function' ? Reflect.apply(member, instance, inputs) : member;
}

function membersOf(prototype: object): MemberShape[] {
  return Object.entries(Object.getOwnPropertyDescriptors(prototype))
    .filter(([name]) => MEMBER_NAMES.has(name))
    .map(([name, { value }]) =>
      typeof value === 'function' ? [name, (value as () => void).length] : [name],
    );
}

let shapes: ClassShape[] | undefined;

export function describeClasses(): ClassShape[] {
  return (shapes ??= Object.getOwnPropertyNames(Intl)
    .filter((name) => CLASS_NAMES.test(name))
    .map((name) => [name, classFor(name).length, membersOf(classFor(name).prototype)]));
}

const optionNames = new Map<IntlClass, string[]>();

/** The options that a class reads, in its own order. They differ between versions of Node, so it is watched once. */
export function optionNamesOf(kind: string): string[] {
  const Class = classFor(kind);
  let names = optionNames.get(Class);
  if (!names) {
    const seen = new Set<string>();
    const required: Record<string, string> = kind === 'DisplayNames' ? { type: 'region' } : {};
    const get = (target: typeof required, name: string): unknown => {
      seen.add(name);
      return target[name];
    };
    new Class('en', new Proxy(required, { get }));
    optionNames.set(Class, (names = [...seen]));
  }
  return names;
}
