/**
 * Builds the scripts that QuickJS loads on demand. They are compiled here, since compiling in a worker would
 * either slow its start or leave traces in a snapshot. The engine is pinned by its hash, so the bytecode fits.
 * @module
 */
import { writeFile } from 'node:fs/promises';
import { build } from 'esbuild';
import { SCRIPT_NAMES } from '../peer/guest/quickjs-scripts.js';
import { compileEngine } from '../peer/thread/engine/binary.js';
import { Engine } from '../peer/thread/engine/engine.js';

export const SCRIPT_ENTRIES = Object.fromEntries(
  SCRIPT_NAMES.map((name) => [name, `peer/guest/web/scripts/${name}.ts`]),
);

export async function buildScripts(outdir: string): Promise<void> {
  const { outputFiles } = await build({
    entryPoints: SCRIPT_ENTRIES,
    outdir,
    write: false,
    bundle: true,
    format: 'cjs',
    banner: { js: '(function (module, globalThis) {' },
    footer: { js: '})' },
    target: 'es2023',
    keepNames: true,
    minifyWhitespace: true,
    minifySyntax: true,
  });
  const engine = await Engine.start(compileEngine(), {
    interrupt: () => undefined,
    clock: () => 0,
    outOfMemory() {
      throw new Error('the engine ran out of memory');
    },
  });
  for (const { path, text } of outputFiles) {
    await writeFile(path.replace(/\.js$/, '.bytecode'), engine.compile(text, 'peerward'));
  }
}
