/**
 * The grants of a user's module, which is parsed and never imported.
 * @module
 */
import { dirname, resolve } from 'node:path';
import { parse, type Program } from 'acorn';
import type { Place } from '../../model/types.js';
import { Unreadable } from '../folder.js';
import { ANY } from '../../model/ids.js';
import type { Scan } from '../scan.js';
import { exportsOf } from './exports.js';

/** One module, and all that it passes on with `export *`. */
const MAX_FILES = 256;

function parseModule(text: string): Program {
  for (const sourceType of ['module', 'commonjs'] as const) {
    try {
      return parse(text, { ecmaVersion: 'latest', sourceType, locations: true });
    } catch {
      // It may be of the other kind.
    }
  }
  throw new Unreadable('is not valid JavaScript');
}

/** The place of each, by its full name. If some cannot be known, `*` is among them and the snapshot says why. */
export async function readGrantNames(scan: Scan, module: string, at: Place): Promise<Map<string, Place>> {
  const { folder, graph, limits } = scan;
  const names = new Map<string, Place>();
  const addUnknown = (place: Place): void => {
    graph.leftOut(
      'the exports of the grants module cannot be known from its text; export each by name',
      place,
    );
    names.set(ANY, place);
  };
  const seen = new Set<string>();
  const waiting = [{ path: module, from: at }];
  for (const { path, from } of waiting) {
    const read = await scan.attempt('the grants module', from, async () => {
      const real = await folder.real(path);
      if (seen.has(real)) return { real, grants: [], stars: [] };
      if (seen.add(real).size > MAX_FILES) throw new Unreadable(`is made of more than ${MAX_FILES} files`);
      return { real, ...exportsOf(parseModule(await folder.text(path, limits.fileBytes))) };
    });
    if (!read) names.set(ANY, from);
    const file = folder.nameOf(path);
    for (const [name, line] of read?.grants ?? []) {
      if (name === '') addUnknown({ file, line });
      else if (!names.has(name)) names.set(name, { file, line });
    }
    for (const { specifier, line } of read?.stars ?? []) {
      if (!/^\.\.?\//.test(specifier)) addUnknown({ file, line });
      else waiting.push({ path: resolve(dirname(read!.real), specifier), from: { file, line } });
    }
  }
  return names;
}
