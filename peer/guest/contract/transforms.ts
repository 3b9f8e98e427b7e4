/**
 * Tells whether a schema returns its input unchanged. Standard Schema does not say, and a JSON Schema does not show a
 * coercion, so this reads zod's own definitions. For any other library the answer is `unknown`.
 * @module
 */
import type { SchemaEffect } from '../../../shared/contract-texts.js';
import type { StandardSchema } from './standard-schema.js';

interface ZodPart {
  _zod?: { def?: ZodDefinition };
}

interface ZodDefinition {
  type?: string;
  check?: string;
  coerce?: boolean;
  checks?: ZodPart[];
  shape?: Record<string, ZodPart>;
  options?: ZodPart[];
  items?: ZodPart[];
  [member: string]: unknown;
}

const ONLY_CHECKS = [
  ...['number', 'boolean', 'string', 'literal', 'enum', 'null', 'undefined', 'any', 'unknown', 'never'],
  ...['object', 'array', 'tuple', 'record', 'union', 'intersection'],
  ...['optional', 'nonoptional', 'nullable', 'readonly'],
];
const DEFAULTS = ['default', 'prefault', 'catch'];
const TRANSFORMS = ['pipe', 'transform'];

const INNER_SCHEMAS = ['innerType', 'catchall', 'element', 'rest', 'keyType', 'valueType', 'left', 'right'];

function ownEffect({ type = '', coerce, checks = [] }: ZodDefinition): SchemaEffect | undefined {
  if (DEFAULTS.includes(type)) return 'defaults';
  const overwrites = checks.some((check) => check._zod?.def?.check === 'overwrite');
  if (TRANSFORMS.includes(type) || coerce || overwrites) return 'transforms';
  return ONLY_CHECKS.includes(type) ? undefined : 'unknown';
}

function partsOf(definition: ZodDefinition): ZodPart[] {
  const { shape = {}, options = [], items = [] } = definition;
  const inner = INNER_SCHEMAS.flatMap((member) => (definition[member] as ZodPart | null | undefined) ?? []);
  return [...Object.values(shape), ...options, ...items, ...inner];
}

export function effectOf(schema: StandardSchema): SchemaEffect {
  // Iterating a set also visits what is added meanwhile, and visits a recursive schema only once.
  const parts = new Set([schema as ZodPart]);
  for (const part of parts) {
    const definition = part._zod?.def;
    if (!definition) return 'unknown';
    const effect = ownEffect(definition);
    if (effect) return effect;
    for (const inner of partsOf(definition)) parts.add(inner);
  }
  return 'none';
}
