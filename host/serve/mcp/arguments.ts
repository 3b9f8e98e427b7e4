/**
 * Turns a tool's arguments into a call's input. Only their outline is checked here: the sandbox does the rest.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';
import { decodeValue } from '../../../shared/values/decode.js';
import { tooDeep } from '../../../shared/values/format.js';
import { nodeBase64 } from '../../../shared/values/node-base64.js';
import type { Arguments } from './tool.js';

/** Refuses unknown arguments. Ignoring one would give the model a wrong answer and no hint why. */
export function refuseOtherArguments(args: Arguments, known: string[]): void {
  const other = Object.keys(args).find((name) => !known.includes(name));
  if (other === undefined) return;
  const advice = `this tool takes only ${known.map(quote).join(' and ')}, so put the data inside "input"`;
  throw new PeerwardError('ERR_OPTIONS', `there is no argument ${quote(other)}; ${advice}`);
}

/** From here up, JSON is written with an exponent, so the number is a measure and not an id. */
const EXPONENT_FORM_FROM = 1e21;

/** The MCP library has already parsed the text, so a whole number past 2^53 may have been rounded. */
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
    throw error instanceof RangeError ? tooDeep('the input') : error;
  }
}
