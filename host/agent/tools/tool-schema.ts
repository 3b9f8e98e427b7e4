/**
 * Gives one form to the kinds of schema that a tool may have: JSON Schema, Standard Schema, and the AI SDK's own.
 * @module
 */
import { toJSONSchema, type $ZodType } from 'zod/v4/core';
import { zodToJsonSchema } from 'zod-to-json-schema';
import { messageOf } from '../../../shared/errors.js';
import { isRecord } from '../../../shared/options.js';
import { jsonSchemaCheck, type CheckBudget, type Issue, type JsonSchema } from './json-schema.js';

type Side = 'input' | 'output';

/** `value` is what the tool must get, with the schema's defaults and transforms. */
type Checked = { value: unknown; issues?: undefined } | { issues: Issue[] };

export interface ToolSchema {
  /** For the declarations. It is `true`, which allows anything, if the schema has no such form at hand. */
  toJson(): JsonSchema;
  check(value: unknown, budget: CheckBudget): Promise<Checked>;
}

interface StandardIssue {
  message: string;
  path?: (PropertyKey | { key: PropertyKey })[];
}

type StandardResult = { value: unknown; issues?: undefined } | { issues: StandardIssue[] };

interface StandardSchema {
  '~standard': {
    vendor: string;
    validate(value: unknown): StandardResult | Promise<StandardResult>;
    jsonSchema?: Record<Side, (options: { target: string }) => JsonSchema>;
  };
}

type SdkResult = { success: true; value: unknown } | { success: false; error: unknown };

interface SdkSchema {
  jsonSchema: JsonSchema | PromiseLike<JsonSchema>;
  validate?: (value: unknown) => SdkResult | PromiseLike<SdkResult>;
}

const SDK_MARK = Symbol.for('vercel.ai.schema');

function issueOf({ message, path = [] }: StandardIssue): Issue {
  return { message, path: path.map((step) => (typeof step === 'object' ? step.key : step)) };
}

/** A schema that JSON Schema cannot express is still checked, so only its declaration is the poorer. */
function orAnything(convert: () => JsonSchema | undefined): JsonSchema {
  try {
    return convert() ?? true;
  } catch {
    return true;
  }
}

/** A date or a bigint crosses as a string. */
function declareAsText({ zodSchema, jsonSchema }: { zodSchema: $ZodType; jsonSchema: object }): void {
  const { type } = zodSchema._zod.def;
  if (type === 'date') Object.assign(jsonSchema, { type: 'string', format: 'date-time' });
  if (type === 'bigint') Object.assign(jsonSchema, { type: 'string' });
}

function convertStandard(schema: StandardSchema, side: Side): JsonSchema | undefined {
  const { vendor, jsonSchema } = schema['~standard'];
  if ('_zod' in schema)
    return toJSONSchema(schema as unknown as $ZodType, {
      io: side,
      unrepresentable: 'any',
      override: declareAsText,
    });
  if (jsonSchema || vendor !== 'zod') return jsonSchema?.[side]({ target: 'draft-07' });
  // Version 3 of zod has no conversion of its own.
  return zodToJsonSchema(schema as unknown as Parameters<typeof zodToJsonSchema>[0], { pipeStrategy: side });
}

function fromStandard(schema: StandardSchema, side: Side): ToolSchema {
  let json: JsonSchema | undefined;
  return {
    toJson: () => (json ??= orAnything(() => convertStandard(schema, side))),
    async check(value) {
      const result = await schema['~standard'].validate(value);
      return result.issues ? { issues: result.issues.map(issueOf) } : { value: result.value };
    },
  };
}

function fromJson(schema: JsonSchema): ToolSchema {
  const findIssues = jsonSchemaCheck(schema);
  return {
    toJson: () => schema,
    check(value, budget) {
      const issues = findIssues(value, budget);
      return Promise.resolve(issues.length > 0 ? { issues } : { value });
    },
  };
}

/** The AI SDK does not check a `jsonSchema()` that has no `validate`. Here its JSON Schema is checked instead. */
function fromSdk(schema: SdkSchema): ToolSchema {
  let plain: ToolSchema | undefined;
  return {
    toJson() {
      const json = orAnything(() => schema.jsonSchema as JsonSchema);
      return isRecord(json) && typeof json.then === 'function' ? true : json;
    },
    async check(value, budget) {
      if (!schema.validate) return (plain ??= fromJson(await schema.jsonSchema)).check(value, budget);
      const result = await schema.validate(value);
      if (result.success) return { value: result.value };
      const { issues } = Object(result.error) as { issues?: StandardIssue[] };
      return {
        issues: Array.isArray(issues)
          ? issues.map(issueOf)
          : [{ path: [], message: messageOf(result.error) }],
      };
    },
  };
}

/** As a JSON Schema, an object of zod fields or an instance of an unknown library would allow every value. */
function isJsonSchema(schema: object): boolean {
  const prototype = Reflect.getPrototypeOf(schema);
  if (Array.isArray(schema) || (prototype !== null && Reflect.getPrototypeOf(prototype) !== null))
    return false;
  return !Object.values(schema).some(
    (member) => typeof member === 'function' || '~standard' in Object(member),
  );
}

/** Gives nothing if `schema` is of no known kind. */
export function toolSchemaOf(schema: unknown, side: Side): ToolSchema | undefined {
  if (typeof schema === 'boolean') return fromJson(schema);
  if (Object(schema) !== schema) return undefined;
  const given = schema as object;
  if (SDK_MARK in given) return fromSdk(given as unknown as SdkSchema);
  if ('~standard' in given) return fromStandard(given as StandardSchema, side);
  // The AI SDK's `lazySchema` is a function that gives the schema.
  if (typeof given === 'function') return toolSchemaOf((given as () => unknown)(), side);
  return isJsonSchema(given) ? fromJson(given as JsonSchema) : undefined;
}
