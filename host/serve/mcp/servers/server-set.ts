/**
 * Starts a config's MCP servers, and offers their tools to scripts. The command imports this only if there are any.
 * @module
 */
import { realpathSync } from 'node:fs';
import type { CallToolRequestParams, RequestOptions, Tool as Listing } from '@modelcontextprotocol/client';
import { digestOf } from '../../../../shared/digest.js';
import { messageOf, PeerwardError } from '../../../../shared/errors.js';
import { quote, suggest } from '../../../../shared/options.js';
import { mcpTools } from '../../../agent/mcp-tools.js';
import type { Tools } from '../../../agent/types.js';
import { configError } from '../../../config/config-error.js';
import type { ConfiguredServer } from '../../../config/configured-servers.js';
import { EXCLUDE_FIELDS, INCLUDE_FIELDS } from '../../../config/schema/mcp-servers.js';
import type { Config } from '../../../config/types.js';
import { showPath } from '../../../support/documents/problems.js';
import { RunningServer, type ServerOptions } from './running-server.js';

/** Each server is told, by digest, of the configs whose servers led to it. A peerward among them finds its own there. */
const STARTED_BY = 'PEERWARD_STARTED_BY';

const EVERY_TOOL = '*';

const NO_APPROVAL =
  'scripts call tools without asking for approval, so list the tools that they may use in includeTools';

/** The fields of other clients that a user may be counting on. */
const WITHOUT_EFFECT = {
  alwaysAllow: NO_APPROVAL,
  autoApprove: NO_APPROVAL,
  trust: NO_APPROVAL,
  timeout: 'set startTimeoutMs for the start, and scripts.limits.timeoutMs for calls',
};

/** Refuses a config that has started itself, which would otherwise go on until the machine had no processes left. */
function markAsStarted(config: Config, server: ConfiguredServer): ConfiguredServer {
  const own = digestOf(realpathSync(config.file));
  const earlier = process.env[STARTED_BY]?.split(' ') ?? [];
  if (earlier.includes(own))
    throw configError(config, ['mcpServers'], 'one of these runs peerward on this same config; remove it');
  const { target } = server;
  if (!('command' in target)) return server;
  const env = { ...target.env, [STARTED_BY]: [...earlier, own].join(' ') };
  return { ...server, target: { ...target, env } };
}

export class ServerSet implements AsyncDisposable {
  readonly #servers: RunningServer[];

  constructor(
    readonly config: Config,
    servers: ConfiguredServer[],
    readonly options: ServerOptions,
  ) {
    this.#servers = servers.map((server) => new RunningServer(markAsStarted(config, server), options));
  }

  /** Gives the tools in a group for each server. It rejects as soon as one server fails. */
  async start(): Promise<Tools> {
    const groups = this.#servers.map(
      async (server) => [server.configured.name, await this.#toolsOf(server)] as const,
    );
    return Object.fromEntries(await Promise.all(groups));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all(this.#servers.map((server) => server.close()));
  }

  async #toolsOf(server: RunningServer): Promise<Tools> {
    const { name, written } = server.configured;
    for (const [field, advice] of Object.entries(WITHOUT_EFFECT)) {
      if (field in written) this.#warn([name, field], `this has no effect; ${advice}`);
    }
    const listed = await server.start().catch((error: unknown) => {
      throw this.#startFailure(server, error);
    });
    const tools = this.#choose(server.configured, listed);
    if (tools.length === 0) this.#warn([name], 'scripts get no tool from this server');
    return mcpTools({
      listTools: () => Promise.resolve({ tools }),
      callTool: (params: CallToolRequestParams, options: RequestOptions) =>
        server.callTool(params, options.signal),
    });
  }

  #startFailure(server: RunningServer, error: unknown): PeerwardError {
    const failure = configError(this.config, ['mcpServers', server.configured.name], messageOf(error));
    const lines = server.lastLines();
    // An error's message is cut short when it is made, and these lines have their own bound.
    if (lines.length > 0) failure.message += `\nIts last lines on standard error:\n${lines.join('\n')}`;
    return failure;
  }

  /** A tool must be in each list that includes, and in none that excludes. */
  #choose({ name, written }: ConfiguredServer, listed: Listing[]): Listing[] {
    const names = listed.map((tool) => tool.name);
    const missing = (tool: string): string =>
      `the server has no tool ${quote(tool)}; ${suggest(tool, names)}`;
    let chosen = listed;
    for (const field of INCLUDE_FIELDS) {
      const included = written[field];
      if (!included || included.includes(EVERY_TOOL)) continue;
      for (const tool of included) if (!names.includes(tool)) this.#warn([name, field], missing(tool));
      chosen = chosen.filter((tool) => included.includes(tool.name));
    }
    for (const field of EXCLUDE_FIELDS) {
      const excluded = written[field] ?? [];
      // A misspelt name would leave the tool that was meant within reach.
      const index = excluded.findIndex((tool) => !names.includes(tool));
      if (index !== -1)
        throw configError(this.config, ['mcpServers', name, field, index], missing(excluded[index]!));
      chosen = chosen.filter((tool) => !excluded.includes(tool.name));
    }
    return chosen;
  }

  #warn(field: string[], problem: string): void {
    this.options.print(`warning: ${showPath(['mcpServers', ...field])}: ${problem}`);
  }
}
