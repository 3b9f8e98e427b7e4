/**
 * Loads the binaries of QuickJS and of its text extension, which `scripts/engine/` has rewritten.
 * @module
 */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import type { EngineExports } from './exports.js';

export const ENGINE_FILE = 'quickjs.wasm';
export const ENCODING_FILE = 'encoding.wasm';

export const PAGE_BYTES = 64 * 1024;

/** One page short of 2 GiB, so that every address is a positive 32-bit integer. */
export const MAX_PAGES = 32_767;

/** The first slots past the binary's own table of functions. The rewritten code calls what the worker puts there. */
export const POW_SLOT = 533;
export const BIND_HANDLERS_SLOT = 534;
export const BIND_THEN_SLOT = 535;
/** The last of them. */
export const CHECK_SLOT = 536;

export interface EngineBinary {
  engine: WebAssembly.Module;
  encoding: WebAssembly.Module;
}

/** The path of a file that the engine's package exports. */
export function packageFile(name: string): string {
  return createRequire(import.meta.url).resolve(`quickjs-wasi/${name}`);
}

export function compileEngine(folder: URL): EngineBinary {
  const compile = (name: string): WebAssembly.Module =>
    new WebAssembly.Module(readFileSync(new URL(name, folder)));
  return { engine: compile(ENGINE_FILE), encoding: compile(ENCODING_FILE) };
}

interface Linker {
  loadExtension(extension: { name: string; wasm: WebAssembly.Module }, main: EngineExports): Promise<object>;
  initExtension(extension: object, main: EngineExports): void;
}

/** Adds the native `TextEncoder` and `TextDecoder`. The package does not export its linker, so it is found by path. */
export async function linkTextEncoding(exports: EngineExports, wasm: WebAssembly.Module): Promise<void> {
  const linkerUrl = new URL('dist/extensions.js', pathToFileURL(packageFile('package.json')));
  const linker = (await import(linkerUrl.href)) as Linker;
  linker.initExtension(await linker.loadExtension({ name: 'encoding', wasm }, exports), exports);
}
