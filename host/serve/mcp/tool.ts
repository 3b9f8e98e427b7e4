/**
 * The interface of a tool, and the checks on the list of tools.
 * @module
 */
import type { CallToolResult, Tool as Listing } from '@modelcontextprotocol/server';
import { PeerwardError } from '../../../shared/errors.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import { quote } from '../../../shared/options.js';

export type Arguments = Record<string, unknown>;

export type Warn = (text: string) => void;

export interface ToolCall {
  signal: AbortSignal;
  tags: Record<string, string>;
  /** Tells the client of a step, in a redacted line. It is absent unless the client asked for progress. */
  report: ((line: string) => void) | undefined;
}

export interface Outcome {
  reply: CallToolResult;
  /** The whole error of a failure, of which the reply has a part. */
  error?: PeerwardError | undefined;
}

export interface Tool {
  listing: Listing;
  /** Where the tool comes from, for messages to whoever wrote the config. */
  origin: string;
  /** A failure may also be thrown. */
  call(args: Arguments, call: ToolCall): Promise<Outcome>;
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
