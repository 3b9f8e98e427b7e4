/**
 * A config's MCP servers. None is started, so each is one grant that stands for all its tools.
 * @module
 */
import { posix } from 'node:path';
import { escapeToolKey } from '../../../../shared/tool-names.js';
import { isEnabled } from '../../../config/schema/mcp-servers.js';
import type { McpServerConfig } from '../../../config/types.js';
import { TOOL } from '../../model/ids.js';
import { linkServer, serverPath } from '../agents/server-reach.js';
import type { Fields } from './fields.js';
import { grantId, type GrantPlaces } from './grants.js';

function addServer(fields: Fields, name: string, server: McpServerConfig): string {
  const { scan } = fields;
  const id = TOOL + name;
  const at = fields.at(['mcpServers', name]);
  scan.opaque(id, at);

  const texts = { env: {} as Record<string, string>, headers: {} as Record<string, string> };
  for (const section of ['env', 'headers'] as const) {
    for (const [key, value] of Object.entries(server[section] ?? {})) {
      const field = ['mcpServers', name, section, key];
      if (typeof value === 'string') texts[section][key] = value;
      else scan.link(id, 'reads', fields.secret(field, value), 'declared', fields.at(field));
    }
  }
  const { command, args, envFile, url = server.serverUrl ?? server.httpUrl } = server;
  const pathOf = (path: string): string => serverPath(posix.dirname(at.file), path);
  linkServer(scan, id, { command, args, envFile, url, ...texts }, at, pathOf);
  return id;
}

/** Adds each server to the `grants` of `peer`. */
export function addMcpServers(fields: Fields, peer: string, grants: GrantPlaces): void {
  const { scan, config } = fields;
  for (const [name, server] of Object.entries(config.mcpServers ?? {})) {
    if (!isEnabled(server)) continue;
    const at = fields.at(['mcpServers', name]);
    // Receipts spell it so.
    const group = escapeToolKey(name);
    const grant = grantId(peer, group);
    grants.set(group, at);
    scan.graph.node(grant, {}, at);
    scan.link(grant, 'calls', addServer(fields, name, server), 'allowed', at);
  }
}
