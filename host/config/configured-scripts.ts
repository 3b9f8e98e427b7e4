/**
 * What a config gives to a model's scripts, apart from the tools of its MCP servers.
 * @module
 */
import { overlay, quote, suggest } from '../../shared/options.js';
import { grantsAsTools } from '../agent/grant-tools.js';
import type { RunnerSettings } from '../agent/script-runner.js';
import type { CodeLimits } from '../agent/types.js';
import { grantTableOf } from '../core/loading/grant-table.js';
import { configError } from './config-error.js';
import { grantsOf } from './configured-grants.js';
import { isEnabled } from './schema/mcp-servers.js';
import type { Config } from './types.js';

export async function scriptSettingsOf(
  config: Config,
  warn: (text: string) => void,
): Promise<RunnerSettings> {
  const {
    grants: written,
    describe = {},
    record = config.ledger?.record,
    ...settings
  } = config.scripts ?? {};
  const grants = await grantsOf(config, ['scripts', 'grants'], written);
  const table = grantTableOf(grants);
  const descriptions = new Map(Object.entries(describe));
  for (const name of descriptions.keys()) {
    if (table.has(name)) continue;
    throw configError(
      config,
      ['scripts', 'describe', name],
      `is not a grant; ${suggest(name, [...table.keys()])}`,
    );
  }
  for (const [name, { traits }] of table) {
    if (!descriptions.has(name) && !traits)
      warn(`the model is not told what ${quote(name)} does; add it to scripts.describe`);
  }
  const tools = grantsAsTools(grants, descriptions);
  for (const [name, server] of Object.entries(config.mcpServers ?? {})) {
    if (isEnabled(server) && Object.hasOwn(tools, name))
      throw configError(
        config,
        ['mcpServers', name],
        'scripts also have a grant of this name; rename the server',
      );
  }
  // A limit that the config states for every call holds for scripts too, in place of the code tool's default.
  const limits = overlay<CodeLimits>(config.limits ?? {}, settings.limits);
  return { ...settings, tools, limits, record };
}
