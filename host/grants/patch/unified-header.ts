/**
 * What the lines above a file's hunks say: `diff --git` with its fields, and `---` with `+++`.
 * @module
 */
import { malformed, newLinesOf, oldLinesOf, type FileChange, type Hunk } from './change.js';
import { commonPath, pathInGitHeader, readSide, unquote, withoutPrefix, type Side } from './names.js';

const GIT_FIELD =
  /^(old mode|new mode|new file mode|deleted file mode|rename from|rename to|copy from|copy to|(?:dis)?similarity index|index) (.*)$/s;

const MODE_FIELDS = ['old mode', 'new mode', 'new file mode', 'deleted file mode', 'index'];
const LINK_OR_SUBMODULE = /(?:^| )1[26]0000$/;

/** Git says when it renames. Without that, two names are from `--no-index`, and neither need be the file's. */
const TWO_FILES =
  'compares two files, as git diff --no-index does; use diff -ruN, or add "rename from" and "rename to"';

export interface Header {
  /** Its first line. */
  index: number;
  isGit: boolean;
  gitPath: string | undefined;
  fields: Map<string, string>;
  sides: [Side, Side] | undefined;
}

export function hasSidesAt(lines: readonly string[], index: number): boolean {
  return lines[index]?.startsWith('--- ') === true && lines[index + 1]?.startsWith('+++ ') === true;
}

export function beginsFile(lines: readonly string[], index: number): boolean {
  return lines[index]?.startsWith('diff --git ') === true || hasSidesAt(lines, index);
}

export function readHeader(lines: readonly string[], index: number): { header: Header; next: number } {
  const isGit = !hasSidesAt(lines, index);
  const gitPath = isGit ? pathInGitHeader(lines[index]!) : undefined;
  const fields = new Map<string, string>();
  let next = isGit ? index + 1 : index;
  for (; next < lines.length; next++) {
    const [, field, value = ''] = GIT_FIELD.exec(lines[next]!) ?? [];
    if (field === undefined) break;
    if (field === 'copy from') throw malformed(next, 'copies a file; make the diff without -C');
    if (MODE_FIELDS.includes(field) && LINK_OR_SUBMODULE.test(value.trim())) {
      throw malformed(next, 'is for a symbolic link or a submodule; only text files can be patched');
    }
    fields.set(field, unquote(value.trim()));
  }
  const sides: Header['sides'] = hasSidesAt(lines, next)
    ? [readSide(lines[next]!), readSide(lines[next + 1]!)]
    : undefined;
  return { header: { index, isGit, gitPath, fields, sides }, next: sides ? next + 2 : next };
}

function isAbsent(side: Side | undefined, isEmpty: boolean): boolean {
  return side !== undefined && (side.name === undefined || (side.isAtEpoch && isEmpty));
}

type Names = Pick<FileChange, 'path' | 'from' | 'otherName'>;

function namesOfTwo(before: string, after: string, isGit: boolean): Names {
  const path = commonPath(before, after);
  const hasPrefixes = before.startsWith('a/') && after.startsWith('b/');
  if (path !== undefined) return isGit || hasPrefixes ? { path } : { path: before, otherName: path };
  if (hasPrefixes) return { from: withoutPrefix(before, 'a/'), path: withoutPrefix(after, 'b/') };
  // As in `diff -ru ../old .`
  if (after.startsWith('./') && before.endsWith(after.slice(1))) return { path: after };
  // As in `diff -u file.orig file`.
  return before.startsWith(after) ? { path: after, otherName: before } : { path: before, otherName: after };
}

function namesOf({ index, isGit, gitPath, fields, sides }: Header): Names {
  const [from, to] = [fields.get('rename from'), fields.get('rename to')];
  if (from !== undefined && to !== undefined) return { from, path: to };
  const [before, after] = (sides ?? []).map(({ name }) => name);
  if (before !== undefined && after !== undefined) {
    const names = namesOfTwo(before, after, isGit);
    if (names.from !== undefined && fields.has('index')) throw malformed(index, TWO_FILES);
    return names;
  }
  const path = gitPath ?? (after ? withoutPrefix(after, 'b/') : before && withoutPrefix(before, 'a/'));
  if (path) return { path };
  throw malformed(index, 'names no file');
}

export function changeOf(header: Header, hunks: Hunk[]): FileChange {
  const { fields, sides } = header;
  const names = namesOf(header);
  const mode = fields.get('new mode') ?? fields.get('new file mode');
  const isExecutable = mode === undefined ? undefined : (parseInt(mode, 8) & 0o100) !== 0;
  const hadNoLines = hunks.every((hunk) => oldLinesOf(hunk).length === 0);
  const hasNoLines = hunks.every((hunk) => newLinesOf(hunk).length === 0);

  if (fields.has('new file mode') || isAbsent(sides?.[0], hadNoLines)) {
    return { operation: 'add', path: names.otherName ?? names.path, isExecutable, hunks };
  }
  if (fields.has('deleted file mode') || isAbsent(sides?.[1], hasNoLines)) {
    return { operation: 'delete', path: names.from ?? names.path, otherName: names.otherName, hunks };
  }
  return { operation: names.from === undefined ? 'update' : 'rename', ...names, isExecutable, hunks };
}
