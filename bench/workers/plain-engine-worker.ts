/**
 * The engine as the quickjs-wasi package ships it, with one instance for all calls.
 * @module
 */
import { readFile } from 'node:fs/promises';
import { workerData } from 'piscina';
import { QuickJS } from 'quickjs-wasi';
import { TIMEOUT_MS } from '../contenders/contender.js';

let deadline = Infinity;

const engine = await QuickJS.create({
  wasm: await readFile(new URL(import.meta.resolve('quickjs-wasi/quickjs.wasm'))),
  interruptHandler: () => performance.now() > deadline,
});
const entry = engine.evalCode(
  `${workerData as string}; (json) => JSON.stringify(job.work(JSON.parse(json)))`,
);

export default function handle(json: string): string {
  deadline = performance.now() + TIMEOUT_MS;
  using input = engine.newString(json);
  using output = engine.callFunction(entry, engine.undefined, input);
  return output.toString();
}
