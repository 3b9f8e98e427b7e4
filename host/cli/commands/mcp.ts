/**
 * `peerward mcp`: serves a config's peers to an agent, over standard input and output.
 * @module
 */
import { syncBuiltinESMExports } from 'node:module';
import { dirname } from 'node:path';
import type { Command } from 'commander';
import type { ConfiguredServer } from '../../config/configured-servers.js';
import type { ConfiguredHost } from '../../config/types.js';
import type { ServerSet } from '../../serve/mcp/servers/server-set.js';
import { Redactor } from '../../support/redaction/redactor.js';
import { describeFailure } from '../describe-failure.js';
import { configFlag, examples } from '../flags.js';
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

/** The MCP client's library is loaded only for a config that has servers. */
async function serverSetOf(
  { config, redact }: ConfiguredHost,
  servers: ConfiguredServer[],
  version: string,
): Promise<ServerSet | undefined> {
  if (servers.length === 0) return undefined;
  const { ServerSet } = await import('../../serve/mcp/servers/server-set.js');
  return new ServerSet(config, servers, { version, redactor: new Redactor(redact), print: printNote });
}

async function mcp(flags: McpFlags, version: string): Promise<void> {
  const output = reserveStandardOutput();
  const { readConfig } = await import('../../config/read-config.js');
  const { openConfig } = await import('../../config/open-config.js');
  const { scriptSettingsOf } = await import('../../config/configured-scripts.js');
  const { serversOf } = await import('../../config/configured-servers.js');
  const { operationTools } = await import('../../serve/mcp/operation-tools.js');
  const { scriptTool } = await import('../../serve/mcp/script-tool.js');
  const { serveTools } = await import('../../serve/mcp/server.js');

  const config = await readConfig(flags.config);
  // An MCP client may start the server in any folder, and a script's packages are resolved from the working one.
  process.chdir(dirname(config.file));
  if (config.mcpServers && !flags.scripts)
    warn('the mcpServers are for scripts, and start only with --scripts');
  const servers = flags.scripts ? await serversOf(config) : [];
  const secrets = servers.flatMap((server) => [...server.secrets, ...server.possibleSecrets]);
  await using opened = await openConfig(config, { secrets });
  const listed = [...opened.peers.values()].map(({ peer, exposed }) => operationTools(peer, exposed, warn));
  const tools = (await Promise.all(listed)).flat();
  const settings = flags.scripts && (await scriptSettingsOf(config, warn));

  await using serverSet = await serverSetOf(opened, servers, version);
  const stopped = stopRequested();
  const serverTools = await Promise.race([serverSet?.start() ?? {}, stopped]);
  if (!serverTools) return;
  if (settings)
    tools.push(scriptTool(opened.host, { ...settings, tools: { ...settings.tools, ...serverTools } }));

  await serveTools(tools, {
    input: process.stdin,
    output,
    version,
    stopped,
    warn,
    onFailure: (tool, error) => printNote(`${tool}: ${describeFailure(error)}`),
  });
}

export function defineMcp(program: Command): void {
  program
    .command('mcp')
    .description("offer the config's peers to an AI agent as MCP tools, over standard input and output")
    .addOption(configFlag())
    .option(
      '--scripts',
      "add the tool run_script, which runs the model's scripts with the tools of the config's mcpServers",
    )
    .addHelpText('after', examples('peerward mcp --config /srv/app/peerward.yaml --scripts'))
    .action((flags: McpFlags) => mcp(flags, program.version() ?? ''));
}
