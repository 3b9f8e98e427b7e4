/**
 * The servers in an MCP config.
 * @module
 */
import { basename, dirname } from 'node:path';
// The package's main file is UMD, which cannot be bundled.
import { getNodeValue, parseTree, type Node, type ParseError } from 'jsonc-parser/lib/esm/main.js';
import { LineCounter } from 'yaml';
import { z } from 'zod';
import { showName } from '../../../support/documents/mask-secrets.js';
import type { Place } from '../../model/types.js';
import type { Project } from '../config/project.js';
import { TOOL } from '../../model/ids.js';
import type { Scan } from '../scan.js';
import { addOwnServer } from './own-server.js';
import { linkServer, serverPath } from './server-reach.js';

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

const SERVER_LISTS = ['mcpServers', 'servers'];
const OTHER_FIELDS = ['$schema', 'inputs'];

/** A path as the config in `file` writes it, from the scanned folder. */
function pathFrom(file: string, written: string): string {
  return serverPath(basename(file).startsWith('.') ? dirname(file) : dirname(dirname(file)), written);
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
  const pathOf = (path: string): string => pathFrom(at.file, path);
  linkServer(scan, id, { ...server, url: server.url ?? server.serverUrl }, at, pathOf);
  const words = [server.command ?? '', ...(server.args ?? [])];
  const isKnown = await addOwnServer({ id, at, words, pathOf }, project);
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
