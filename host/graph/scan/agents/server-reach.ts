/**
 * What an MCP server's entry shows of its reach. Arguments, URLs, headers and variables may hold secrets, so only
 * names are kept.
 * @module
 */
import { posix } from 'node:path';
import { looksSecret } from '../../../support/documents/mask-secrets.js';
import { isSensitiveKey, isSetting } from '../../../support/redaction/keys.js';
import { commandLineId, originId } from '../../model/ids.js';
import type { Place } from '../../model/types.js';
import type { Scan } from '../scan.js';

interface Server {
  command?: string | undefined;
  args?: string[] | undefined;
  url?: string | undefined;
  env?: Record<string, unknown> | undefined;
  envFile?: string | undefined;
  headers?: Record<string, unknown> | undefined;
  headersHelper?: string | undefined;
}

/** Gives a written path from the scanned folder. */
type PathOf = (written: string) => string;

/** `${NAME}`, `${NAME:-default}`, `${env:NAME}` or `${input:name}`. */
const REFERENCE = /\$\{(?:env:|input:)?([A-Za-z_][\w.-]{0,127})(?:\}|:-)/g;
const EDITOR_VARIABLE =
  /^(?:workspace(?:Folder|Root)\w*|userHome|pathSeparator|cwd|HOME|PWD|CLAUDE_\w+_(?:DIR|ROOT))$/;
const VARIABLE_NAME = /^[A-Za-z_][\w.-]*$/;
const PROJECT_START = /^\$\{(?:workspaceFolder|CLAUDE_PROJECT_DIR)\}[/\\]/;

function referencesIn(values: unknown[]): string[] {
  const found = values.flatMap((value) => (typeof value === 'string' ? [...value.matchAll(REFERENCE)] : []));
  return found.map(([, name]) => name!).filter((name) => !EDITOR_VARIABLE.test(name));
}

/** A path as an entry writes it, from the scanned folder. `project` is where the entry's relative paths start. */
export function serverPath(project: string, written: string): string {
  const path = written.replace(PROJECT_START, './');
  return /^[/~$]/.test(path) ? path : posix.join(project, path);
}

function isHarmless(name: string, value: unknown): boolean {
  const isScalar = typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
  return isScalar && isSetting(String(value)) && !isSensitiveKey(name);
}

function secretsOf(scan: Scan, server: Server, at: Place, pathOf: PathOf): string[] {
  const { command, args = [], url, env = {}, envFile, headers = {} } = server;
  const texts = [command, ...args, url, ...Object.values(env), ...Object.values(headers)];
  const variables = Object.keys(env).filter((name) => !isHarmless(name, env[name]));
  const names = [...variables, ...referencesIn(texts)];
  const plain = names.filter((name) => VARIABLE_NAME.test(name) && !looksSecret(name));
  const secrets = plain.map((name) => scan.secret(name, 'variable', at));
  if (envFile !== undefined) secrets.push(scan.secret(pathOf(envFile), 'file', at));
  // A secret that has no name to show is known by the file that it stands in.
  const hasInlineHeader = Object.values(headers).some((value) => referencesIn([value]).length === 0);
  if (hasInlineHeader || plain.length < names.length) secrets.push(scan.secret(at.file, 'file', at));
  return secrets;
}

/** Adds the edges from the node `id` to the server's host, programs and secrets. */
export function linkServer(scan: Scan, id: string, server: Server, at: Place, pathOf: PathOf): void {
  if (server.url !== undefined) scan.link(id, 'connects', originId(server.url), 'declared', at);
  for (const line of [server.command, server.headersHelper]) {
    if (line !== undefined) scan.link(id, 'runs', commandLineId(line), 'declared', at);
  }
  for (const secret of secretsOf(scan, server, at, pathOf)) scan.link(id, 'reads', secret, 'declared', at);
}
