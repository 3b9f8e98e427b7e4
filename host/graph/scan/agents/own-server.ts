/**
 * An MCP server that runs `peerward mcp`, and so leads to a config's operations.
 * @module
 */
import { SCRIPT_OPERATION } from '../../../../shared/bundle-format.js';
import { CONFIG_NAMES } from '../../../config/types.js';
import type { Place } from '../../model/types.js';
import { operationId } from '../config/peers.js';
import { scriptsOf, type Project } from '../config/project.js';

interface ServerCommand {
  id: string;
  at: Place;
  /** The command and its arguments. */
  words: string[];
  /** Gives a written path from the scanned folder. */
  pathOf(written: string): string;
}

const PROGRAM = /(?:^|[/\\])peerward(?:@[^/\\]*|\.cmd|[/\\]dist[/\\]cli\.js)?$/;

/** Words are split again, since a shell may be given the whole line as one. */
function flagsOf({ words }: ServerCommand): string[] | undefined {
  const split = words.flatMap((word) => word.split(/[\s"']+|(?<=^--config|\s--config)=/)).filter(Boolean);
  const start = split.findIndex((word) => PROGRAM.test(word));
  const command = start === -1 ? -1 : split.indexOf('mcp', start);
  return command === -1 ? undefined : split.slice(command + 1);
}

function servesConfig(server: ServerCommand, flags: string[], file: string): boolean {
  const flag = flags.lastIndexOf('--config');
  if (flag !== -1) return server.pathOf(flags[flag + 1] ?? '') === file;
  return CONFIG_NAMES.some((name) => server.pathOf(name) === file);
}

/** Resolves to whether the server is known to serve the scanned config. If it may serve another, the edges are only possible. */
export async function addOwnServer(server: ServerCommand, project: Project | undefined): Promise<boolean> {
  const flags = flagsOf(server);
  if (!flags || !project) return false;
  const { scan, config } = project.fields;
  const isKnown = servesConfig(server, flags, scan.folder.nameOf(config.file));
  const link = (peer: string, operation: string): void =>
    scan.link(server.id, 'calls', operationId(peer, operation), isKnown ? 'allowed' : 'possible', server.at);
  for (const { name, exposed } of project.peers.values()) {
    if (!scan.affords(exposed.size)) break;
    for (const operation of exposed) link(name, operation);
  }
  if (flags.includes('--scripts')) link((await scriptsOf(project)).name, SCRIPT_OPERATION);
  return isKnown;
}
