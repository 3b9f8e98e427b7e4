/**
 * Prints a value that a guest described, by building a placeholder for Node's own inspector.
 * The peer chooses the description. A placeholder holds none of the peer's code, and is a tree but for its
 * cycles, so the text grows no faster than the description.
 * @module
 */
import { inspect, type InspectOptions } from 'node:util';
import { BYTES_PER_MB } from '../../shared/limits.js';
import {
  MAX_CHARACTERS,
  MAX_DESCRIPTION_LENGTH,
  MAX_VALUES,
  UNREADABLE,
  weightOf,
  type Description,
  type LayOut,
  type ObjectDescription,
  type Property,
} from '../guest/globals/console/description.js';
import {
  bytesNeeded,
  fillCollection,
  newPlaceholder,
  printableParams,
  printableUrl,
  verbatim,
} from './inspect-placeholders.js';

/** Node reads a collection's size from the collection, so a placeholder is padded to it, up to this in all. */
const MAX_PADDING_BYTES = 32 * BYTES_PER_MB;

/** Longer numbers are printed from their digits, since parsing them takes more than linear time. */
const MAX_BIGINT_DIGITS = 1000;

/** Node's URL parser cannot be interrupted. */
const MAX_URL_LENGTH = 16 * 1024;

/**
 * Node reads a value's text again at each level that encloses it, and indents it further. This bounds the characters
 * read in all, and leaves room for a list that is linked about 300 deep.
 */
const MAX_LAYOUT_WORK = 32 * 1024 * 1024;

/** The guest adds a few marks after its own limit. Only one that was tampered with describes more than this. */
const MAX_BUILT_VALUES = MAX_VALUES + 5000;

function nothing(): void {}

class Builder {
  readonly #ancestors: object[] = [];
  #paddingLeft = MAX_PADDING_BYTES;
  #cutTexts = 0;
  #workLeft = MAX_LAYOUT_WORK;
  #valuesLeft = MAX_BUILT_VALUES;

  build(description: Description): unknown {
    this.#charge(Array.isArray(description) ? description[1] : description);
    if (typeof description !== 'object' || description === null) return description;
    if (!Array.isArray(description)) return this.#buildObject(description);
    if (description[0] === 'undefined') return undefined;
    if (description[0] === 'ancestor') return this.#ancestors.at(description[1]);
    const text = String(description[1]);
    switch (description[0]) {
      case 'number':
        return Number(text);
      case 'symbol':
        return Symbol(text);
      case 'bigint':
        return text.length > MAX_BIGINT_DIGITS ? verbatim(`${text}n`) : BigInt(text);
      case 'string':
        // Two keys of a map may differ only in the part that is not shown, so each gets its own padding.
        if (this.#reserve(2 * description[2]))
          return text.padEnd(description[2], String.fromCharCode(this.#cutTexts++));
        return verbatim(`${inspect(text)}... ${description[2] - text.length} more characters`);
      case 'URL':
        return text.length <= MAX_URL_LENGTH && URL.canParse(text) ? printableUrl(new URL(text)) : text;
      case 'URLSearchParams':
        return text.length <= MAX_URL_LENGTH ? printableParams(new URLSearchParams(text)) : text;
      default:
        return verbatim(text);
    }
  }

  #charge(content: unknown): void {
    const depth = this.#ancestors.length;
    this.#workLeft -= depth * (depth + (typeof content === 'string' ? content.length : 0));
    if (this.#workLeft < 0 || this.#valuesLeft < 0) throw new RangeError('the value is too large to print');
  }

  #reserve(bytes: number): boolean {
    const fits = bytes >= 0 && bytes <= this.#paddingLeft;
    if (fits) this.#paddingLeft -= bytes;
    return fits;
  }

  #buildObject(description: ObjectDescription): object {
    const { kind, size = 0, parts, properties } = description;
    this.#valuesLeft -= weightOf(kind, description.className) - 1;
    if (!this.#reserve(bytesNeeded(kind, size))) return verbatim(`[${description.className}(${size})]`);
    const buildParts = (): unknown[] => parts.map((part) => this.build(part));
    // Only a map's or a set's parts can lead back to it.
    const isCollection = kind === 'Map' || kind === 'Set';
    this.#valuesLeft -= properties.length + parts.length;
    const placeholder = newPlaceholder(description, isCollection ? [] : buildParts());
    this.#ancestors.push(placeholder);
    if (isCollection) fillCollection(placeholder, buildParts(), size);
    for (const property of properties) this.#define(placeholder, property);
    this.#ancestors.pop();
    return placeholder;
  }

  #define(placeholder: object, { key, isHidden, value, hasGetter, hasSetter, hasThrown }: Property): void {
    const built = this.build(value ?? null);
    const get = (): unknown => {
      if (hasThrown) throw Object.assign(new Error(String(built)), { stack: `Error: ${String(built)}` });
      return built;
    };
    const content =
      hasGetter || hasSetter
        ? { get: hasGetter ? get : undefined, set: hasSetter ? nothing : undefined }
        : { value: built };
    const name = this.build(key) as PropertyKey;
    // An array's length is already set, and paid for.
    if (name === 'length' && Array.isArray(placeholder)) return;
    Reflect.defineProperty(placeholder, name, { ...content, enumerable: !isHidden });
  }
}

/** The peer chose these too. */
function readOptions(options: Record<string, unknown>): InspectOptions {
  const count = (value: unknown): number => (typeof value === 'string' ? Number(value) : 0);
  const { compact, getters } = options;
  return {
    depth: count(options.depth),
    maxArrayLength: Math.min(count(options.maxArrayLength) || 0, MAX_VALUES),
    maxStringLength: Math.min(count(options.maxStringLength) || 0, MAX_CHARACTERS),
    breakLength: count(options.breakLength),
    compact: typeof compact === 'boolean' ? compact : count(compact),
    getters: getters === 'get' || getters === 'set' ? getters : getters === true,
    showHidden: options.showHidden === true,
    colors: options.colors === true,
    sorted: options.sorted === true,
    numericSeparator: options.numericSeparator === true,
    customInspect: true,
  };
}

export const inspectDescription: LayOut = (description, options) => {
  if (description.length > MAX_DESCRIPTION_LENGTH) return UNREADABLE;
  try {
    return inspect(new Builder().build(JSON.parse(description) as Description), readOptions(options));
  } catch {
    // A peer that has changed its built-ins can spoil its own descriptions.
    return UNREADABLE;
  }
};
