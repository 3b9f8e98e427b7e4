/**
 * Checks a document's value against a zod schema, with readable messages. Use `z.strictObject` for each mapping.
 * @module
 */
import { z } from 'zod';
import { isRecord, suggest, type Rule } from '../../../shared/options.js';
import { MAX_PROBLEMS, type FieldPath, type Problem } from './problems.js';

const KINDS: Record<string, string> = {
  object: 'a mapping of fields',
  record: 'a mapping of names',
  array: 'a list',
  string: 'text',
  number: 'a number',
  boolean: 'true or false',
};

/** A schema that checks a field with the library's own rule for it. `jsonSchema` describes the field to editors. */
export function byRule<Value>(rule: Rule, description: string, jsonSchema: object): z.ZodType<Value> {
  const error = `must be ${rule.expected}`;
  const schema = z.unknown().refine((value) => rule.accepts(value), { error, params: { showsValue: true } });
  return schema.meta({ ...jsonSchema, description: `${description} It ${error}.` }) as z.ZodType<Value>;
}

function lowerCased(written: unknown): unknown {
  if (typeof written === 'string') return written.toLowerCase();
  if (!isRecord(written)) return written;
  return Object.fromEntries(Object.entries(written).map(([name, value]) => [name, lowerCased(value)]));
}

/** For a word of a fixed set, or a mapping of names to such words. */
export function inAnyCase<Value>(schema: z.ZodType<Value>): z.ZodType<Value> {
  return z.preprocess(lowerCased, schema);
}

function messageFor(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_value') return `must be one of ${issue.values.map(String).join(', ')}`;
  if (issue.code === 'too_small' && issue.minimum === 1 && issue.origin !== 'number')
    return 'must not be empty';
  if (issue.code !== 'invalid_type') return undefined;
  const fields = issue.inst instanceof z.ZodObject ? `: ${Object.keys(issue.inst.shape).join(', ')}` : '';
  const kind = (KINDS[issue.expected] ?? issue.expected) + fields;
  if (issue.input === undefined) return `is missing; add it, as ${kind}`;
  return issue.input === null ? `is empty, and must be ${kind}` : `must be ${kind}`;
}

function* problemsOf(issues: z.core.$ZodIssue[], knownFields: Map<unknown, string[]>): Generator<Problem> {
  for (const issue of issues) {
    const path = issue.path as FieldPath;
    if (issue.code === 'unrecognized_keys') {
      const known = knownFields.get(issue.keys) ?? [];
      for (const name of issue.keys) {
        const lacksSpace = known.some((field) => name.startsWith(`${field}:`));
        const advice = lacksSpace ? 'put a space after its colon' : suggest(name, known);
        yield { path: [...path, name], problem: `unknown field; ${advice}` };
      }
    } else if (issue.code === 'invalid_key') {
      yield { path, problem: issue.issues[0]?.message ?? issue.message };
    } else {
      const showsValue =
        issue.code === 'invalid_value' || (issue.code === 'custom' && !!issue.params?.showsValue);
      yield { path, problem: issue.message, showsValue };
    }
  }
}

/** A field that is missing beside an unknown one is most likely the same mistake, which the other explains. */
function withoutDuplicates(issues: z.core.$ZodIssue[]): z.core.$ZodIssue[] {
  const unknown = issues.filter(({ code }) => code === 'unrecognized_keys');
  const parents = new Set(unknown.map(({ path }) => JSON.stringify(path)));
  return issues.filter(
    ({ code, path, input }) =>
      code === 'unrecognized_keys' || input !== undefined || !parents.has(JSON.stringify(path.slice(0, -1))),
  );
}

export function checkValue<Value>(
  value: unknown,
  schema: z.ZodType<Value>,
): { value: Value } | { problems: Problem[] } {
  // zod gives an issue's schema only to the `error` callback, so the known fields are collected there.
  const knownFields = new Map<unknown, string[]>();
  const result = schema.safeParse(value, {
    reportInput: true,
    error(issue) {
      if (issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject) {
        knownFields.set(issue.keys, Object.keys(issue.inst.shape));
      }
      return messageFor(issue);
    },
  });
  if (result.success) return { value: result.data };
  const problems: Problem[] = [];
  for (const problem of problemsOf(withoutDuplicates(result.error.issues), knownFields)) {
    if (problems.push(problem) === MAX_PROBLEMS) break;
  }
  return { problems };
}
