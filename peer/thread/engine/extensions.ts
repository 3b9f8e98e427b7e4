/**
 * Links the engine's native `TextEncoder` and `TextDecoder` into an instance.
 * The package's linker is not among its exports, so it is imported by path.
 * @module
 */
import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { engineFile } from './binary.js';
import type { EngineExports } from './exports.js';

const EXTENSIONS = ['encoding'];

interface Linker {
  loadExtension(extension: { name: string; wasm: WebAssembly.Module }, main: EngineExports): Promise<object>;
  initExtension(extension: object, main: EngineExports): void;
}

export async function linkExtensions(exports: EngineExports): Promise<void> {
  const linkerUrl = new URL('dist/extensions.js', pathToFileURL(engineFile('quickjs.wasm')));
  const linker = (await import(linkerUrl.href)) as Linker;
  for (const name of EXTENSIONS) {
    const wasm = new WebAssembly.Module(readFileSync(engineFile(`${name}.so`)));
    linker.initExtension(await linker.loadExtension({ name, wasm }, exports), exports);
  }
}
