/**
 * Checks and copies the sources that a caller gives from memory: a peer's files, and provided modules.
 * The paths and contents of the files are the author's, and are not trusted.
 * @module
 */
import { isBuiltin } from 'node:module';
import { types } from 'node:util';
import { PeerwardError } from '../../shared/errors.js';
import { isRecord, quote, type Rule, suggest } from '../../shared/options.js';
import type { BuildJob, FileContents } from './job.js';
import {
  MAX_FILES,
  MAX_PATH_DEPTH,
  MAX_PATH_LENGTH,
  MAX_PROVIDED_MODULES,
  MAX_TOTAL_SOURCE_LENGTH,
  MIB,
} from './limits.js';
import { checkSize } from './text.js';

const ABSOLUTE_PATH = /^(?:[/\\]|[a-z]:[/\\])/i;

/** Paths are shown in stacks and terminals. Half of a surrogate pair cannot be sent to esbuild. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\u2028\u2029]/u;

/** `sdk`, `@acme/sdk` or `acme:sdk`, each with any subpath. */
const MODULE_NAME = /^(?:[a-z][\w.+-]*:|@[\w~-][\w.~-]*\/)?[\w~-][\w.~-]*(?:\/[\w~-][\w.~-]*)*$/i;
const MAX_MODULE_NAME_LENGTH = 214;
const RESERVED_NAME = /^(?:node:|peerward(?:[:/]|$))/i;

/** The entries of a `Map` or a promise would be missed without a word. */
export const aTable: Rule = {
  accepts: (value) => isRecord(value) && Object.prototype.toString.call(value) === '[object Object]',
  expected: 'a plain object; for a Map, use Object.fromEntries',
};

function refuse(message: string): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', message);
}

/** The names and contents of its files are the author's choice. */
function refuseFiles(message: string): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', message, { fault: 'peer' });
}

function checkTotal(bytes: number, subject: string): void {
  if (bytes <= MAX_TOTAL_SOURCE_LENGTH) return;
  const message = `${subject} are larger than ${MAX_TOTAL_SOURCE_LENGTH / MIB} MiB together; leave out those that the peer does not import`;
  throw new PeerwardError('ERR_LOAD', message);
}

/** Gives the path with forward slashes, and without empty or `.` parts. */
function normalise(path: string, subject: string): string {
  const bad = (problem: string): PeerwardError =>
    refuseFiles(`${subject}: the path ${quote(path)} ${problem}`);
  if (path.length > MAX_PATH_LENGTH) throw bad(`is longer than ${MAX_PATH_LENGTH} characters; shorten it`);
  if (UNPRINTABLE.test(path)) throw bad('has a character that cannot be printed; rename the file');
  if (ABSOLUTE_PATH.test(path)) throw bad('is absolute; use a relative path, such as "src/index.ts"');
  const parts = path.split(/[/\\]/);
  if (parts.includes('..'))
    throw bad('has ".." in it; make every path relative to one folder that contains all the files');
  if (parts.at(-1) === '' || parts.at(-1) === '.') throw bad('has no file name; list only files');
  const names = parts.filter((part) => part !== '' && part !== '.');
  if (names.length > MAX_PATH_DEPTH) throw bad(`has more than ${MAX_PATH_DEPTH} parts; use fewer folders`);
  return names.join('/');
}

/** Every folder that holds one of these paths, but the top one. */
export function foldersOf(paths: Iterable<string>): Set<string> {
  const folders = new Set<string>();
  for (const path of paths) {
    for (let end = path.lastIndexOf('/'); end > 0; end = path.lastIndexOf('/', end - 1)) {
      if (folders.has(path.slice(0, end))) break;
      folders.add(path.slice(0, end));
    }
  }
  return folders;
}

/** Bytes are copied, because a build may wait in the queue while the caller reuses its buffers. */
export function takeFiles(
  given: Readonly<Record<string, unknown>>,
  givenEntry: string,
): { files: Map<string, FileContents>; entry: string } {
  const paths = Object.keys(given);
  if (paths.length > MAX_FILES) {
    const message = `The peer has more than ${MAX_FILES} files; leave out those that it does not import`;
    throw new PeerwardError('ERR_LOAD', message);
  }
  const files = new Map<string, FileContents>();
  let total = 0;
  for (const written of paths) {
    const path = normalise(written, 'files');
    const contents = given[written];
    if (files.has(path)) throw refuseFiles(`files: two paths refer to ${quote(path)}; keep one of them`);
    if (typeof contents !== 'string' && !types.isUint8Array(contents))
      throw refuseFiles(`files: the contents of ${quote(path)} must be a string or a Uint8Array`);
    const bytes = Buffer.byteLength(contents);
    checkSize(bytes, quote(path));
    total += bytes;
    checkTotal(total, "The peer's files");
    files.set(path, typeof contents === 'string' ? contents : new Uint8Array(contents));
  }
  for (const folder of foldersOf(files.keys())) {
    if (files.has(folder))
      throw refuseFiles(`files: ${quote(folder)} is both a file and a folder; rename one`);
  }
  const entry = normalise(givenEntry, 'entry');
  if (!files.has(entry))
    throw refuseFiles(`entry: ${quote(entry)} is not one of the files; ${suggest(entry, [...files.keys()])}`);
  return { files, entry };
}

export function takeProvided(given: Readonly<Record<string, unknown>> = {}): BuildJob['provided'] {
  const names = Object.keys(given);
  if (names.length > MAX_PROVIDED_MODULES)
    throw refuse(`provide: there are more than ${MAX_PROVIDED_MODULES} modules; merge some of them`);
  const provided = new Map<string, string>();
  let total = 0;
  for (const name of names) {
    const text = given[name];
    if (RESERVED_NAME.test(name) || isBuiltin(name))
      throw refuse(
        `provide: the name ${quote(name)} is reserved for Node or peerward; use one such as "acme:sdk"`,
      );
    if (name.length > MAX_MODULE_NAME_LENGTH || !MODULE_NAME.test(name))
      throw refuse(`provide: ${quote(name)} is not a module name, such as "acme:sdk", "@acme/sdk" or "sdk"`);
    if (typeof text !== 'string')
      throw refuse(`provide: ${quote(name)} must be JavaScript or TypeScript source, as a string`);
    const bytes = Buffer.byteLength(text);
    checkSize(bytes, quote(name));
    total += bytes;
    checkTotal(total, 'The provided modules');
    provided.set(name, text);
  }
  return provided;
}

/** For code that is already a bundle. */
export function refuseProvided(given: Readonly<Record<string, unknown>> = {}): void {
  if (aTable.accepts(given) && Object.keys(given).length === 0) return;
  throw refuse('provide cannot change a peer that is already built; pass it to buildPeer instead');
}
