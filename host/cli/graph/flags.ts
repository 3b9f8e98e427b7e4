/**
 * Flags and helpers that the `peerward graph` commands share.
 * @module
 */
import { InvalidArgumentError, Option, type Command } from 'commander';
import { escapeLine } from '../../support/terminal-text.js';
import type { GraphLimits, Policy } from '../../graph/index.js';
import { warn } from '../output.js';

export interface GraphFlags {
  limit?: GraphLimits;
  json?: boolean;
}

export const SNAPSHOT_HELP = 'a file from "graph scan"';

const BUILT_IN = 'built-in';

function addLimit(typed: string, limits: GraphLimits = {}): GraphLimits {
  const [, name, value] = /^(\w+)=(\d+)$/.exec(typed) ?? [];
  if (name === undefined) throw new InvalidArgumentError('It must be name=number, such as nodes=500000.');
  return { ...limits, [name]: Number(value) };
}

export function graphCommand(graph: Command, name: string, description: string): Command {
  return graph
    .command(name)
    .description(description)
    .option('--limit <name=number>', 'change a limit, such as nodes=500000; may be repeated', addLimit)
    .option('--json', 'print JSON');
}

export function policyFlag(description = `a YAML or JSON file of rules (default: ${BUILT_IN})`): Option {
  return new Option('--policy <file>', description);
}

/** Returns `undefined` for the built-in policy. */
export async function policyOf({
  policy,
  limit,
}: GraphFlags & { policy?: string }): Promise<Policy | undefined> {
  if (policy === undefined || /^built-?in$/i.test(policy)) return undefined;
  const { readPolicy } = await import('../../graph/policy/read-policy.js');
  return readPolicy(policy, { limits: limit });
}

export function warnOfEach(lines: readonly string[]): void {
  for (const line of lines) warn(escapeLine(line));
}
