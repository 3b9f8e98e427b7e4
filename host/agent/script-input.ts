/**
 * The arguments that a model gives to a tool: the schema of a script's, and how to read them.
 * @module
 */
import { messageOf, PeerwardError } from '../../shared/errors.js';
import { isRecord, quote } from '../../shared/options.js';
import { decodeValue } from '../../shared/values/decode.js';
import { tooDeep } from '../../shared/values/format.js';
import { nodeBase64 } from '../../shared/values/node-base64.js';
import type { ScriptArguments, ScriptSchema } from './types.js';

/** It lists every type, because some clients send a value that has no `type` as JSON text. */
export const ANY_INPUT = {
  type: ['object', 'array', 'string', 'number', 'boolean', 'null'],
  items: {},
  description: 'Any JSON value, not JSON text. Leave it out if no input is needed.',
};

export const SCRIPT_INPUT_SCHEMA = {
  type: 'object' as const,
  properties: { script: { type: 'string', description: 'JavaScript or TypeScript.' }, input: ANY_INPUT },
  required: ['script'],
  additionalProperties: false as const,
};

/** From here up, JSON is written with an exponent, so the number is a measure and not an id. */
const EXPONENT_FORM_FROM = 1e21;

/** Refuses unknown arguments. Ignoring one would give the model a wrong answer and no hint why. */
export function refuseOtherArguments(args: Record<string, unknown>, known: string[]): void {
  const other = Object.keys(args).find((name) => !known.includes(name));
  if (other === undefined) return;
  const advice = `this tool takes only ${known.map(quote).join(' and ')}, so put the data inside "input"`;
  throw new PeerwardError('ERR_OPTIONS', `there is no argument ${quote(other)}; ${advice}`);
}

/** The client's library has already parsed the text, so a whole number past 2^53 may have been rounded. */
function refuseInexact(_key: string, value: unknown): unknown {
  const size = typeof value === 'number' ? Math.abs(value) : 0;
  const mayBeRounded = size > Number.MAX_SAFE_INTEGER && size < EXPONENT_FORM_FROM;
  if (!mayBeRounded && size !== Infinity) return value;
  throw new PeerwardError(
    'ERR_VALUE',
    'the input has a number that is too large to be exact; send it as a string',
  );
}

/** Reads parsed JSON as the text of a value is read, so that `{"$bytes":…}` arrives as bytes. */
export function inputFrom(json: unknown): unknown {
  try {
    return decodeValue(JSON.stringify(json, refuseInexact) ?? '', 'the input', nodeBase64);
  } catch (error) {
    if (error instanceof PeerwardError) throw error;
    if (error instanceof RangeError) throw tooDeep('the input');
    throw new PeerwardError('ERR_VALUE', `the input is not JSON: ${messageOf(error)}`);
  }
}

export function checkScriptArguments(args: unknown): ScriptArguments {
  if (!isRecord(args) || typeof args.script !== 'string') {
    throw new PeerwardError('ERR_OPTIONS', 'the argument "script" must be a string that holds the code');
  }
  refuseOtherArguments(args, ['script', 'input']);
  return args as unknown as ScriptArguments;
}

function validate(args: unknown): { value: ScriptArguments } | { issues: { message: string }[] } {
  try {
    return { value: checkScriptArguments(args) };
  } catch (error) {
    return { issues: [{ message: messageOf(error) }] };
  }
}

/** As JSON it is `SCRIPT_INPUT_SCHEMA`. The members that libraries look for are not enumerable. */
export function createScriptSchema(): ScriptSchema {
  const copy = (): typeof SCRIPT_INPUT_SCHEMA => structuredClone(SCRIPT_INPUT_SCHEMA);
  const standard = { version: 1, vendor: 'peerward', validate, jsonSchema: { input: copy, output: copy } };
  return Object.defineProperties(copy(), {
    '~standard': { value: standard },
    // The AI SDK takes a schema with these as it is. It would forbid all properties of an `input` that is an object.
    [Symbol.for('vercel.ai.schema')]: { value: true },
    [Symbol.for('vercel.ai.validator')]: { value: true },
    jsonSchema: { value: copy() },
    validate: { value: undefined },
  }) as unknown as ScriptSchema;
}
