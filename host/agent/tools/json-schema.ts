/**
 * Checks a value against a JSON Schema. A script chooses the value and an MCP server may have written the schema, and
 * together they can make one pattern run for hours. So each check has a time limit, which V8 enforces.
 * @module
 */
import { createContext, Script } from 'node:vm';
import { Validator, type OutputUnit, type Schema } from '@cfworker/json-schema';
import { messageOf } from '../../../shared/errors.js';
import { isRecord } from '../../../shared/options.js';

export type JsonSchema = Record<string, unknown> | boolean;

export interface Issue {
  path: PropertyKey[];
  message: string;
}

/** A check blocks the application's thread. These bound one check, and all the checks of one script. */
const MAX_CHECK_MS = 500;
const MAX_SCRIPT_CHECKS_MS = 2000;

/** An error under one of these keywords only says that a deeper one follows. */
const CONTAINERS =
  /^(\$ref|allOf|if|items|prefixItems|additionalItems|(pattern|additional|unevaluated)?properties)$/i;

/** Other languages allow a backslash before any punctuation. A Unicode pattern in JavaScript does not. */
const ESCAPED_PUNCTUATION = /\\([!-/:-@[-`{-~ ])/g;

const callWork = new Script('work()');
let workContext: { work?: (() => unknown) | undefined } | undefined;

/** The time that one script's checks have left. */
export class CheckBudget {
  #leftMs = MAX_SCRIPT_CHECKS_MS;

  spend<Result>(work: () => Result): Result {
    if (this.#leftMs <= 0) throw new Error("checking this script's inputs has taken too long");
    workContext ??= createContext();
    workContext.work = work;
    const startedAt = performance.now();
    try {
      return callWork.runInContext(workContext, { timeout: MAX_CHECK_MS }) as Result;
    } catch (error) {
      const isTimeout = isRecord(error) && error.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
      throw isTimeout ? new Error(`the check took more than ${MAX_CHECK_MS} ms; pass less at once`) : error;
    } finally {
      workContext.work = undefined;
      this.#leftMs -= performance.now() - startedAt;
    }
  }
}

function toHexEscape(_escape: string, character: string): string {
  return `\\x${character.charCodeAt(0).toString(16)}`;
}

/** Rewrites what schemas from OpenAPI 3.0 and from other languages say in their own way. */
function modernise(key: string, value: unknown): unknown {
  if (key === 'pattern' && typeof value === 'string') return value.replace(ESCAPED_PUNCTUATION, toHexEscape);
  if (!isRecord(value)) return value;
  if (value.nullable === true && value.type !== undefined) value.type = [value.type, 'null'].flat();
  if (typeof value.required === 'boolean' && value.type !== undefined) delete value.required;
  for (const [flag, bound] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (typeof value[flag] === 'boolean') value[flag] = value[flag] ? value[bound] : undefined;
  }
  return value;
}

function issueOf({ instanceLocation, keyword, error }: OutputUnit): Issue {
  const path = instanceLocation.split('/').slice(1).map(decodeURIComponent);
  const message =
    keyword === 'false' ? 'This is not allowed here.' : error.replace(/^Instance\b/, 'The value');
  return { path, message };
}

/** The check gives no issue for a valid value. A schema that cannot be used refuses every value. */
export function jsonSchemaCheck(schema: JsonSchema): (value: unknown, budget: CheckBudget) => Issue[] {
  let validator: Validator | undefined;
  function check(value: unknown): OutputUnit[] {
    validator ??= new Validator(JSON.parse(JSON.stringify(schema), modernise) as Schema, '2020-12');
    const { valid, errors } = validator.validate(value ?? null);
    const causes = errors.filter(({ keyword }) => !CONTAINERS.test(keyword));
    return valid || causes.length > 0 ? causes : errors;
  }
  return (value, budget) => {
    try {
      return budget.spend(() => check(value)).map(issueOf);
    } catch (error) {
      return [{ path: [], message: `It could not be checked: ${messageOf(error).split('\n')[0]}` }];
    }
  };
}
