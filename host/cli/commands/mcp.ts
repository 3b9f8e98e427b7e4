/**
 * `peerward mcp`: serves a config's peers to an agent, over standard input and output.
 * @module
 */
import { syncBuiltinESMExports } from 'node:module';
import { dirname } from 'node:path';
import type { Command } from 'commander';
import { quote, suggest } from '../../../shared/options.js';
import type { Config } from '../../config/types.js';
import { grantTableOf } from '../../core/loading/grant-table.js';
import { mergeLimits } from '../../core/api/option-rules.js';
import type { ScriptSettings } from '../../serve/mcp/script-tool.js';
import { describeFailure } from '../describe-failure.js';
import { configFlag } from '../flags.js';
import { printNote, warn } from '../output.js';
import { stopRequested } from '../stop-signal.js';

interface McpFlags {
  config?: string;
  scripts?: boolean;
}

/** Returns the real standard output, and points `process.stdout` at standard error so that only MCP writes to it. */
function reserveStandardOutput(): NodeJS.WriteStream {
  const { stdout, stderr } = process;
  Object.defineProperty(process, 'stdout', { get: () => stderr });
  syncBuiltinESMExports();
  return stdout;
}

async function scriptSettingsOf(config: Config): Promise<ScriptSettings> {
  const { grantsOf } = await import('../../config/configured-grants.js');
  const { configError } = await import('../../config/read-config.js');
  const { scripts = {} } = config;
  const grants = await grantsOf(config, ['scripts', 'grants'], scripts.grants);
  const table = grantTableOf(grants);
  const granted = [...table.keys()];
  const describe = new Map(Object.entries(scripts.describe ?? {}));
  for (const name of describe.keys()) {
    if (granted.includes(name)) continue;
    throw configError(config, ['scripts', 'describe', name], `is not a grant; ${suggest(name, granted)}`);
  }
  for (const [name, { traits }] of table) {
    if (!describe.has(name) && !traits)
      warn(`the model is not told what ${quote(name)} does; add it to scripts.describe`);
  }
  const limits = mergeLimits(config.limits ?? {}, scripts.limits, 'scripts');
  const { isolation, locale, timeZone, modules, record = config.ledger?.record } = scripts;
  return { grants, describe, limits, isolation, locale, timeZone, modules, record };
}

async function mcp(flags: McpFlags, version: string): Promise<void> {
  const output = reserveStandardOutput();
  const { readConfig } = await import('../../config/read-config.js');
  const { openConfig } = await import('../../config/open-config.js');
  const { operationTools } = await import('../../serve/mcp/operation-tools.js');
  const { scriptTool } = await import('../../serve/mcp/script-tool.js');
  const { serveTools } = await import('../../serve/mcp/server.js');

  const config = await readConfig(flags.config);
  // An MCP client may start the server in any folder, and a script's packages are resolved from the working one.
  process.chdir(dirname(config.file));
  await using opened = await openConfig(config);
  const listed = [...opened.peers.values()].map(({ peer, exposed }) => operationTools(peer, exposed, warn));
  const tools = (await Promise.all(listed)).flat();
  if (flags.scripts) tools.push(scriptTool(opened.host, await scriptSettingsOf(config)));

  await serveTools(tools, {
    input: process.stdin,
    output,
    version,
    stopped: stopRequested(),
    warn,
    onFailure: (tool, error) => printNote(`${tool}: ${describeFailure(error)}`),
  });
}

export function defineMcp(program: Command): void {
  program
    .command('mcp')
    .description("serve the config's peers to an agent as MCP tools, over standard input and output")
    .addOption(configFlag())
    .option('--scripts', 'add a tool that runs scripts that the model wrote')
    .action((flags: McpFlags) => mcp(flags, program.version() ?? ''));
}
