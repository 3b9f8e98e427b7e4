/**
 * Follows the pointers in a JSON Schema, and keeps them right when the schema is put inside another.
 * @module
 */
import { isRecord } from '../../../../shared/options.js';

export type Schema = Record<string, unknown>;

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

/** Pointers inside such a schema start at that schema, wherever it is put. */
export function hasOwnBase({ $id }: Schema): boolean {
  return typeof $id === 'string' && $id !== '' && !$id.startsWith('#');
}

export function mapValues(record: Schema, change: (value: unknown, key: string) => unknown): Schema {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}

function isPointer(reference: unknown): reference is string {
  return typeof reference === 'string' && (reference === '#' || reference.startsWith('#/'));
}

/** What a `$ref` leads to, if it is a pointer into `root`. */
export function follow(reference: unknown, root: Schema): unknown {
  if (!isPointer(reference)) return undefined;
  let found: unknown = root;
  try {
    for (const step of decodeURIComponent(reference).split('/').slice(1)) {
      const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
      found = Object.hasOwn(Object(found) as object, key) ? (found as Schema)[key] : undefined;
    }
  } catch {
    // The pointer is not valid as a URI.
    return undefined;
  }
  return found;
}

/** A copy of `root` whose pointers are right once it stands at `place`, with its definitions left at the top. */
export function movePointers(root: Schema, place: string): Schema {
  function moveKeyword(value: unknown, keyword: string): unknown {
    if (DATA_KEYWORDS.includes(keyword)) return value;
    if (REFERENCE_KEYWORDS.includes(keyword) && isPointer(value))
      return INTO_DEFINITIONS.test(value) ? value : place + value.slice(1);
    if (KEYWORDS_OF_NAMED_SCHEMAS.includes(keyword) && isRecord(value)) return mapValues(value, moveSchema);
    return moveSchema(value);
  }

  function moveSchema(schema: unknown): unknown {
    if (Array.isArray(schema)) return schema.map(moveSchema);
    return isRecord(schema) && !hasOwnBase(schema) ? mapValues(schema, moveKeyword) : schema;
  }

  return mapValues(root, moveKeyword);
}
