/**
 * Prints a value that a guest described, by building a placeholder for Node's own inspector.
 * The peer chooses the description. A placeholder holds none of the peer's code, and is a tree but for its
 * cycles, so the text grows no faster than the description.
 * @module
 */
import { inspect } from 'node:util';
import { BYTES_PER_MB } from '../../shared/limits.js';
import {
  MAX_DESCRIPTION_LENGTH,
  UNREADABLE,
  type Description,
  type Inspect,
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

function nothing(): void {}

class Builder {
  readonly #ancestors: object[] = [];
  #paddingLeft = MAX_PADDING_BYTES;

  build(description: Description): unknown {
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
        if (this.#reserve(2 * description[2])) return text.padEnd(description[2]);
        return verbatim(`${inspect(text)}... ${description[2] - text.length} more characters`);
      case 'URL':
        return text.length <= MAX_URL_LENGTH && URL.canParse(text) ? printableUrl(new URL(text)) : text;
      case 'URLSearchParams':
        return text.length <= MAX_URL_LENGTH ? printableParams(new URLSearchParams(text)) : text;
      default:
        return verbatim(text);
    }
  }

  #reserve(bytes: number): boolean {
    const fits = bytes >= 0 && bytes <= this.#paddingLeft;
    if (fits) this.#paddingLeft -= bytes;
    return fits;
  }

  #buildObject(description: ObjectDescription): object {
    const { kind, size = 0, parts, properties } = description;
    if (!this.#reserve(bytesNeeded(kind, size))) return verbatim(`[${description.className}(${size})]`);
    const buildParts = (): unknown[] => parts.map((part) => this.build(part));
    // Only a map's or a set's parts can lead back to it.
    const isCollection = kind === 'Map' || kind === 'Set';
    const placeholder = newPlaceholder(description, isCollection ? [] : buildParts());
    this.#ancestors.push(placeholder);
    if (isCollection) fillCollection(placeholder, buildParts(), size);
    for (const property of properties) this.#define(placeholder, property);
    this.#ancestors.pop();
    return placeholder;
  }

  #define(placeholder: object, { key, isHidden, value, hasGetter, hasSetter }: Property): void {
    const content =
      hasGetter || hasSetter
        ? { get: hasGetter ? nothing : undefined, set: hasSetter ? nothing : undefined }
        : { value: this.build(value ?? null) };
    const name = this.build(key) as PropertyKey;
    // An array's length is already set, and paid for.
    if (name === 'length' && Array.isArray(placeholder)) return;
    Reflect.defineProperty(placeholder, name, { ...content, enumerable: !isHidden });
  }
}

export const inspectDescription: Inspect = (description, depth, showHidden) => {
  if (description.length > MAX_DESCRIPTION_LENGTH) return UNREADABLE;
  try {
    return inspect(new Builder().build(JSON.parse(description) as Description), {
      depth,
      showHidden,
      customInspect: true,
    });
  } catch {
    // A peer that has changed its built-ins can spoil its own descriptions.
    return UNREADABLE;
  }
};
