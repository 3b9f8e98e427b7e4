/**
 * Builds each lazy entry as one file, which shares code only with the main entry. Then a failed import of it
 * leaves no other file marked as failed in Node's cache, and `host/support/lazy-load.ts` can try it again.
 * @module
 */
import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { build, type Plugin } from 'esbuild';

/** Marks this plugin's own questions to esbuild's resolver. */
const ASKING_ESBUILD = 'asking esbuild';

/** The files whose code is loaded when `entry` is imported. */
async function filesLoadedBy(entry: string, external: string[]): Promise<Set<string>> {
  const { metafile } = await build({
    entryPoints: [entry],
    bundle: true,
    format: 'esm',
    platform: 'node',
    external,
    write: false,
    metafile: true,
  });
  const files = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  return new Set(files.map((file) => resolve(file)));
}

/** esbuild treats a path with a suffix as a separate module, so each lazy entry gets its own copy of what it needs. */
export async function lazyEntriesPlugin(
  lazyEntries: string[],
  mainEntry: string,
  external: string[],
): Promise<Plugin> {
  const loaded = await filesLoadedBy(mainEntry, external);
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
        if (found.external && !path.startsWith('node:'))
          return { errors: [{ text: `A lazy entry must load ${path} with loadPackage` }] };
        if (found.external || found.errors.length > 0 || loaded.has(found.path)) return undefined;
        return { path: found.path, sideEffects: found.sideEffects, suffix };
      });
      builder.onLoad({ filter: /^/ }, async ({ path, suffix }) => {
        if (suffix === '') return undefined;
        const contents = await readFile(path);
        return { contents, loader: 'default', resolveDir: dirname(path), pluginData: suffix };
      });
    },
  };
}
