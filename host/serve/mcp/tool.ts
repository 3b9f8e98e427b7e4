/**
 * The interface of a tool, and the checks on the list of tools and on a call's arguments. Only the outline of the
 * arguments is checked here: the sandbox does the rest.
 * @module
 */
import type { Tool as Listing } from '@modelcontextprotocol/server';
import { PeerwardError } from '../../../shared/errors.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import { quote } from '../../../shared/options.js';
import { decodeValue } from '../../../shared/values/decode.js';
import { tooDeep } from '../../../shared/values/format.js';
import { nodeBase64 } from '../../../shared/values/node-base64.js';
import type { CallOptions, CallResult } from '../../core/api/types.js';

export type Arguments = Record<string, unknown>;

export type Warn = (text: string) => void;

export interface Tool {
  listing: Listing;
  /** Where the tool comes from, for messages to whoever wrote the config. */
  origin: string;
  /** Whether the model wrote the code, and so wants to read its logs. */
  isScript: boolean;
  call(args: Arguments, options: Pick<CallOptions, 'signal' | 'tags'>): Promise<CallResult<unknown>>;
}

/** Largest result or list of tools, as JSON. The official client hangs up on a message of 10 MiB. */
export const MAX_REPLY_BYTES = 8 * BYTES_PER_MB;

/** The specification's bound on a tool's name, and the lower one of several model providers. */
const MAX_NAME_LENGTH = 128;
const PORTABLE_NAME_LENGTH = 64;

const RENAME_ADVICE = 'rename the peer, or leave the operation out of its expose';

/** The specification also allows a dot, but several model providers refuse it. */
export function toolNameOf(peer: string, operation: string): string {
  return `${peer}_${operation}`.replace(/[^A-Za-z0-9_-]/gu, '_');
}

function refuse(message: string): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', message);
}

/** Refuses a set that a client could not list, or in which a call could reach the wrong code. */
export function toolsByName(tools: Tool[], warn: Warn): ReadonlyMap<string, Tool> {
  if (tools.length === 0) throw refuse('there is no tool to serve; expose an operation, or add --scripts');
  const byName = new Map<string, Tool>();
  for (const tool of tools) {
    const { name } = tool.listing;
    const rival = byName.get(name);
    if (rival)
      throw refuse(
        `${rival.origin} and ${tool.origin} would both be the tool ${quote(name)}; ${RENAME_ADVICE}`,
      );
    if (name.length > MAX_NAME_LENGTH) {
      throw refuse(
        `${tool.origin} needs a tool name of more than ${MAX_NAME_LENGTH} characters; ${RENAME_ADVICE}`,
      );
    }
    if (name.length > PORTABLE_NAME_LENGTH) {
      warn(
        `the tool ${name} has a name of more than ${PORTABLE_NAME_LENGTH} characters, which some models refuse`,
      );
    }
    byName.set(name, tool);
  }
  if (Buffer.byteLength(JSON.stringify(tools.map(({ listing }) => listing))) > MAX_REPLY_BYTES) {
    throw refuse(
      `the list of tools is larger than ${MAX_REPLY_BYTES / BYTES_PER_MB} MiB; expose fewer operations`,
    );
  }
  return byName;
}

/** Refuses unknown arguments. Ignoring one would give the model a wrong answer and no hint why. */
export function refuseOtherArguments(args: Arguments, known: string[]): void {
  const other = Object.keys(args).find((name) => !known.includes(name));
  if (other === undefined) return;
  const advice = `this tool takes only ${known.map(quote).join(' and ')}, so put the data inside "input"`;
  throw refuse(`there is no argument ${quote(other)}; ${advice}`);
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
