/**
 * Describes each field once, to validate it both from strict JSON text and from a JavaScript value.
 * @module
 */
import { isRecord } from '../options.js';
import type { JsonReader } from './json-reader.js';
import { Refusal } from './refusal.js';

/** Both methods return a fresh, valid value or throw a `Refusal` that calls the field `name`. */
export interface Field<Value> {
  read(reader: JsonReader, name: string): Value;
  from(value: unknown, name: string): Value;
}

/** A field of a record that may be left out or `null`. */
interface Optional<Value> {
  optional: Field<Value>;
  /** In a record written as an array, it may be `null` but not left off. */
  keepsItsPlace?: boolean;
}

type Members<Shape> = {
  [Key in keyof Shape]-?: undefined extends Shape[Key]
    ? Optional<NonNullable<Shape[Key]>>
    : Field<Shape[Key]>;
};

interface Member {
  key: string;
  field: Field<unknown>;
  isOptional: boolean;
  keepsItsPlace: boolean;
}

/** No key or enum word of the protocol is longer. */
const MAX_WORD_BYTES = 32;

export function mustBe(name: string, expected: string): Refusal {
  return new Refusal(`${name} must be ${expected}`);
}

/** One of `words`, written as a string or as `{"word":null}`. */
export function word<Word extends string>(words: readonly Word[]): Field<Word> {
  function from(value: unknown, name: string): Word {
    if (!words.includes(value as Word)) throw mustBe(name, `one of ${words.join(', ')}`);
    return value as Word;
  }

  function read(reader: JsonReader, name: string): Word {
    const isObject = reader.take('{');
    const value = from(reader.string(MAX_WORD_BYTES), name);
    if (isObject) for (const token of [':', 'null', '}']) reader.expect(token, name);
    return value;
  }

  return { from, read };
}

/** An array of `min` to `max` items, no two of which have the same `identity`. */
export function distinctList<Item>(
  item: Field<Item>,
  { min, max, identity }: { min: number; max: number; identity: (item: Item) => string },
): Field<Item[]> {
  const expected = `an array of ${min} to ${max} distinct items`;

  function complete(items: Item[], name: string): Item[] {
    const hasRepeat = items.length > 1 && new Set(items.map(identity)).size < items.length;
    if (items.length < min || hasRepeat) throw mustBe(name, expected);
    return items;
  }

  function from(value: unknown, name: string): Item[] {
    if (!Array.isArray(value) || value.length > max) throw mustBe(name, expected);
    const items: Item[] = [];
    for (const element of value) items.push(item.from(element, `an item of ${name}`));
    return complete(items, name);
  }

  function read(reader: JsonReader, name: string): Item[] {
    if (!reader.take('[')) throw mustBe(name, expected);
    const items: Item[] = [];
    reader.items(']', name, (index) => {
      if (index === max) throw mustBe(name, expected);
      items.push(item.read(reader, `an item of ${name}`));
    });
    return complete(items, name);
  }

  return { from, read };
}

function toMember([key, entry]: [string, Field<unknown> | Optional<unknown>]): Member {
  if (!('optional' in entry)) return { key, field: entry, isOptional: false, keepsItsPlace: true };
  return { key, field: entry.optional, isOptional: true, keepsItsPlace: entry.keepsItsPlace ?? false };
}

/**
 * A record with these members, listed in canonical order, and no others. In text it is an object, or an
 * array of its values. `check` holds the rules between its members.
 */
export function record<Shape>(shape: Members<Shape>, check?: (value: Shape) => void): Field<Shape> {
  const members = Object.entries<Field<unknown> | Optional<unknown>>(shape).map(toMember);
  const keys = members.map(({ key }) => key);
  const shortestArray = members.findLastIndex(({ keepsItsPlace }) => keepsItsPlace) + 1;

  // The key itself is the sender's text, so the message lists the known ones instead.
  const unknownKey = (name: string): Refusal => new Refusal(`${name} may have only ${keys.join(', ')}`);

  /** `values` are in the members' order, with `null` or nothing for an absent one. */
  function complete(values: unknown[], name: string): Shape {
    const result: Record<string, unknown> = {};
    members.forEach(({ key, isOptional }, index) => {
      const value = values[index];
      if (value !== undefined && value !== null) result[key] = value;
      else if (!isOptional) throw new Refusal(`${name} lacks ${key}`);
    });
    check?.(result as Shape);
    return result as Shape;
  }

  function from(value: unknown, name: string): Shape {
    if (!isRecord(value)) throw mustBe(name, 'an object');
    for (const key of Object.keys(value)) if (!keys.includes(key)) throw unknownKey(name);
    const values = members.map(({ key, field }) => {
      const given = value[key];
      return given === undefined || given === null ? null : field.from(given, key);
    });
    return complete(values, name);
  }

  function readMember(reader: JsonReader, index: number, name: string): unknown {
    const member = members[index];
    if (member === undefined) throw unknownKey(name);
    return reader.take('null') ? null : member.field.read(reader, member.key);
  }

  function read(reader: JsonReader, name: string): Shape {
    const values: unknown[] = [];
    if (reader.take('{')) {
      reader.items('}', name, () => {
        const index = keys.indexOf(reader.string(MAX_WORD_BYTES) ?? '');
        if (index === -1) throw unknownKey(name);
        if (values[index] !== undefined) throw new Refusal(`${name} has ${keys[index]} twice`);
        reader.expect(':', name);
        values[index] = readMember(reader, index, name);
      });
    } else if (reader.take('[')) {
      reader.items(']', name, (index) => values.push(readMember(reader, index, name)));
      if (values.length < shortestArray) throw new Refusal(`${name} lacks ${keys[values.length]}`);
    } else {
      throw mustBe(name, 'a JSON object');
    }
    return complete(values, name);
  }

  return { from, read };
}
