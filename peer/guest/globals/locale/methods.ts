/**
 * What `localeCompare` and the `toLocale…` methods do, once a peer has called one of the stubs in `locale.ts`.
 * It also gives the `intl` module the parts that the two share.
 * @module
 */
import { bare } from '../../intrinsics.js';
import type { Install, ModuleScope } from '../../lazy-modules/scope.js';
import { toText } from './coercions.js';
import { Comparer } from './comparer.js';
import { writePrimitive } from './primitives.js';
import { SettingsReader } from './settings.js';

/** A method of a built-in, with its `this` first. */
export type LocaleMethod = (self: unknown, first: unknown, second: unknown, third: unknown) => unknown;

export interface LocaleModule {
  /** By `<class>.<method>`. */
  methods: Record<string, LocaleMethod>;
  settings: SettingsReader;
  /** `settings` are those of a collator. */
  comparerFor: (settings: string) => Comparer;
}

/** In UTF-16 units. The worker changes the case of no more than this at once. */
export const MAX_CASE_LENGTH = 256 * 1024;

/** Each may keep a large table of keys. */
const MAX_COMPARERS = 4;

const COMPARE = 'String.prototype.localeCompare';

const { apply } = Reflect;
const typedArrayPrototype = Reflect.getPrototypeOf(Uint8Array.prototype) as object;

/** A built-in method that throws unless its `this` is of the right class. */
function unwrapper<Value>(prototype: object, name: string): (self: unknown) => Value {
  const method = Reflect.get(prototype, name) as () => Value;
  return (self) => apply(method, self, []);
}

const numberOf = unwrapper<number>(Number.prototype, 'valueOf');
const bigIntOf = unwrapper<bigint>(BigInt.prototype, 'valueOf');
const timeOf = unwrapper<number>(Date.prototype, 'getTime');
const checkTypedArray = unwrapper<unknown>(typedArrayPrototype, 'keys');

function present(self: unknown, method: string): unknown {
  if (self === undefined || self === null) throw new TypeError(`${method} called on null or undefined`);
  return self;
}

/** The lists that are being joined. One that contains itself gives no text the second time. */
const joining = new Set<unknown>();

function joinItems(list: ArrayLike<unknown>, locales: unknown, options: unknown): string {
  if (joining.has(list)) return '';
  joining.add(list);
  try {
    let text = '';
    for (let index = 0, length = Math.floor(+list.length); index < length; index++) {
      const item = list[index] as { toLocaleString(...inputs: unknown[]): unknown } | null | undefined;
      if (index > 0) text += ',';
      if (item !== undefined && item !== null) text += toText(item.toLocaleString(locales, options));
    }
    return text;
  } finally {
    joining.delete(list);
  }
}

/** No rule of casing looks across a space or a line's end, so long text is cut after those. */
function changeInPieces(text: string, change: (piece: string) => string): string {
  let changed = '';
  let rest = text;
  while (rest.length > MAX_CASE_LENGTH) {
    const head = rest.slice(0, MAX_CASE_LENGTH);
    const end = Math.max(head.lastIndexOf(' '), head.lastIndexOf('\n')) + 1;
    if (end === 0) break;
    changed += change(head.slice(0, end));
    rest = rest.slice(end);
  }
  return changed + change(rest);
}

function createLocaleModule({ callWorker }: ModuleScope): LocaleModule {
  const settings = new SettingsReader(callWorker);
  const plainCollator = settings.read(COMPARE, undefined, undefined);
  const caseLanguages = bare<Partial<Record<string, string>>>({});

  const comparers = new Map<string, Comparer>();

  function comparerFor(collator: string): Comparer {
    let comparer = comparers.get(collator);
    if (!comparer) {
      if (comparers.size >= MAX_COMPARERS) comparers.clear();
      comparers.set(collator, (comparer = new Comparer(collator, callWorker)));
    }
    return comparer;
  }

  function format(kind: string, value: number | bigint, locales: unknown, options: unknown): unknown {
    return callWorker('intl.invoke', settings.read(kind, locales, options), 'format', writePrimitive(value));
  }

  function dateMethod(name: string): LocaleMethod {
    return (self, locales, options) => {
      const time = timeOf(self);
      return Number.isNaN(time) ? 'Invalid Date' : format(`Date.prototype.${name}`, time, locales, options);
    };
  }

  function caseMethod(name: string, isUpper: boolean): LocaleMethod {
    return (self, locales) => {
      const text = toText(present(self, `String.prototype.${name}`));
      const asked = settings.read('String', locales, undefined);
      const language = (caseLanguages[asked] ??= callWorker('locale.caseLanguage', asked) as string);
      if (language === '') return isUpper ? text.toUpperCase() : text.toLowerCase();
      return changeInPieces(
        text,
        (piece) => callWorker('locale.changeCase', language, isUpper, piece) as string,
      );
    };
  }

  const methods: LocaleModule['methods'] = {
    'Number.toLocaleString': (self, locales, options) =>
      format('Number.prototype.toLocaleString', numberOf(self), locales, options),
    'BigInt.toLocaleString': (self, locales, options) =>
      format('BigInt.prototype.toLocaleString', bigIntOf(self), locales, options),
    'Date.toLocaleString': dateMethod('toLocaleString'),
    'Date.toLocaleDateString': dateMethod('toLocaleDateString'),
    'Date.toLocaleTimeString': dateMethod('toLocaleTimeString'),
    'String.toLocaleUpperCase': caseMethod('toLocaleUpperCase', true),
    'String.toLocaleLowerCase': caseMethod('toLocaleLowerCase', false),
    'String.localeCompare'(self, other, locales, options) {
      const left = typeof self === 'string' ? self : toText(present(self, COMPARE));
      const right = typeof other === 'string' ? other : toText(other);
      const isPlain = locales === undefined && options === undefined;
      return comparerFor(isPlain ? plainCollator : settings.read(COMPARE, locales, options)).compare(
        left,
        right,
      );
    },
    'Array.toLocaleString'(self, locales, options) {
      if (self === undefined || self === null)
        throw new TypeError('Cannot convert undefined or null to object');
      return joinItems(Object(self) as unknown[], locales, options);
    },
    'TypedArray.toLocaleString'(self, locales, options) {
      checkTypedArray(self);
      return joinItems(self as Uint8Array, locales, options);
    },
  };
  return { methods, settings, comparerFor };
}

export const install: Install = (scope) => ({ ...createLocaleModule(scope) });
