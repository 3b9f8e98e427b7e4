/**
 * Finds which globals a source uses, and warns of those that a peer does not have.
 * @module
 */
import { transform } from 'esbuild';
import { ABSENT_GLOBALS } from '../../support/absent-globals.js';
import { DEFINED, isBuildFailure } from './options.js';
import { isCode, type Source } from './sources.js';

const MARK = '__peerward_global_';

interface GlobalUses {
  used: string[];
  /** Those that it also tests with `typeof`. */
  checked: string[];
}

/** `define` replaces a name only where it means the global: not in a local, a type, a string or a comment. */
export async function globalsUsedBy({ contents, loader }: Source, names: string[]): Promise<GlobalUses> {
  const mentioned = isCode(loader) ? names.filter((name) => contents.includes(name)) : [];
  if (mentioned.length === 0) return { used: [], checked: [] };
  const marked = Object.fromEntries(mentioned.map((name) => [name, MARK + name]));
  const { code } = await transform(contents, {
    loader,
    define: { ...DEFINED, ...marked },
    logLevel: 'silent',
  }).catch((error: unknown) => {
    if (!isBuildFailure(error)) throw error;
    return { code: '' };
  });
  return {
    used: mentioned.filter((name) => code.includes(MARK + name)),
    checked: mentioned.filter((name) => new RegExp(`typeof ${MARK}${name}(?![.[(])`).test(code)),
  };
}

/** One warning for each global, naming the first of the author's files that uses it without a `typeof` check. */
export async function absentGlobalWarnings(sources: Iterable<Source>): Promise<string[]> {
  const own = [...sources].filter(({ isOwn }) => isOwn);
  const warnings = new Map<string, string>();
  for (const source of own.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const { used, checked } = await globalsUsedBy(source, [...ABSENT_GLOBALS.keys()]);
    for (const name of used) {
      if (checked.includes(name) || warnings.has(name)) continue;
      warnings.set(name, `${source.name}: ${name} does not exist in a peer; ${ABSENT_GLOBALS.get(name)}`);
    }
  }
  return [...warnings.values()];
}
