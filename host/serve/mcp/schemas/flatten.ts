/**
 * Rewrites an object's schema with no `oneOf` or its kin at the top, where model providers refuse them. The branches'
 * properties are listed together. The result is looser, which is safe since the sandbox checks the real schema. It is
 * stricter in one way: a branch is taken not to expect another's property, unless it says that it takes any.
 * @module
 */
import { isRecord } from '../../../../shared/options.js';
import { boundReason } from '../../../../shared/reason.js';
import { follow, hasOwnBase, movePointers, type Schema } from './pointers.js';

const REFUSED_AT_TOP = ['oneOf', 'anyOf', 'allOf', '$ref', 'not', 'if', 'then', 'else', 'enum', 'const'];

const DESCRIBES_PROPERTIES = ['properties', 'additionalProperties', 'oneOf', 'anyOf', 'allOf', '$ref'];

/** Most branches that are read. A few references can stand for very many, and the rest then add no property. */
const MAX_BRANCHES = 500;

const MAX_FORMS_BYTES = 2048;

const ANYTHING: Schema = {};

/** What a schema says of an object's properties. */
interface Shape {
  /** For each name, the schemas of which its value meets at least one. */
  properties: Map<string, Set<Schema>>;
  required: Set<string>;
  /** Whether it expects properties that it does not name. */
  isOpen: boolean;
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function ownShape(schema: Schema): Shape {
  const { properties, required, additionalProperties, patternProperties } = schema;
  const namesNone = !DESCRIBES_PROPERTIES.some((keyword) => keyword in schema);
  const entries = Object.entries(isRecord(properties) ? properties : {}).filter(
    ([, value]) => value !== false,
  );
  return {
    properties: new Map(
      entries.map(([name, value]) => [name, new Set([isRecord(value) ? value : ANYTHING])]),
    ),
    required: new Set(listOf(required).filter((name) => typeof name === 'string')),
    isOpen: namesNone || Boolean(additionalProperties) || patternProperties !== undefined,
  };
}

/** Where several parts describe a property, the first stands for them all. */
function allOf(parts: Shape[]): Shape {
  const properties: Shape['properties'] = new Map();
  for (const [name, schemas] of parts.flatMap((part) => [...part.properties])) {
    if (!properties.has(name)) properties.set(name, schemas);
  }
  const required = new Set(parts.flatMap((part) => [...part.required]));
  return { properties, required, isOpen: parts.some(({ isOpen }) => isOpen) };
}

function anyOf(branches: Shape[]): Shape {
  const properties: Shape['properties'] = new Map();
  for (const [name, schemas] of branches.flatMap((branch) => [...branch.properties])) {
    const known = properties.get(name) ?? new Set();
    for (const schema of schemas) known.add(schema);
    properties.set(name, known);
  }
  const open = branches.filter(({ isOpen }) => isOpen);
  for (const [name, schemas] of properties) {
    if (open.some((branch) => !branch.properties.has(name))) schemas.add(ANYTHING);
  }
  const required = [...(branches[0]?.required ?? [])].filter((name) =>
    branches.every((branch) => branch.required.has(name)),
  );
  return { properties, required: new Set(required), isOpen: open.length > 0 };
}

/** Such as `{ kind: "circle", radius, colour? }`. */
function describeForm({ properties, required }: Shape): string {
  const members = [...new Set([...properties.keys(), ...required])].map((name) => {
    const [schema = ANYTHING, other] = properties.get(name) ?? [];
    const value = !other && 'const' in schema ? `: ${JSON.stringify(schema.const)}` : '';
    return `${name}${required.has(name) ? '' : '?'}${value}`;
  });
  return `{ ${members.join(', ')} }`;
}

class ShapeReader {
  /** The branches of the last union that was read, which is the outermost. */
  forms: Shape[] = [];
  #branchesLeft = MAX_BRANCHES;

  constructor(readonly root: Schema) {}

  read(schema: unknown): Shape {
    this.#branchesLeft -= 1;
    if (!isRecord(schema) || this.#branchesLeft < 0 || (schema !== this.root && hasOwnBase(schema)))
      return ownShape({ additionalProperties: schema !== false });
    const parts = [ownShape(schema), ...listOf(schema.allOf).map((part) => this.read(part))];
    if ('$ref' in schema) parts.push(this.read(follow(schema.$ref, this.root)));
    for (const branches of [schema.oneOf, schema.anyOf]) {
      if (!Array.isArray(branches)) continue;
      this.forms = branches.map((branch) => this.read(branch));
      parts.push(anyOf(this.forms));
    }
    return allOf(parts);
  }
}

function propertyOf(schemas: Set<Schema>): Schema {
  if (schemas.has(ANYTHING)) return {};
  const distinct = [...new Map([...schemas].map((schema) => [JSON.stringify(schema), schema])).values()];
  return distinct.length === 1 ? distinct[0]! : { anyOf: distinct };
}

function without(schema: Schema, keywords: string[]): Schema {
  return Object.fromEntries(Object.entries(schema).filter(([keyword]) => !keywords.includes(keyword)));
}

/** If a pointer leads into the top of the schema, the top is kept as a definition, and the pointer leads there. */
function withTopAsDefinition(schema: Schema): Schema {
  const existing = isRecord(schema.$defs) ? schema.$defs : {};
  let name = 'arguments';
  for (let count = 2; Object.hasOwn(existing, name); count += 1) name = `arguments${count}`;
  const moved = movePointers(schema, `#/$defs/${name}`);
  if (JSON.stringify(moved) === JSON.stringify(schema)) return schema;
  const top = without(moved, ['$schema', '$id', '$defs', 'definitions']);
  return { ...moved, $defs: { ...(isRecord(moved.$defs) && moved.$defs), [name]: top } };
}

/** `schema` has `type: "object"`. */
export function flatten(schema: Schema): Schema {
  if (!REFUSED_AT_TOP.some((keyword) => keyword in schema)) return schema;
  const root = withTopAsDefinition(schema);
  const reader = new ShapeReader(root);
  const { properties, required } = reader.read(root);
  const flat: Schema = {
    ...without(root, [...REFUSED_AT_TOP, 'unevaluatedProperties']),
    properties: Object.fromEntries([...properties].map(([name, schemas]) => [name, propertyOf(schemas)])),
    required: [...required],
  };
  if (reader.forms.length < 2) return flat;
  const forms = boundReason(reader.forms.map(describeForm).join(' or '), MAX_FORMS_BYTES);
  const own = typeof root.description === 'string' ? `${root.description}\n` : '';
  return { ...flat, description: `${own}The arguments take one of these forms: ${forms}` };
}
