/**
 * Which assets include others: whoever reads a folder reads the key that is kept in it. It goes by names alone.
 * @module
 */
import { wildcardsAround } from '../../support/origin-patterns.js';
import { ANY, COMMAND, EVERY_FILE, FOLDER, HOST, SECRET, TOOL } from './ids.js';

/** No system opens a longer path. */
const MAX_PATH_LENGTH = 4096;

const ABOVE = /^\.\.(?:\/\.\.)*$/;

function* foldersAround(path: string, above: readonly string[]): Generator<string> {
  const start = path.slice(0, MAX_PATH_LENGTH);
  for (let end = start.indexOf('/', 1); end !== -1; end = start.indexOf('/', end + 1)) {
    const folder = start.slice(0, end);
    if (!ABOVE.test(folder)) yield FOLDER + folder;
  }
  yield EVERY_FILE;
  if (path.startsWith('/')) return;
  const steps = path.split('/').filter((step) => step === '..').length;
  if (steps === 0) yield `${FOLDER}.`;
  yield* above.filter((folder) => folder.split('/').length >= steps).map((folder) => FOLDER + folder);
}

/** The folders among `ids` that are above the scanned one, such as `../..`. */
export function foldersAbove(ids: readonly string[]): string[] {
  const folders = ids.filter((id) => id.startsWith(FOLDER)).map((id) => id.slice(FOLDER.length));
  return folders.filter((folder) => ABOVE.test(folder));
}

/** The ids that include `id`, whether or not they have nodes. `above` is from `foldersAbove`. */
export function idsAround(id: string, above: readonly string[]): string[] {
  if (id.startsWith(FOLDER)) return [...foldersAround(id.slice(FOLDER.length), above)];
  if (id.startsWith(HOST)) return [...wildcardsAround(id.slice(HOST.length)), ANY].map((host) => HOST + host);
  const kind = [COMMAND, SECRET, TOOL].find((start) => id.startsWith(start));
  return kind ? [kind + ANY] : [];
}

/** Pairs of the wider and the narrower. */
export function* inclusionsAmong(
  ids: string[],
  secretFiles: ReadonlyMap<string, ReadonlySet<string>>,
): Generator<[string, string]> {
  const known = new Set(ids);
  const above = foldersAbove(ids);
  for (const id of ids) {
    const wider = idsAround(id, above);
    for (const path of secretFiles.get(id) ?? []) wider.push(...foldersAround(path, above));
    for (const from of wider) if (from !== id && known.has(from)) yield [from, id];
  }
}
