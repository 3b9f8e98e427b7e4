/**
 * Prints how fast each kind of chunk passes through one of the pipes, and how much this process grows meanwhile.
 * @module
 */
import { PIPES } from '../contenders/pipes.js';
import { KIB, words } from '../inputs.js';
import { checkAnswer } from '../measure/traffic.js';
import type { Figures } from '../rows/row.js';

const WARM_UP_MS = 200;
const ROUND_MS = 400;
const SAMPLE_MS = 10;
const CHUNK_BYTES = 64 * KIB;
const BYTES_PER_MB = 1e6;

/** Enough that a chunk out of its order is a wrong one. */
const VARIANTS = 17;

const seeds = Array.from({ length: VARIANTS }, (_, seed) => seed);
const texts = seeds.map((seed) => ''.padEnd(CHUNK_BYTES, `${seed},${words(seed, 4)}\n`));
const bytes = texts.map((text) => new TextEncoder().encode(text));
const rows = seeds.map((id) => ({ id, name: words(id, 1), score: id * 37 }));

const pipe = await PIPES[process.argv[2] as keyof typeof PIPES]();

/** Sends for `ms`, and stops the clock when the last chunk is back. */
async function chunksPerSecond(variants: readonly unknown[], ms: number): Promise<number> {
  const start = performance.now();
  let sent = 0;
  let received = 0;
  async function* source(): AsyncGenerator<unknown> {
    while (performance.now() - start < ms) yield variants[sent++ % VARIANTS];
  }
  for await (const chunk of pipe.pass(source())) checkAnswer(chunk, variants[received++ % VARIANTS]);
  if (received !== sent) throw new Error(`${received} of ${sent} chunks came back`);
  return (received * 1000) / (performance.now() - start);
}

async function warmRate(variants: readonly unknown[]): Promise<number> {
  await chunksPerSecond(variants, WARM_UP_MS);
  return chunksPerSecond(variants, ROUND_MS);
}

const before = process.memoryUsage.rss();
let peak = before;
const sampler = setInterval(() => (peak = Math.max(peak, process.memoryUsage.rss())), SAMPLE_MS);
const report: Figures = {
  'text MB/s': ((await warmRate(texts)) * CHUNK_BYTES) / BYTES_PER_MB,
  'bytes MB/s': ((await warmRate(bytes)) * CHUNK_BYTES) / BYTES_PER_MB,
  'rows/s': await warmRate(rows),
  'host growth MB': (Math.max(peak, process.memoryUsage.rss()) - before) / BYTES_PER_MB,
};
clearInterval(sampler);
console.log(JSON.stringify(report));
await pipe.close();
