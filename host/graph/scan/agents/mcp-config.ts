/**
 * The servers in an MCP config. Arguments, URLs, headers and variables may hold secrets, so only names are kept.
 * @module
 */
import { basename, dirname, posix } from 'node:path';
// The package's main file is UMD, which cannot be bundled.
import { getNodeValue, parseTree, type Node, type ParseError } from 'jsonc-parser/lib/esm/main.js';
import { LineCounter } from 'yaml';
import { z } from 'zod';
import { isSensitiveKey } from '../../../support/redaction/keys.js';
import { looksSecret, showName } from '../../../support/documents/mask-secrets.js';
import type { Place } from '../../model/types.js';
import type { Project } from '../config/project.js';
import { commandLineId, originId, TOOL } from '../../model/ids.js';
import type { Scan } from '../scan.js';
import { addOwnServer } from './own-server.js';

const someValues = z.record(z.string(), z.unknown());
const SCALAR = z.union([z.string(), z.number(), z.boolean()]).transform(String);

const SERVER = z
  .object({
    command: z.string().min(1),
    args: z.array(SCALAR),
    url: z.string(),
    serverUrl: z.string(),
    env: someValues,
    envFile: z.string().min(1),
    headers: someValues,
    headersHelper: z.string().min(1),
  })
  .partial()
  .refine(({ command, url, serverUrl }) => (command ?? url ?? serverUrl) !== undefined);

type Server = z.infer<typeof SERVER>;

const SERVER_LISTS = ['mcpServers', 'servers'];
const OTHER_FIELDS = ['$schema', 'inputs'];

/** `${NAME}`, `${NAME:-default}`, `${env:NAME}` or `${input:name}`. */
const REFERENCE = /\$\{(?:env:|input:)?([A-Za-z_][\w.-]{0,127})(?:\}|:-)/g;
const EDITOR_VARIABLE =
  /^(?:workspace(?:Folder|Root)\w*|userHome|pathSeparator|cwd|HOME|PWD|CLAUDE_\w+_(?:DIR|ROOT))$/;
const VARIABLE_NAME = /^[A-Za-z_][\w.-]*$/;
const SETTING = /^(?:\d{1,5}|true|false|trace|debug|info|warn(?:ing)?|error|development|production|test)$/i;
const PROJECT_START = /^\$\{(?:workspaceFolder|CLAUDE_PROJECT_DIR)\}[/\\]/;

function referencesIn(values: unknown[]): string[] {
  const found = values.flatMap((value) => (typeof value === 'string' ? [...value.matchAll(REFERENCE)] : []));
  return found.map(([, name]) => name!).filter((name) => !EDITOR_VARIABLE.test(name));
}

/** A path as the config in `file` writes it, from the scanned folder. */
function pathFrom(file: string, written: string): string {
  const path = written.replace(PROJECT_START, './');
  const start = basename(file).startsWith('.') ? dirname(file) : dirname(dirname(file));
  return /^[/~$]/.test(path) ? path : posix.join(start, path);
}

/** Such as a port or a log level, under a name that is not a secret's. */
function isSetting(name: string, value: unknown): boolean {
  const { data: text = '' } = SCALAR.safeParse(value);
  return !isSensitiveKey(name) && SETTING.test(text);
}

function secretsOf(scan: Scan, server: Server, at: Place): string[] {
  const { command, args = [], url, serverUrl, env = {}, envFile, headers = {} } = server;
  const texts = [command, ...args, url, serverUrl, ...Object.values(env), ...Object.values(headers)];
  const variables = Object.keys(env).filter((name) => !isSetting(name, env[name]));
  const names = [...variables, ...referencesIn(texts)];
  const plain = names.filter((name) => VARIABLE_NAME.test(name) && !looksSecret(name));
  const secrets = plain.map((name) => scan.secret(name, 'variable', at));
  if (envFile !== undefined) secrets.push(scan.secret(pathFrom(at.file, envFile), 'file', at));
  // A secret that has no name to show is known by the file that it stands in.
  const hasInlineHeader = Object.values(headers).some((value) => referencesIn([value]).length === 0);
  if (hasInlineHeader || plain.length < names.length) secrets.push(scan.secret(at.file, 'file', at));
  return secrets;
}

async function addServer(
  scan: Scan,
  name: string,
  value: unknown,
  at: Place,
  project?: Project,
): Promise<void> {
  const id = TOOL + name;
  scan.graph.node(id, {}, at);
  scan.notice(id, at);
  // A skill names it so.
  const spelling = TOOL + name.replace(/[^\w-]/g, '_');
  if (spelling !== id) scan.link(spelling, 'includes', id, 'declared', at);
  const { data: server } = SERVER.safeParse(value);
  if (!server) {
    scan.graph.leftOut(
      `the server ${showName(name)} has no command or url, or a field of the wrong type`,
      at,
    );
    return scan.opaque(id, at);
  }
  const { command, args = [], url = server.serverUrl } = server;
  if (url !== undefined) scan.link(id, 'connects', originId(url), 'declared', at);
  for (const line of [command, server.headersHelper]) {
    if (line !== undefined) scan.link(id, 'runs', commandLineId(line), 'declared', at);
  }
  for (const secret of secretsOf(scan, server, at)) scan.link(id, 'reads', secret, 'declared', at);
  const words = [command ?? '', ...args];
  const isKnown = await addOwnServer({ id, at, words, pathOf: (path) => pathFrom(at.file, path) }, project);
  if (!isKnown) scan.opaque(id, at);
}

function membersOf(object: Node): { name: string; offset: number; value: Node }[] {
  return object.children!.map(({ offset, children }) => ({
    name: children![0]!.value as string,
    offset,
    value: children![1]!,
  }));
}

function placesIn(file: string, text: string): (offset: number) => Place {
  const lines = new LineCounter();
  lines.addNewLine(0);
  for (const { index } of text.matchAll(/\n/g)) lines.addNewLine(index + 1);
  return (offset) => ({ file, line: lines.linePos(offset).line });
}

async function addServers(scan: Scan, file: string, text: string, project?: Project): Promise<void> {
  const placeOf = placesIn(file, text);
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) return scan.graph.leftOut('this is not valid JSON', placeOf(errors[0].offset));
  if (!root) return;
  const lists =
    root.type === 'object' ? membersOf(root).filter(({ name }) => SERVER_LISTS.includes(name)) : [];
  // A plugin's file has its servers at the top.
  for (const list of lists.length > 0 ? lists.map(({ value }) => value) : [root]) {
    if (list.type !== 'object') {
      scan.graph.leftOut('this must be a mapping of servers', placeOf(list.offset));
      continue;
    }
    for (const { name, offset, value } of membersOf(list)) {
      if (list === root && OTHER_FIELDS.includes(name)) continue;
      await addServer(scan, name || '(unnamed)', getNodeValue(value), placeOf(offset), project);
    }
  }
}

export async function addMcpConfig(scan: Scan, path: string, project: Project | undefined): Promise<void> {
  const file = scan.folder.nameOf(path);
  const text = await scan.text(path);
  if (text === undefined) return;
  try {
    await addServers(scan, file, text, project);
  } catch (error) {
    // The parser works by recursion.
    if (!(error instanceof RangeError)) throw error;
    scan.graph.leftOut('the file is nested too deep', { file, line: 1 });
  }
}
