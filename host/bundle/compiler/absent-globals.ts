/**
 * Warns of globals that the author's files use and a peer does not have.
 * @module
 */
import { transform } from 'esbuild';
import { ABSENT_GLOBALS } from '../../support/absent-globals.js';
import { isCode, type Source } from './sources.js';

/** Packages read this to choose their fast paths, so every build replaces it. */
export const DEFINED = { 'process.env.NODE_ENV': '"production"' };

const MARK = '__peerward_absent_';
const MENTION = new RegExp(`\\b(?:${[...ABSENT_GLOBALS.keys()].join('|')})\\b`);
const MARKED = Object.fromEntries([...ABSENT_GLOBALS.keys()].map((name) => [name, `${MARK}${name}`]));

/** `define` replaces a name only where it means the global: not in a local, a type, a string or a comment. */
async function usedBy({ contents, loader }: Source): Promise<string[]> {
  const { code } = await transform(contents, {
    loader,
    define: { ...DEFINED, ...MARKED },
    logLevel: 'silent',
  });
  return [...ABSENT_GLOBALS.keys()].filter((name) => {
    const isChecked = new RegExp(`typeof ${MARK}${name}(?![.[(])`).test(code);
    return code.includes(MARK + name) && !isChecked;
  });
}

/** One warning for each global, naming the first file that uses it without a `typeof` check. */
export async function absentGlobalWarnings(sources: Iterable<Source>): Promise<string[]> {
  const suspects = [...sources].filter(
    ({ isOwn, loader, text }) => isOwn && isCode(loader) && MENTION.test(text),
  );
  const warnings = new Map<string, string>();
  for (const source of suspects.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    for (const name of await usedBy(source)) {
      if (warnings.has(name)) continue;
      warnings.set(name, `${source.name}: ${name} does not exist in a peer; ${ABSENT_GLOBALS.get(name)}`);
    }
  }
  return [...warnings.values()];
}
