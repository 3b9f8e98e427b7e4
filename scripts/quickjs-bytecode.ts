/**
 * Builds the harness, and the lazy modules that QuickJS loads on demand. They are compiled here, since compiling
 * in a worker would either slow its start or leave traces in a snapshot. The engine is pinned by its hash,
 * so the bytecode fits.
 * @module
 */
import { mkdir, writeFile } from 'node:fs/promises';
import { build, type BuildOptions, type Plugin } from 'esbuild';
import { LAZY_MODULES } from '../peer/runtime/lazy-modules/index.js';
import { compileEngine } from '../peer/thread/engine/binary.js';
import { Engine } from '../peer/thread/engine/engine.js';
import { nodeModuleNamed } from '../shared/node-modules.js';
import { packagesIn } from './notices.js';

const HARNESS_ENTRY = { harness: 'peer/guest/quickjs/main.ts' };
const LAZY_MODULE_ENTRIES = Object.fromEntries(
  Object.entries(LAZY_MODULES).map(([name, { source }]) => [name, `peer/guest/globals/${source}`]),
);

/** A lazy module that imports `events` gets the one that the peer gets. For the package of that name, it names a file. */
const nodeModules: Plugin = {
  name: 'node-modules',
  setup(builder) {
    builder.onResolve({ filter: /^[a-z]/ }, ({ path }) => {
      // Packages write `process/` to get the package, and not Node's module.
      const name = nodeModuleNamed(path.replace(/\/$/, ''));
      return name && { path: `node:${name}`, external: true };
    });
  },
};

const FORMS: BuildOptions[] = [
  { entryPoints: HARNESS_ENTRY, format: 'iife' },
  {
    entryPoints: LAZY_MODULE_ENTRIES,
    format: 'cjs',
    banner: { js: '(function (module, globalThis, require) {' },
    plugins: [nodeModules],
    footer: { js: '})' },
    keepNames: true,
  },
];

/** Returns the folders of the packages that it built in. */
export async function buildGuestCode(outdir: string): Promise<string[]> {
  const engine = await Engine.start(compileEngine(), {
    interrupt: () => undefined,
    clock: () => 0,
    outOfMemory() {
      throw new Error('the engine ran out of memory');
    },
  });
  await mkdir(outdir, { recursive: true });
  const packages: string[] = [];
  for (const form of FORMS) {
    const { outputFiles, metafile } = await build({
      ...form,
      outdir,
      write: false,
      metafile: true,
      bundle: true,
      target: 'es2023',
      minifyWhitespace: true,
      minifySyntax: true,
    });
    for (const { path, text } of outputFiles) {
      await writeFile(path.replace(/\.js$/, '.bytecode'), engine.compile(text, 'peerward'));
    }
    packages.push(...packagesIn(metafile));
  }
  return packages;
}
