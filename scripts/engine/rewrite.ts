/**
 * Rewrites the binaries of QuickJS and of its text extension for the thread sandbox.
 * @module
 */
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ENCODING_FILE, ENGINE_FILE, MAX_PAGES, packageFile } from '../../peer/thread/engine/binary.js';
import { digestOf } from '../../shared/digest.js';
import { addCounter, instrument } from './instrument.js';
import { ASYNC_CONTEXT, INSTRUCTION_COUNTER, INTERPRETER, patchFunction } from './patches.js';
import { SectionId, sized, unsigned, WasmModule } from './wasm-format.js';

/** The patches, and the worker's knowledge of the engine's structures, fit only this binary. */
const TESTED_DIGEST = 'sha256:4dc2ff0d041a35fa89e2b08158c4fd4b625aafd134a297eb8da33a99f776ee21';

const HAS_MAXIMUM = 1;
const EXPORTS_GLOBAL = 3;

function limitMemory(module: WasmModule): void {
  const reader = module.read(SectionId.memory);
  const [count, , initialPages] = [reader.number(), reader.byte(), reader.number()];
  module.write(SectionId.memory, [count, HAS_MAXIMUM, ...unsigned(initialPages), ...unsigned(MAX_PAGES)]);
}

/** Returns the folder of the package that it built in. */
export async function rewriteEngine(folder: string): Promise<string> {
  const binary = await readFile(packageFile('quickjs.wasm'));
  if (digestOf(binary) !== TESTED_DIGEST) {
    throw new Error('quickjs.wasm is not the tested binary; install quickjs-wasi 3.7.1, with no override');
  }
  const engine = new WasmModule(binary);
  limitMemory(engine);
  if (addCounter(engine) !== INSTRUCTION_COUNTER || addCounter(engine) !== ASYNC_CONTEXT)
    throw new Error('the engine has unexpected globals');
  engine.append(SectionId.export, [
    ...sized([...Buffer.from('async_context')]),
    EXPORTS_GLOBAL,
    ASYNC_CONTEXT,
  ]);
  instrument(engine, { patch: patchFunction, uncounted: INTERPRETER });
  // It shares the engine's memory, and so needs the write barrier too.
  const encoding = new WasmModule(await readFile(packageFile('encoding.so')));
  instrument(encoding);

  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, ENGINE_FILE), engine.toBytes());
  await writeFile(join(folder, ENCODING_FILE), encoding.toBytes());
  return 'node_modules/quickjs-wasi';
}
