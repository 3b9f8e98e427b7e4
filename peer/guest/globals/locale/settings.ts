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

/** A sort or a loop passes the same few strings again and again, and quoting one is slow in the interpreter. */
const quotedTexts = new Map<string, string>();
const MAX_QUOTED_TEXTS = 64;

function quoted(text: string): string {
  let json = quotedTexts.get(text);
  if (json === undefined) {
    if (quotedTexts.size >= MAX_QUOTED_TEXTS) quotedTexts.clear();
    quotedTexts.set(text, (json = stringify(text)));
  }
  return json;
}

function writeOption(kind: string, name: string, value: unknown): Written {
  if (!isObject(value)) return writePrimitive(value as Primitive);
  const isBoolean =
    name === 'numeric' ? kind !== 'RelativeTimeFormat' : name === 'hour12' || name === 'ignorePunctuation';
  if (isBoolean) return writePrimitive(true);
  return name.endsWith('Digits') || name === 'roundingIncrement' ? writeNumeric(value) : writeText(value);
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
    if (typeof locales === 'string') return `[${quoted(locales)}]`;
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
    if (!isObject(options)) return quoted(writePrimitive(options as Primitive));
    const names = (this.#optionNames[kind] ??= this.#callWorker('locale.optionNames', kind) as string[]);
    let members = '';
    for (let index = 0; index < names.length; index++) {
      const name = names[index] as string;
      const value = options[name];
      if (value !== undefined) {
        members += `${members && ','}"${name}":${quoted(writeOption(kind, name, value))}`;
      }
    }
    return `{${members}}`;
  }
}
