/**
 * Reads the `*** Begin Patch` format that coding agents write.
 * @module
 */
import { malformed, type FileChange, type Hunk } from './change.js';
import { anchorsIn, isBlank, isBodyLine, isWhiteSpace, readBody, STRAY_LINE } from './hunk-lines.js';
import { readName } from './names.js';

const DIRECTIVE = /^\*\*\* (begin patch|end patch|end of file|(?:add|update|delete) file:|move to:)(.*)$/is;

const OPERATIONS = new Map<string, FileChange['operation']>([
  ['add file:', 'add'],
  ['update file:', 'update'],
  ['delete file:', 'delete'],
]);

function directiveOf(line = ''): { word: string; path: string } | undefined {
  const [, word, path = ''] = DIRECTIVE.exec(line) ?? [];
  return word === undefined ? undefined : { word: word.toLowerCase(), path: readName(path) };
}

export function beginsAgentPatch(line: string): boolean {
  return directiveOf(line)?.word === 'begin patch';
}

function readAdded(lines: readonly string[], start: number, end: number): Hunk {
  const body = lines.slice(start, end);
  const stray = body.findIndex((line) => !isBlank(line) && !line.startsWith('+'));
  if (stray !== -1) throw malformed(start + stray, 'is in a new file, so it must start with "+"');
  const added = readBody(body).map((line) => ({ ...line, kind: '+' as const }));
  return { lines: added, anchors: [], isAtEnd: false };
}

function readHunks(lines: readonly string[], start: number, end: number): Hunk[] {
  const hunks: Hunk[] = [];
  let anchors: string[] = [];
  let body: string[] = [];
  const close = (): void => {
    const read = readBody(body);
    body = [];
    // Several `@@` lines in a row narrow down one place.
    if (read.length === 0) return;
    hunks.push({ lines: read, anchors, isAtEnd: false, appends: true });
    anchors = [];
  };
  for (let index = start; index < end; index++) {
    const line = lines[index]!;
    if (line.startsWith('@@')) {
      close();
      anchors.push(...anchorsIn(line));
    } else if (isBodyLine(line)) body.push(line);
    else throw malformed(index, STRAY_LINE);
  }
  close();
  return hunks;
}

function addBody(change: FileChange | undefined, lines: readonly string[], start: number, end: number): void {
  const first = lines.slice(start, end).findIndex((line) => !isWhiteSpace(line));
  if (first === -1) return;
  if (!change)
    throw malformed(start + first, 'comes before any "*** Add File:", "Update File:" or "Delete File:"');
  if (change.operation === 'add') change.hunks.push(readAdded(lines, start, end));
  else for (const hunk of readHunks(lines, start, end)) change.hunks.push(hunk);
}

/** Reads from the `*** Begin Patch` at `begin` into `changes`, and gives the line after its end. */
export function readAgentPatch(lines: readonly string[], begin: number, changes: FileChange[]): number {
  let change: FileChange | undefined;
  let bodyStart = begin + 1;
  for (let index = bodyStart; index < lines.length; index++) {
    const { word, path = '' } = directiveOf(lines[index]) ?? {};
    if (word === undefined) continue;
    addBody(change, lines, bodyStart, index);
    bodyStart = index + 1;
    if (word === 'end patch') return index + 1;
    if (word.endsWith(':') && path === '') throw malformed(index, 'names no file');

    const operation = OPERATIONS.get(word);
    if (operation) {
      changes.push((change = { operation, path, hunks: [] }));
    } else if (word === 'move to:' && change?.operation === 'update') {
      Object.assign(change, { operation: 'rename', from: change.path, path });
    } else if (word === 'end of file' && change?.hunks.length) {
      change.hunks.at(-1)!.isAtEnd = true;
    } else {
      throw malformed(index, 'is out of place');
    }
  }
  throw malformed(
    begin,
    'has no "*** End Patch" after it, so the patch may have been cut short; resend the whole patch',
  );
}
