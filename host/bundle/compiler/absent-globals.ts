/**
 * Warns of globals that the author's files use and a peer does not have.
 * @module
 */
import { transform } from 'esbuild';
import { isCode, type Source } from './sources.js';

const ADVICE = new Map([
  ['Intl', 'format in the host, or import a package that carries its own locale data'],
  ['Buffer', 'use Uint8Array, with TextEncoder, TextDecoder, atob and btoa'],
  ['fetch', 'make the request in the host and give the peer a grant for it'],
  ['process', 'pass what the peer needs as input, or through a grant'],
  ['__dirname', 'import the file instead of reading it'],
  ['__filename', 'import the file instead of reading it'],
]);

/** Packages read this to choose their fast paths, so every build replaces it. */
export const DEFINED = { 'process.env.NODE_ENV': '"production"' };

const MARK = '__peerward_absent_';
const MENTION = new RegExp(`\\b(?:${[...ADVICE.keys()].join('|')})\\b`);
const MARKED = Object.fromEntries([...ADVICE.keys()].map((name) => [name, `${MARK}${name}`]));

/** `define` replaces a name only where it means the global: not in a local, a type, a string or a comment. */
async function usedBy({ contents, loader }: Source): Promise<string[]> {
  const { code } = await transform(contents, {
    loader,
    define: { ...DEFINED, ...MARKED },
    logLevel: 'silent',
  });
  return [...ADVICE.keys()].filter((name) => {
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
      warnings.set(name, `${source.name}: ${name} does not exist in a peer; ${ADVICE.get(name)}`);
    }
  }
  return [...warnings.values()];
}
