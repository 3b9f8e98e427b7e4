/**
 * Builds each lazy entry as one file, which shares code only with the main entry. Then a failed import of it
 * leaves no other file marked as failed in Node's cache, and `host/support/lazy-load.ts` can try it again.
 * For the same reason, a lazy entry's imports of packages go through `loadPackage`.
 * @module
 */
import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { build, type Plugin } from 'esbuild';

/** Marks this plugin's own questions to esbuild's resolver. */
const ASKING_ESBUILD = 'asking esbuild';

/** The files whose code is loaded when `entry` is imported. */
async function filesLoadedBy(entry: string): Promise<Set<string>> {
  const { metafile } = await build({
    entryPoints: [entry],
    bundle: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
    write: false,
    metafile: true,
  });
  const files = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  return new Set(files.map((file) => resolve(file)));
}

/** The text of a module that has the same exports as the package. */
async function moduleThatLoads(name: string): Promise<string> {
  const names = Object.keys((await import(name)) as object).filter((key) => /^(?!default$)\w+$/.test(key));
  return [
    `import { loadPackage } from './host/support/lazy-load.js';`,
    `const loaded = await loadPackage('${name}');`,
    `export const { ${names.join(', ')} } = loaded;`,
    'export default loaded.default ?? loaded;',
  ].join('\n');
}

/** esbuild treats a path with a suffix as a separate module, so each lazy entry gets its own copy of what it needs. */
export async function lazyEntriesPlugin(lazyEntries: string[], mainEntry: string): Promise<Plugin> {
  const loaded = await filesLoadedBy(mainEntry);
  const suffixes = new Map(lazyEntries.map((entry, index) => [resolve(entry), `?lazy${index}`]));
  return {
    name: 'lazy-entries',
    setup(builder) {
      builder.onResolve({ filter: /^/ }, async ({ path, kind, resolveDir, pluginData }) => {
        if (pluginData === ASKING_ESBUILD) return undefined;
        const suffix =
          kind === 'entry-point' ? suffixes.get(resolve(path)) : (pluginData as string | undefined);
        if (suffix === undefined) return undefined;
        const found = await builder.resolve(path, { kind, resolveDir, pluginData: ASKING_ESBUILD });
        if (found.external && !path.startsWith('node:')) return { path, namespace: 'package' };
        if (found.external || found.errors.length > 0 || loaded.has(found.path)) return undefined;
        return { path: found.path, sideEffects: found.sideEffects, suffix };
      });
      builder.onLoad({ filter: /^/, namespace: 'package' }, async ({ path }) => ({
        contents: await moduleThatLoads(path),
        resolveDir: resolve(),
      }));
      builder.onLoad({ filter: /^/ }, async ({ path, suffix }) => {
        if (suffix === '') return undefined;
        const contents = await readFile(path);
        return { contents, loader: 'default', resolveDir: dirname(path), pluginData: suffix };
      });
    },
  };
}
