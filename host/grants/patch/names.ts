/**
 * File names as diffs write them: quoted or not, with a prefix such as `a/`, and perhaps with a time.
 * @module
 */

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };

const NO_FILE = '/dev/null';

/** Where a name ends that has no tab after it: a terminal turns the tab into spaces, and models add remarks. */
const AFTER_NAME = / (?=\d{4}-\d\d-\d\d \d\d:\d\d|\((?:new|deleted|modified|original)(?: file)?\)\s*$)/i;

export interface Side {
  /** Absent for `/dev/null`. */
  name: string | undefined;
  /** How `diff -N` marks a file that does not exist. */
  isAtEpoch: boolean;
}

/** Octal escapes stand for the bytes of UTF-8. */
export function unquote(name: string): string {
  if (name.length < 2 || !name.startsWith('"') || !name.endsWith('"')) return name;
  const bytes = Buffer.from(name.slice(1, -1))
    .toString('latin1')
    .replace(/\\([0-3][0-7]{2}|.)/g, (_escape, code: string) =>
      code.length === 3 ? String.fromCharCode(parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
  return Buffer.from(bytes, 'latin1').toString();
}

/** A name in git's quotes, in a model's backticks, or bare. */
export function readName(written: string): string {
  const name = written.trim();
  return /^`.+`$/.test(name) ? name.slice(1, -1) : unquote(name);
}

/** Reads a `---` or `+++` line. */
export function readSide(line: string): Side {
  const [written = '', time = ''] = line.slice('--- '.length).split(line.includes('\t') ? '\t' : AFTER_NAME);
  const name = readName(written);
  return { name: name === NO_FILE ? undefined : name, isAtEpoch: Date.parse(time.trim()) === 0 };
}

function withoutFirstFolder(name: string): string | undefined {
  const slash = name.indexOf('/');
  return slash > 0 && !name.startsWith('../') ? name.slice(slash + 1) : undefined;
}

/** The one path that two names stand for, if they are equal or differ in their first folder alone. */
export function commonPath(before: string, after: string): string | undefined {
  if (before === after) return after;
  const path = withoutFirstFolder(after);
  return path === withoutFirstFolder(before) ? path : undefined;
}

/** Unless the file is renamed, the two names of `diff --git` are of one length. */
export function pathInGitHeader(line: string): string | undefined {
  const names = line.slice('diff --git '.length).trim();
  const middle = (names.length - 1) / 2;
  if (names[middle] !== ' ') return undefined;
  return commonPath(unquote(names.slice(0, middle)), unquote(names.slice(middle + 1)));
}

export function withoutPrefix(name: string, prefix: 'a/' | 'b/'): string {
  return name.startsWith(prefix) ? name.slice(prefix.length) : name;
}
