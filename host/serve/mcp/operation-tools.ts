/**
 * A tool for each exposed operation of a peer.
 * @module
 */
import { quote } from '../../../shared/options.js';
import type { LogEntry } from '../../../shared/receipt.js';
import { inputFrom, refuseOtherArguments } from '../../agent/script-input.js';
import { describeOperations } from '../../core/api/descriptions.js';
import type { Peer } from '../../core/api/types.js';
import { describeLog, resultReply } from './replies.js';
import { toolNameOf, type Tool, type Warn } from './tool.js';
import { isTooDeep, MAX_SCHEMA_DEPTH, parseJsonText, toolInputOf } from './schemas/input-schema.js';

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
    async call(sent, { signal, tags, report }) {
      if (isWrapped) refuseOtherArguments(sent, ['input']);
      const args = parseJsonText(sent, schema);
      const input = inputFrom(isWrapped ? args.input : args);
      const onLog = report && ((entry: LogEntry) => report(describeLog(entry)));
      return { reply: resultReply(await peer.call(operation, input, { signal, tags, onLog })) };
    },
  };
}

export async function operationTools(peer: Peer, exposed: readonly string[], warn: Warn): Promise<Tool[]> {
  if (exposed.length === 0) return [];
  const all = await describeOperations(peer);
  return all.filter(({ name }) => exposed.includes(name)).map((described) => toolFor(peer, described, warn));
}
