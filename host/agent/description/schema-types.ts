/**
 * Writes JSON Schemas as TypeScript types. An MCP server may have written a schema, so any keyword may hold anything.
 * A `$ref` becomes a named type that is written once, which keeps the text in proportion to the schema.
 * @module
 */
import { unescape } from 'node:querystring';
import { isRecord } from '../../../shared/options.js';
import { comment, literal, propertyKey } from './source-text.js';

type Schema = Record<string, unknown>;

/** A type, and whether it needs parentheses before `[]` or `&`. */
interface Written {
  text: string;
  isCompound?: boolean;
}

/** Anything deeper is declared `unknown`. It is still checked. */
const MAX_DEPTH = 32;

const UNKNOWN: Written = { text: 'unknown' };

const SCALARS = new Map([
  ['string', 'string'],
  ['number', 'number'],
  ['integer', 'number'],
  ['boolean', 'boolean'],
  ['null', 'null'],
]);

/** What a type cannot say, and a model should know. */
const NOTED_KEYWORDS = [
  'default',
  'format',
  'pattern',
  'minimum',
  'exclusiveMinimum',
  'maximum',
  'exclusiveMaximum',
  'minLength',
  'maxLength',
  'minItems',
  'maxItems',
  'deprecated',
];

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function wrapped({ text, isCompound }: Written): string {
  return isCompound ? `(${text})` : text;
}

function unionOf(members: Written[]): Written {
  if (members.some(({ text }) => text === UNKNOWN.text)) return UNKNOWN;
  const texts = [...new Set(members.map(({ text }) => text))];
  if (texts.length <= 1) return members[0] ?? { text: 'never' };
  return { text: texts.join(' | '), isCompound: true };
}

function intersectionOf(members: Written[]): Written {
  const known = members.filter(({ text }) => text !== UNKNOWN.text);
  if (known.length <= 1) return known[0] ?? UNKNOWN;
  return { text: known.map(wrapped).join(' & '), isCompound: true };
}

/** zod gives every integer the bounds of a safe one, and every format a long pattern. */
function isWorthNoting(schema: Schema, keyword: string): boolean {
  const value = schema[keyword];
  if (keyword === 'pattern' && schema.format !== undefined) return false;
  return value !== undefined && (typeof value !== 'number' || Math.abs(value) < Number.MAX_SAFE_INTEGER);
}

function notesOn(schema: unknown): string {
  if (!isRecord(schema)) return '';
  const noted = NOTED_KEYWORDS.filter((keyword) => isWorthNoting(schema, keyword));
  const notes = noted.map((keyword) => `@${keyword} ${literal(schema[keyword])}`);
  if (schema.type === 'integer') notes.unshift('@integer');
  return comment([typeof schema.description === 'string' ? schema.description : '', ...notes].join(' '));
}

function typeNamesOf(schema: Schema): unknown[] {
  if (schema.type !== undefined) return [...new Set([schema.type].flat())];
  if (schema.properties !== undefined) return ['object'];
  return schema.items === undefined && schema.prefixItems === undefined ? [] : ['array'];
}

function stepsOf(reference: string): string[] | undefined {
  if (reference !== '#' && !reference.startsWith('#/')) return undefined;
  const steps = reference.split('/').slice(1);
  return steps.map((step) => unescape(step).replaceAll('~1', '/').replaceAll('~0', '~'));
}

function toTypeName(words: string[]): string {
  const parts = words.flatMap((word) => word.match(/[A-Za-z0-9]+/g) ?? []);
  const name = parts.map((part) => part.charAt(0).toUpperCase() + part.slice(1)).join('');
  return /^[A-Z]/.test(name) ? name.slice(0, 64) : `Type${name.slice(0, 60)}`;
}

export class TypeWriter {
  /** The declarations of the named types that the written ones use. */
  readonly aliases: string[] = [];
  readonly #nameCounts = new Map<string, number>();
  #root: unknown;
  #prefix: string[] = [];
  /** The targets of the current schema's references, with their names. */
  #named = new Map<unknown, string>();

  /** `prefix` starts the names of this schema's named types. */
  write(schema: unknown, prefix: string[]): string {
    this.#root = schema;
    this.#prefix = prefix;
    this.#named = new Map();
    const { text } = this.#type(schema, 0);
    // Writing one may name more, which this loop then reaches too.
    for (const [target, name] of this.#named)
      this.aliases.push(`${notesOn(target)}type ${name} = ${this.#type(target, 0).text};`);
    return text;
  }

  #type(schema: unknown, depth: number): Written {
    if (schema === false) return { text: 'never' };
    if (!isRecord(schema) || depth > MAX_DEPTH) return UNKNOWN;
    const typesOf = (members: unknown): Written[] =>
      listOf(members).map((member) => this.#type(member, depth + 1));
    const choices = [schema.anyOf, schema.oneOf].map(typesOf).filter((members) => members.length > 0);
    const type = intersectionOf([
      this.#reference(schema.$ref),
      this.#ownType(schema, depth),
      ...choices.map(unionOf),
      ...typesOf(schema.allOf),
    ]);
    return schema.nullable === true ? unionOf([type, { text: 'null' }]) : type;
  }

  #reference(reference: unknown): Written {
    const steps = typeof reference === 'string' ? stepsOf(reference) : undefined;
    if (!steps) return UNKNOWN;
    const target = steps.reduce((owner, step) => (Object(owner) as Schema)[step], this.#root);
    if (!isRecord(target)) return UNKNOWN;
    if (!this.#named.has(target)) {
      const name = toTypeName([...this.#prefix, ...steps.slice(-1)]);
      const count = (this.#nameCounts.get(name) ?? 0) + 1;
      this.#nameCounts.set(name, count);
      this.#named.set(target, count === 1 ? name : `${name}_${count}`);
    }
    return { text: this.#named.get(target) as string };
  }

  #ownType(schema: Schema, depth: number): Written {
    const values = 'const' in schema ? [schema.const] : schema.enum;
    if (Array.isArray(values)) return unionOf(values.map((value) => ({ text: literal(value) })));
    const members = typeNamesOf(schema).map((name): Written => {
      if (name === 'object') return { text: this.#object(schema, depth + 1) };
      if (name === 'array') return { text: this.#array(schema, depth + 1) };
      return { text: SCALARS.get(name as string) ?? UNKNOWN.text };
    });
    return members.length === 0 ? UNKNOWN : unionOf(members);
  }

  #array({ items, prefixItems, additionalItems, minItems, maxItems }: Schema, depth: number): string {
    const [first, rest] = Array.isArray(items) ? [items, additionalItems] : [listOf(prefixItems), items];
    const restType = `${wrapped(this.#type(rest, depth))}[]`;
    if (first.length === 0) return restType;
    const requiredCount = typeof minItems === 'number' ? minItems : first.length;
    const members = first.map((item, index) => {
      const type = this.#type(item, depth);
      return index < requiredCount ? type.text : `${wrapped(type)}?`;
    });
    if (rest && maxItems !== first.length) members.push(`...${restType}`);
    return `[${members.join(', ')}]`;
  }

  #object({ properties, required, additionalProperties, patternProperties }: Schema, depth: number): string {
    const requiredNames = new Set(listOf(required));
    const members = Object.entries(isRecord(properties) ? properties : {}).map(([key, member]) => {
      const mark = requiredNames.has(key) ? '' : '?';
      return `${notesOn(member)}${propertyKey(key)}${mark}: ${this.#type(member, depth).text}`;
    });
    const others = [additionalProperties, ...Object.values(Object(patternProperties) as Schema)].filter(
      Boolean,
    );
    if (members.length > 0)
      return `{ ${[...members, ...(others.length > 0 ? ['[key: string]: unknown'] : [])].join('; ')} }`;
    if (others.length > 0)
      return `Record<string, ${unionOf(others.map((other) => this.#type(other, depth))).text}>`;
    return properties === undefined && additionalProperties !== false ? 'Record<string, unknown>' : '{}';
  }
}
