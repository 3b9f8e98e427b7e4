/**
 * Builds the harness and the lazy modules, for both engines. For QuickJS they are compiled here, since compiling
 * in a worker would either slow its start or leave traces in a snapshot. The engine is pinned by its hash,
 * so the bytecode fits. V8 gets them as text.
 * @module
 */
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build, type BuildOptions, type Plugin } from 'esbuild';
import { LAZY_MODULES } from '../peer/runtime/lazy-modules/index.js';
import { compileEngine } from '../peer/thread/engine/binary.js';
import { Engine } from '../peer/thread/engine/engine.js';
import { nodeModuleNamed } from '../shared/node-modules.js';
import { packagesIn } from './notices.js';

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

const QUICKJS_HARNESS: BuildOptions = {
  entryPoints: { harness: 'peer/guest/quickjs/main.ts' },
  format: 'iife',
};

const V8_HARNESS: BuildOptions = {
  entryPoints: { harness: 'peer/guest/v8/main.ts' },
  format: 'esm',
  // A peer could get the `this` and the function of a frame that is not strict.
  banner: { js: "(function (handover) { 'use strict';" },
  footer: { js: '})' },
};

const MODULES: BuildOptions = {
  entryPoints: LAZY_MODULE_ENTRIES,
  format: 'cjs',
  banner: { js: '(function (module, globalThis, require) {' },
  plugins: [nodeModules],
  footer: { js: '})' },
  keepNames: true,
};

/** `quickjsFolder` must hold the rewritten engine. Returns the folders of the packages that it built in. */
export async function buildGuestCode(quickjsFolder: string, v8Folder: string): Promise<string[]> {
  const engine = await Engine.start(compileEngine(pathToFileURL(`${quickjsFolder}/`)), {
    interrupt: () => undefined,
    check: () => undefined,
    clock: () => 0,
    outOfMemory() {
      throw new Error('the engine ran out of memory');
    },
  });
  const packages: string[] = [];

  /** Gives the text of each entry, by its name. */
  async function bundle(form: BuildOptions): Promise<[string, string][]> {
    const { outputFiles, metafile } = await build({
      ...form,
      outdir: quickjsFolder,
      write: false,
      metafile: true,
      bundle: true,
      target: 'es2023',
      minifyWhitespace: true,
      minifySyntax: true,
    });
    packages.push(...packagesIn(metafile));
    return outputFiles.map(({ path, text }) => [basename(path, '.js'), text]);
  }

  await mkdir(join(v8Folder, 'modules'), { recursive: true });
  const modules = await bundle(MODULES);
  for (const [name, text] of [...(await bundle(QUICKJS_HARNESS)), ...modules]) {
    await writeFile(join(quickjsFolder, `${name}.bytecode`), engine.compile(text, 'peerward'));
  }
  for (const [name, text] of await bundle(V8_HARNESS)) await writeFile(join(v8Folder, `${name}.js`), text);
  for (const [name, text] of modules) await writeFile(join(v8Folder, 'modules', `${name}.js`), text);
  return packages;
}
