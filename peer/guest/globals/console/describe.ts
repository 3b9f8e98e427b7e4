/**
 * Describes as much of a value as Node would print, within bounds, and without running its own getters unless asked to.
 * @module
 */
import {
  MAX_CHARACTERS,
  MAX_VALUES,
  UNREADABLE,
  weightOf,
  type Description,
  type InspectOptions,
  type Property,
} from './description.js';
import { classNameOf, contentsOf, keysOf } from './object-facts.js';

/** A text up to this length is never cut, even as the last one of a description. */
const MIN_TEXT_ROOM = 10_000;

/** Of a collection's items that are marked as cut: a map's first 100 keys and values. */
const MAX_CUT_ITEMS = 200;

const CUT: Description = ['text', '(truncated)'];
const CUSTOM_INSPECT = Symbol.for('nodejs.util.inspect.custom');

type Inspectable = Record<symbol, unknown>;

function limitOf(option: number | null | undefined): number {
  return option === null || option === undefined ? Infinity : Number(option);
}

export class Describer {
  readonly maxDepth: number;
  readonly maxItems: number;
  readonly maxCharacters: number;
  readonly #ancestors: object[] = [];
  #valuesLeft = MAX_VALUES;
  #charactersLeft = MAX_CHARACTERS;

  constructor(
    /** These and `inspect` are offered to a value's own inspect method. */
    readonly options: InspectOptions & { stylize: unknown },
    readonly inspect: unknown,
  ) {
    this.maxDepth = limitOf(options.depth);
    this.maxItems = Math.min(Math.max(limitOf(options.maxArrayLength), 0), MAX_VALUES);
    this.maxCharacters = Math.min(Math.max(limitOf(options.maxStringLength), 0), MAX_CHARACTERS);
  }

  get #isSpent(): boolean {
    return this.#valuesLeft <= 0 || this.#charactersLeft <= 0;
  }

  describe(value: unknown): Description {
    this.#valuesLeft--;
    switch (typeof value) {
      case 'undefined':
        return ['undefined'];
      case 'boolean':
        return value;
      case 'number':
        if (Object.is(value, -0)) return ['number', '-0'];
        return Number.isFinite(value) ? value : ['number', String(value)];
      case 'bigint':
        return ['bigint', this.#text(String(value))];
      case 'symbol':
        return ['symbol', this.#text(value.description ?? '')];
      case 'string': {
        const start = this.#text(value.slice(0, this.maxCharacters));
        return value.length > this.maxCharacters ? ['string', start, value.length] : start;
      }
      default:
        return value === null ? null : this.#describeSafely(value as object);
    }
  }

  #text(text: string): string {
    const room = Math.max(this.#charactersLeft, MIN_TEXT_ROOM);
    this.#charactersLeft -= text.length;
    return text.length > room ? `${text.slice(0, room)} (truncated)` : text;
  }

  /** A Proxy's trap or an inherited getter may throw, and a log line is not worth failing the call. */
  #describeSafely(value: object): Description {
    const ancestor = this.#ancestors.indexOf(value);
    if (ancestor >= 0) return ['ancestor', ancestor];
    const depth = this.#ancestors.length;
    try {
      return this.#describeCustom(value, depth) ?? this.#describeObject(value, depth);
    } catch {
      return ['text', UNREADABLE];
    } finally {
      this.#ancestors.length = depth;
    }
  }

  #describeCustom(value: object, depth: number): Description | undefined {
    const custom = this.options.customInspect ? (value as Inspectable)[CUSTOM_INSPECT] : undefined;
    if (typeof custom !== 'function' || custom === this.inspect) return undefined;
    const isPrototype = (value.constructor as typeof Object | undefined)?.prototype === value;
    if (isPrototype) return undefined;
    const depthLeft = this.options.depth === null ? null : this.maxDepth - depth;
    const shown: unknown = custom.call(value, depthLeft, { ...this.options }, this.inspect);
    if (shown === value) return undefined;
    return typeof shown === 'object' ? this.describe(shown) : ['text', this.#text(`${shown as string}`)];
  }

  #describeObject(value: object, depth: number): Description {
    const inherited = Object.hasOwn(value, Symbol.toStringTag) ? undefined : (value as Inspectable);
    const anyTag = inherited?.[Symbol.toStringTag];
    const tag = typeof anyTag === 'string' ? this.#text(anyTag) : undefined;
    if (tag === 'URL' || tag === 'URLSearchParams') return [tag, this.#text((value as URL).toString())];
    // JavaScript code cannot read a promise's state.
    if (value instanceof Promise) return ['text', 'Promise { <unknown> }'];

    // Past the last level Node prints a name, and needs to know only whether there is anything inside.
    const isOpen = depth <= this.maxDepth;
    const { kind, size, texts = [], items = [] } = contentsOf(value, isOpen ? this.maxItems : 0);
    const className = classNameOf(value);
    this.#valuesLeft -= weightOf(kind, className) - 1 + texts.length;
    const parts: Description[] = texts.map((text) => this.#text(text));
    this.#ancestors.push(value);
    for (const item of items) {
      if (!this.#isSpent) parts.push(this.describe(item));
      else if (parts.length < MAX_CUT_ITEMS) parts.push(CUT);
    }
    const properties = this.#describeProperties(value, isOpen);
    return { kind, className: className && this.#text(className), tag, size, parts, properties };
  }

  #describeProperties(value: object, isOpen: boolean): Property[] {
    const properties: Property[] = [];
    for (const key of keysOf(value, this.maxItems)) {
      const descriptor = Object.getOwnPropertyDescriptor(value, key);
      // An error's stack is printed as its heading.
      if (key === 'stack' && value instanceof Error && !descriptor?.enumerable) continue;
      const isAlwaysShown = value instanceof Error && (key === 'cause' || key === 'errors');
      if (!descriptor || !(descriptor.enumerable || this.options.showHidden || isAlwaysShown)) continue;
      const property: Property = { key: typeof key === 'string' ? this.#text(key) : this.describe(key) };
      properties.push(property);
      if (!descriptor.enumerable) property.isHidden = true;
      if (!isOpen) {
        this.#valuesLeft--;
        break;
      }
      if (this.#isSpent) {
        property.value = CUT;
        break;
      }
      if ('value' in descriptor) {
        property.value = this.describe(descriptor.value);
      } else {
        this.#valuesLeft--;
        property.hasGetter = descriptor.get !== undefined;
        property.hasSetter = descriptor.set !== undefined;
        if (property.hasGetter) this.#runGetter(value, key, property);
      }
    }
    return properties;
  }

  #runGetter(owner: object, key: PropertyKey, property: Property): void {
    const { getters } = this.options;
    if (getters !== true && getters !== (property.hasSetter ? 'set' : 'get')) return;
    try {
      property.value = this.describe(Reflect.get(owner, key));
    } catch (thrown) {
      property.value = this.#text(String((thrown as Error | undefined)?.message));
      property.hasThrown = true;
    }
  }
}
