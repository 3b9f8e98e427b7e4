/**
 * A skill, by the `allowed-tools` of its front matter. Its prose is never looked at.
 * @module
 */
import { posix } from 'node:path';
import { isRecord } from '../../../../shared/options.js';
import { SourceText } from '../../../support/documents/source-text.js';
import { parseTree } from '../../../support/documents/syntax.js';
import { valueOf } from '../../../support/documents/values.js';
import type { Place } from '../../model/types.js';
import {
  ANY,
  COMMAND,
  commandLineId,
  EVERY_FILE,
  EVERYTHING,
  FOLDER,
  HOST,
  hostId,
  TOOL,
} from '../../model/ids.js';
import type { Scan } from '../scan.js';

type Target = [relation: string, id: string];

const CLOSING = /^(?:---|\.\.\.)[ \t]*$/m;
const ALLOWED_TOOLS = /^allowed[-_ ]?tools$/i;

const TOOL_NAME = /^[\w*.:@/-]+$/;
const READERS = ['read', 'grep', 'glob', 'ls', 'notebookread'];
const WRITERS = ['write', 'edit', 'multiedit', 'notebookedit'];

/** Splits `Read, Bash(git add:*)` into names and what is in their brackets. Unbalanced brackets give nothing. */
function entriesIn(text: string): { name: string; scope: string }[] | undefined {
  const entries = [{ name: '', scope: '' }];
  let depth = 0;
  for (const character of text) {
    const entry = entries.at(-1)!;
    if (character === ')' && --depth < 0) return undefined;
    if (depth > 0) entry.scope += character;
    else if (/[\s,)]/.test(character)) entries.push({ name: '', scope: '' });
    else if (character !== '(') entry.name += character;
    if (character === '(') depth++;
  }
  const named = entries.filter(({ name }) => name !== '');
  return depth === 0 && named.every(({ name }) => TOOL_NAME.test(name)) ? named : undefined;
}

function commandsIn(scope: string): Target[] {
  const commands = scope
    .split(/(?<=\*),|&&|\|\|?|;/)
    .map((line) => commandLineId(line.trim().replace(/:\*$/, '')));
  const targets = commands.map((id): Target => ['runs', id]);
  if (!commands.includes(COMMAND + ANY)) return targets;
  return [...targets, ...EVERYTHING.map((id): Target => ['reaches', id])];
}

function targetsOf(name: string, scope: string): Target[] {
  const tool = name.toLowerCase();
  const folder = /^$|^[/~$]|\.\./.test(scope.trim()) ? EVERY_FILE : `${FOLDER}.`;
  if (tool === 'bash') return commandsIn(scope);
  if (tool === ANY) return [...commandsIn(''), ['calls', TOOL + ANY]];
  if (tool === 'webfetch') return [['connects', hostId(/^domain:(.*)/.exec(scope.trim())?.[1] ?? ANY)]];
  if (tool === 'websearch') return [['connects', HOST + ANY]];
  if (READERS.includes(tool)) return [['reads', folder]];
  if (WRITERS.includes(tool)) return [['writes', folder]];
  const server = (tool.startsWith('mcp__') && name.split('__')[1]) || name;
  return [['calls', TOOL + (server.includes(ANY) ? ANY : server)]];
}

function addTools(scan: Scan, skill: string, written: unknown, at: Place): void {
  const texts = [written ?? []].flat();
  const entries = texts.every((text) => typeof text === 'string') ? entriesIn(texts.join(' ')) : undefined;
  if (!entries) {
    scan.graph.leftOut(
      'allowed-tools must name tools, such as Read or Bash(git:*), as text or in a list',
      at,
    );
    return scan.opaque(skill, at);
  }
  for (const [relation, id] of entries.flatMap(({ name, scope }) => targetsOf(name, scope))) {
    if (id.startsWith(TOOL) && !scan.graph.has(id)) scan.opaque(id, at);
    scan.link(skill, relation, id, 'declared', at);
  }
}

function addFrontMatter(scan: Scan, file: string, text: string): void {
  const source = new SourceText('front matter', text);
  const root = parseTree(source);
  const fields = valueOf(root, source) ?? {};
  if (!isRecord(fields)) return scan.graph.leftOut('the front matter must be a mapping', { file, line: 1 });
  const isNamed = typeof fields.name === 'string' && fields.name.trim() !== '';
  const id = `skill:${isNamed ? String(fields.name).trim() : posix.basename(posix.dirname(file))}`;
  scan.graph.node(id, {}, { file, line: 1 });
  for (const field of Object.keys(fields).filter((name) => ALLOWED_TOOLS.test(name))) {
    addTools(scan, id, fields[field], { file, line: source.locate(root, [field]).line });
  }
}

export async function addSkill(scan: Scan, path: string): Promise<void> {
  const file = scan.folder.nameOf(path);
  const text = await scan.text(path);
  if (!text?.trimStart().startsWith('---')) return;
  const start = text.indexOf('---') + '---'.length;
  const length = text.slice(start).search(CLOSING);
  if (length === -1) return scan.graph.leftOut('the front matter has no closing ---', { file, line: 1 });
  try {
    // Lines keep their numbers.
    addFrontMatter(scan, file, text.slice(0, start + length).replace('---', ''));
  } catch (error) {
    scan.invalid('the front matter', file, error);
  }
}
