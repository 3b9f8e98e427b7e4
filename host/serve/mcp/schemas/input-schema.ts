/**
 * Fits an operation's JSON Schema to MCP, where arguments are always an object, and to strict clients. A peer wrote
 * the schema, so it is only ever read here: compiled, one pattern could hang the host.
 * @module
 */
import type { Tool as Listing } from '@modelcontextprotocol/server';
import { isRecord } from '../../../../shared/options.js';
import { ANY_INPUT } from '../../../agent/script-input.js';
import { flatten } from './flatten.js';
import { hasOwnBase, mapValues, movePointers, type Schema } from './pointers.js';
import { allows, SchemaTypes, stateTypes, typeOf } from './types.js';

interface ToolInput {
  schema: Listing['inputSchema'];
  /** Whether the operation's input is the argument `input`, rather than all the arguments. */
  isWrapped: boolean;
}

/** Deepest nesting of a listed schema, as JSON. Clients walk the list by recursion, and fail as a whole. */
export const MAX_SCHEMA_DEPTH = 100;

export function isTooDeep(value: unknown, levelsLeft = MAX_SCHEMA_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levelsLeft === 0 || Object.values(value).some((member) => isTooDeep(member, levelsLeft - 1));
}

/** A client refuses the whole list of tools if one schema's top has another shape. */
function isListable(schema: Schema): boolean {
  const { type, $schema = '', properties = {}, required = [] } = schema;
  const hasProperties = isRecord(properties) && Object.values(properties).every(isRecord);
  const hasRequired = Array.isArray(required) && required.every((name) => typeof name === 'string');
  return type === 'object' && typeof $schema === 'string' && hasProperties && hasRequired;
}

function around(input: object, top: Schema = {}): Schema {
  return { ...top, type: 'object', properties: { input }, additionalProperties: false };
}

function wrap(schema: Schema): Schema {
  const top = {
    $schema: typeof schema.$schema === 'string' ? schema.$schema : undefined,
    required: 'default' in schema ? undefined : ['input'],
  };
  if (hasOwnBase(schema)) return around(schema, top);
  const { $defs, definitions, ...input } = movePointers(schema, '#/properties/input');
  delete input.$schema;
  return around(input, { ...top, $defs, definitions });
}

/** `schema` must not be too deep. */
export function toolInputOf(schema: Schema | undefined): ToolInput {
  if (schema === undefined) return { schema: around(ANY_INPUT) as Listing['inputSchema'], isWrapped: true };
  const isWrapped = !isListable(schema);
  // Some model providers refuse an object with no `properties` at the top.
  const object = isWrapped ? wrap(schema) : { properties: {}, ...flatten(schema) };
  return { schema: stateTypes(object) as Listing['inputSchema'], isWrapped };
}

function parsedOrSame(text: string, allowed: readonly string[]): unknown {
  try {
    const value: unknown = JSON.parse(text);
    return allows(allowed, typeOf(value)) ? value : text;
  } catch {
    // The operation's contract will say what is wrong with the text.
    return text;
  }
}

/** Some clients send an argument as JSON text. Text is parsed only where the listed schema allows no string. */
export function parseJsonText(args: Record<string, unknown>, schema: Listing['inputSchema']): Schema {
  const types = new SchemaTypes(schema);
  return mapValues(args, (value, name) => {
    if (typeof value !== 'string') return value;
    const allowed = types.of(schema.properties?.[name]);
    return allowed.includes('string') ? value : parsedOrSame(value, allowed);
  });
}
