/**
 * Reconciles a contract's schemas with its proof, since the prover knows nothing of schemas.
 * @module
 */
import { isRecord } from '../../shared/options.js';
import { parseFunction } from './proof/kernel/parse.js';

const SAMPLES = new Map<unknown, unknown>([
  ['string', 'a'],
  ['boolean', false],
  ['array', []],
  ['null', null],
]);

function* recordsIn(root: unknown): Generator<Record<string, unknown>> {
  const values = [root];
  for (const value of values) {
    if (isRecord(value)) yield value;
    if (typeof value === 'object' && value !== null)
      for (const member of Object.values(value)) values.push(member);
  }
}

function sampleOf(schema: unknown): unknown {
  if (!isRecord(schema)) return null;
  if (Array.isArray(schema.enum)) return schema.enum[0];
  if ('const' in schema) return schema.const;
  if (schema.type === 'object') return withRequiredFields({}, schema);
  if (SAMPLES.has(schema.type)) return SAMPLES.get(schema.type);
  return typeof schema.minimum === 'number' ? Math.max(schema.minimum, 1) : 1;
}

/** A counterexample has only the fields that the clauses read. A schema may refuse it for lack of the others. */
export function withRequiredFields(input: unknown, schema: unknown): unknown {
  if (!isRecord(input) || !isRecord(schema) || !isRecord(schema.properties)) return input;
  const required: unknown[] = Array.isArray(schema.required) ? schema.required : [];
  const fields = Object.entries(schema.properties).filter(([name]) => required.includes(name));
  return { ...Object.fromEntries(fields.map(([name, field]) => [name, sampleOf(field)])), ...input };
}

/**
 * Finds a field of an object in `run` that the output schema does not name. The schema would strip that field, but a
 * proved result is returned as it is. `run` must be inside the theory.
 */
export function unnamedField(run: string, outputSchema: unknown): string | undefined {
  const schemas = [...recordsIn(outputSchema)].map(({ properties }) => properties).filter(isRecord);
  if (schemas.length === 0) return undefined;
  const named = new Set(schemas.flatMap((properties) => Object.keys(properties)));
  const objects = [...recordsIn(parseFunction('run', run).node)].filter(
    ({ type }) => type === 'ObjectExpression',
  );
  const keys = objects.flatMap(
    ({ properties }) => properties as { key?: { name?: string; value?: unknown } }[],
  );
  return keys.map(({ key }) => key?.name ?? String(key?.value)).find((name) => !named.has(name));
}
