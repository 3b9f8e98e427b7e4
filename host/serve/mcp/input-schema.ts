/**
 * Fits an operation's JSON Schema to MCP, where arguments are always an object. A peer wrote the schema, so
 * it is only ever copied here: compiled, one pattern could hang the host.
 * @module
 */
import type { Tool as Listing } from '@modelcontextprotocol/server';
import { isRecord } from '../../../shared/options.js';

type Schema = Record<string, unknown>;

interface ToolInput {
  schema: Listing['inputSchema'];
  /** Whether the operation's input is the argument `input`, rather than all the arguments. */
  isWrapped: boolean;
}

/** Deepest nesting of a listed schema, as JSON. Clients walk the list by recursion, and fail as a whole. */
export const MAX_SCHEMA_DEPTH = 100;

const WRAPPED_AT = '#/properties/input';

/** These stay at the top, since some clients follow no other pointers. */
const INTO_DEFINITIONS = /^#\/(\$defs|%24defs|definitions)\//;

const REFERENCE_KEYWORDS = ['$ref', '$dynamicRef'];
const DATA_KEYWORDS = ['const', 'enum', 'default', 'examples'];
const KEYWORDS_OF_NAMED_SCHEMAS = [
  'properties',
  'patternProperties',
  'dependentSchemas',
  'dependencies',
  '$defs',
  'definitions',
];

export const ANY_INPUT = { description: 'Any JSON value. Leave it out if no input is needed.' };

export function isTooDeep(value: unknown, levelsLeft = MAX_SCHEMA_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levelsLeft === 0 || Object.values(value).some((member) => isTooDeep(member, levelsLeft - 1));
}

/** A client refuses the whole list of tools if one schema's top has another shape. */
function isListable(schema: Schema): schema is Listing['inputSchema'] {
  const { type, $schema = '', properties = {}, required = [] } = schema;
  const hasProperties = isRecord(properties) && Object.values(properties).every(isRecord);
  const hasRequired = Array.isArray(required) && required.every((name) => typeof name === 'string');
  return type === 'object' && typeof $schema === 'string' && hasProperties && hasRequired;
}

/** Pointers inside such a schema start at that schema, wherever it is put. */
function hasOwnBase({ $id }: Schema): boolean {
  return typeof $id === 'string' && $id !== '' && !$id.startsWith('#');
}

function mapValues(record: Schema, change: (value: unknown, key: string) => unknown): Schema {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}

function movePointer(reference: string): string {
  const isPointer = reference === '#' || reference.startsWith('#/');
  return isPointer && !INTO_DEFINITIONS.test(reference) ? WRAPPED_AT + reference.slice(1) : reference;
}

function moveKeyword(value: unknown, keyword: string): unknown {
  if (DATA_KEYWORDS.includes(keyword)) return value;
  if (REFERENCE_KEYWORDS.includes(keyword) && typeof value === 'string') return movePointer(value);
  if (KEYWORDS_OF_NAMED_SCHEMAS.includes(keyword) && isRecord(value)) return mapValues(value, moveSchema);
  return moveSchema(value);
}

function moveSchema(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(moveSchema);
  return isRecord(schema) && !hasOwnBase(schema) ? mapValues(schema, moveKeyword) : schema;
}

function wrap(input: Schema, top: Schema): ToolInput {
  const schema = { ...top, type: 'object', properties: { input }, additionalProperties: false };
  return { schema: schema as Listing['inputSchema'], isWrapped: true };
}

/** `schema` must not be too deep. */
export function toolInputOf(schema: Schema | undefined): ToolInput {
  if (schema === undefined) return wrap(ANY_INPUT, {});
  if (isListable(schema)) return { schema, isWrapped: false };

  const top = {
    $schema: typeof schema.$schema === 'string' ? schema.$schema : undefined,
    required: 'default' in schema ? undefined : ['input'],
  };
  if (hasOwnBase(schema)) return wrap(schema, top);
  const { $defs, definitions, ...input } = mapValues(schema, moveKeyword);
  delete input.$schema;
  return wrap(input, { ...top, $defs, definitions });
}
