/**
 * A tool for each exposed operation of a peer.
 * @module
 */
import { quote } from '../../../shared/options.js';
import { describeOperations } from '../../core/api/descriptions.js';
import type { Peer } from '../../core/api/types.js';
import { inputFrom, refuseOtherArguments, toolNameOf, type Tool, type Warn } from './tool.js';
import { isTooDeep, MAX_SCHEMA_DEPTH, toolInputOf } from './input-schema.js';

type Description = Awaited<ReturnType<typeof describeOperations>>[number];

const TOO_DEEP = `its schema nests more than ${MAX_SCHEMA_DEPTH} deep, so it is not listed; flatten it with $defs`;

function toolFor(peer: Peer, described: Description, warn: Warn): Tool {
  const { name: operation, description, inputSchema, schemaWarning } = described;
  const origin = `${quote(operation)} of ${quote(peer.name)}`;
  const name = toolNameOf(peer.name, operation);
  if (name !== `${peer.name}_${operation}`) {
    warn(`${origin} is the tool ${name}, since a tool's name has only ASCII letters, digits, _ and -`);
  }
  const isLeftOut = isTooDeep(inputSchema);
  const problem = isLeftOut ? TOO_DEEP : schemaWarning;
  if (problem !== undefined) warn(`${origin}: ${problem}`);

  const { schema, isWrapped } = toolInputOf(isLeftOut ? undefined : inputSchema);
  return {
    listing: { name, description: description ?? `Calls the operation ${origin}.`, inputSchema: schema },
    origin,
    isScript: false,
    call(args, options) {
      if (isWrapped) refuseOtherArguments(args, ['input']);
      return peer.call(operation, inputFrom(isWrapped ? args.input : args), options);
    },
  };
}

export async function operationTools(peer: Peer, exposed: readonly string[], warn: Warn): Promise<Tool[]> {
  if (exposed.length === 0) return [];
  const all = await describeOperations(peer);
  return all.filter(({ name }) => exposed.includes(name)).map((described) => toolFor(peer, described, warn));
}
