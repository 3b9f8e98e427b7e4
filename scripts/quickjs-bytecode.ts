/**
 * Builds the harness, and the lazy modules that QuickJS loads on demand. They are compiled here, since compiling
 * in a worker would either slow its start or leave traces in a snapshot. The engine is pinned by its hash,
 * so the bytecode fits.
 * @module
 */
import { mkdir, writeFile } from 'node:fs/promises';
import { build, type BuildOptions } from 'esbuild';
import { LAZY_MODULES } from '../peer/guest/quickjs/lazy-modules.js';
import { compileEngine } from '../peer/thread/engine/binary.js';
import { Engine } from '../peer/thread/engine/engine.js';
import { packagesIn } from './notices.js';

const HARNESS_ENTRY = { harness: 'peer/guest/quickjs/main.ts' };
const LAZY_MODULE_ENTRIES = Object.fromEntries(
  LAZY_MODULES.map((name) => [name, `peer/guest/globals/${name === 'format' ? 'console' : name}/${name}.ts`]),
);

const FORMS: BuildOptions[] = [
  { entryPoints: HARNESS_ENTRY, format: 'iife' },
  {
    entryPoints: LAZY_MODULE_ENTRIES,
    format: 'cjs',
    banner: { js: '(function (module, globalThis) {' },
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
