/**
 * Reads the `locales` and `options` arguments into the text from which the worker makes an object of `Intl`.
 * That text is all the state that the object has, so it outlives any one worker.
 * @module
 */
import { bare } from '../../intrinsics.js';
import type { ModuleScope } from '../../lazy-modules/scope.js';
import { isObject, toText, writeNumeric, writeText } from './coercions.js';
import { writePrimitive, type Primitive, type Settings, type Written } from './primitives.js';

// Taken now, because a peer may replace it later.
const { stringify } = JSON;

const NUMBER_OPTIONS = /Digits$|^roundingIncrement$/;
const BOOLEAN_OPTIONS = /^(?:Collator|Locale)\.numeric$|\.(?:hour12|ignorePunctuation)$/;

function writeOption(kind: string, name: string, value: unknown): Written {
  if (!isObject(value)) return writePrimitive(value as Primitive);
  if (BOOLEAN_OPTIONS.test(`${kind}.${name}`)) return writePrimitive(true);
  return NUMBER_OPTIONS.test(name) ? writeNumeric(value) : writeText(value);
}

export class SettingsReader {
  /** The tag of each `Intl.Locale`. */
  readonly localeTags = new WeakMap<object, string>();
  readonly #optionNames = bare<Partial<Record<string, string[]>>>({});
  readonly #callWorker: ModuleScope['callWorker'];

  constructor(callWorker: ModuleScope['callWorker']) {
    this.#callWorker = callWorker;
  }

  /** Gives `Settings` as JSON. */
  read(kind: string, locales: unknown, options: unknown): string {
    return `["${kind}",${this.#localesOf(locales)},${this.#optionsOf(kind, options)}]`;
  }

  /** Gives `null` for a value of the wrong type. */
  tagOf(locale: unknown): string | null {
    if (typeof locale === 'string') return locale;
    return isObject(locale) ? (this.localeTags.get(locale) ?? toText(locale)) : null;
  }

  #localesOf(locales: unknown): string {
    if (typeof locales === 'string') return `[${stringify(locales)}]`;
    if (!isObject(locales)) return locales === null ? 'null' : '[]';
    if (this.localeTags.has(locales)) return `[${stringify(this.tagOf(locales))}]`;
    const tags = bare<NonNullable<Settings[1]>>([]);
    const length = Math.floor(+(locales.length as number));
    for (let index = 0; index < length; index++) {
      if (index in locales) tags[tags.length] = this.tagOf(locales[index]);
    }
    return stringify(tags);
  }

  #optionsOf(kind: string, options: unknown): string {
    if (!isObject(options)) return stringify(writePrimitive(options as Primitive));
    const names = (this.#optionNames[kind] ??= this.#callWorker('locale.optionNames', kind) as string[]);
    let members = '';
    for (let index = 0; index < names.length; index++) {
      const name = names[index] as string;
      const value = options[name];
      if (value !== undefined) {
        members += `${members && ','}"${name}":${stringify(writeOption(kind, name, value))}`;
      }
    }
    return `{${members}}`;
  }
}
