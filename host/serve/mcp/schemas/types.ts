/**
 * Works out which JSON types a schema allows, and states them. Some clients refuse a property with no `type` or an
 * array with no `items`, and others send such a property as JSON text.
 * @module
 */
import { isRecord } from '../../../../shared/options.js';
import { ANY_INPUT } from '../../../agent/script-input.js';
import { follow, hasOwnBase, mapValues, type Schema } from './pointers.js';

const EVERY_TYPE: readonly string[] = ANY_INPUT.type;

/** Most schemas that are followed within each other. One that is further away may be of any type. */
const MAX_STEPS = 100;

export function typeOf(value: unknown): string {
  if (value === null) return 'null';
  if (Number.isInteger(value)) return 'integer';
  return Array.isArray(value) ? 'array' : typeof value;
}

export function allows(types: readonly string[], type: string): boolean {
  return types.includes(type) || (type === 'integer' && types.includes('number'));
}

function either(lists: (readonly string[])[]): readonly string[] {
  const types = [...new Set(lists.flat())];
  return types.includes('number') ? types.filter((type) => type !== 'integer') : types;
}

function both(first: readonly string[], second: readonly string[]): readonly string[] {
  return either([first.filter((type) => allows(second, type)), second.filter((type) => allows(first, type))]);
}

/** The types of the schemas inside one root. An answer may have too many types, and never has too few. */
export class SchemaTypes {
  readonly #known = new Map<Schema, readonly string[]>();

  constructor(readonly root: Schema) {}

  of(schema: unknown, stepsLeft = MAX_STEPS): readonly string[] {
    if (schema === false) return [];
    if (!isRecord(schema) || stepsLeft === 0) return EVERY_TYPE;
    if (!this.#known.has(schema)) {
      // This is the answer for a schema that leads back to itself.
      this.#known.set(schema, EVERY_TYPE);
      const inside = schema !== this.root && hasOwnBase(schema) ? new SchemaTypes(schema) : this;
      this.#known.set(schema, inside.#derive(schema, stepsLeft - 1));
    }
    return this.#known.get(schema)!;
  }

  #derive(schema: Schema, stepsLeft: number): readonly string[] {
    const { type, enum: values, $ref, allOf, anyOf, oneOf } = schema;
    if (type !== undefined) return [...EVERY_TYPE, 'integer'].filter((each) => [type].flat().includes(each));
    const typesOf = (part: unknown): readonly string[] => this.of(part, stepsLeft);
    const bounds = [typesOf(follow($ref, this.root))];
    if ('const' in schema) bounds.push([typeOf(schema.const)]);
    if (Array.isArray(values)) bounds.push(either([values.map(typeOf)]));
    if (Array.isArray(allOf)) bounds.push(allOf.map(typesOf).reduce(both, EVERY_TYPE));
    for (const branches of [anyOf, oneOf]) {
      if (Array.isArray(branches)) bounds.push(either(branches.map(typesOf)));
    }
    return bounds.reduce(both);
  }
}

/** Only a property is given the list of every type, since an array's `items` would need `items` without end. */
function withType(schema: unknown, types: SchemaTypes, isProperty: boolean): unknown {
  if (!isRecord(schema)) return schema;
  const allowed = types.of(schema);
  const isWorthStating =
    allowed.length > 0 && (isProperty || !EVERY_TYPE.every((type) => allows(allowed, type)));
  const type = schema.type ?? (allowed.length === 1 ? allowed[0] : allowed);
  return stateInside(schema, types, isWorthStating ? { type } : {});
}

function stateInside(schema: Schema, outer: SchemaTypes, added: Schema = {}): Schema {
  const types = schema !== outer.root && hasOwnBase(schema) ? new SchemaTypes(schema) : outer;
  const inBranch = (branch: unknown): unknown => (isRecord(branch) ? stateInside(branch, types) : branch);
  const inItem = (item: unknown): unknown => withType(item, types, false);
  const stated = mapValues({ ...added, ...schema }, (value, keyword) => {
    switch (keyword) {
      case 'properties':
        return isRecord(value) ? mapValues(value, (property) => withType(property, types, true)) : value;
      case '$defs':
      case 'definitions':
        return isRecord(value) ? mapValues(value, inItem) : value;
      case 'items':
      case 'prefixItems':
      case 'additionalProperties':
        return Array.isArray(value) ? value.map(inItem) : inItem(value);
      case 'allOf':
      case 'anyOf':
      case 'oneOf':
        return Array.isArray(value) ? value.map(inBranch) : value;
      default:
        return value;
    }
  });
  const lacksItems =
    [stated.type].flat().includes('array') && !('items' in stated || 'unevaluatedItems' in stated);
  return lacksItems ? { ...stated, items: {} } : stated;
}

/** A copy of `root` that has a `type` for each property, and `items` for each array. It accepts all that `root` does. */
export function stateTypes(root: Schema): Schema {
  return stateInside(root, new SchemaTypes(root));
}
