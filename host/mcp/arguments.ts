/**
 * Turns a tool's arguments into a call's input. Only their outline is checked here: the sandbox does the rest.
 * @module
 */
import { PeerwardError } from '../../shared/errors.js';
import { quote } from '../../shared/options.js';
import { decodeValue } from '../../shared/values/decode.js';
import { tooDeep } from '../../shared/values/format.js';
import { nodeBase64 } from '../../shared/values/node-base64.js';
import type { Arguments } from './tool.js';

/** An argument that is passed over would leave a model with a wrong answer and no hint. */
export function refuseOtherArguments(args: Arguments, known: string[]): void {
  const other = Object.keys(args).find((name) => !known.includes(name));
  if (other === undefined) return;
  const advice = `this tool takes only ${known.map(quote).join(' and ')}, so put the data inside "input"`;
  throw new PeerwardError('ERR_OPTIONS', `there is no argument ${quote(other)}; ${advice}`);
}

function refuseInfinity(_key: string, value: unknown): unknown {
  if (value !== Infinity && value !== -Infinity) return value;
  throw new PeerwardError('ERR_VALUE', 'the input has a number that is too large; send it as a string');
}

/** Reads parsed JSON as the text of a value is read, so that `{"$bytes":…}` arrives as bytes. */
export function inputFrom(json: unknown): unknown {
  try {
    return decodeValue(JSON.stringify(json, refuseInfinity) ?? '', 'the input', nodeBase64);
  } catch (error) {
    throw error instanceof RangeError ? tooDeep('the input') : error;
  }
}
