import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileEngine } from '../../../peer/thread/engine/binary.js';
import { Engine } from '../../../peer/thread/engine/engine.js';
import { readInstructions } from '../../../scripts/engine/instructions.js';
import { steps } from '../../peers/churn.js';
import { peerFile, testHost } from '../../support/hosts.js';

const MB = 1024 * 1024;

test('this file compares all memory with its image around each reset', () => {
  expect(process.env.PEERWARD_VERIFY_RESETS).toBe('1');
});

test('random programs of two peers, taking turns on one engine, give what they give alone on Node', async () => {
  const step = fc.tuple(fc.constantFrom(...steps(), 'wait'), fc.oneof(fc.nat(100), fc.nat(20_000)));
  const programs = fc.sample(fc.array(step, { maxLength: 8 }), { seed: 3, numRuns: 60 });
  const host = testHost({ workers: 1, limits: { timeoutMs: 50_000 } });
  const grants = { echo: async (text) => text };
  const peers = await Promise.all([1, 2].map(() => host.load(peerFile('churn.js'), { grants })));
  const calls = await Promise.all(programs.map((program, index) => peers[index % 2].call('run', program)));
  for (const [index, program] of programs.entries()) {
    const fresh = await import(`${peerFile('churn.js').href}?copy=${index}`);
    expect(calls[index].value, JSON.stringify(program)).toEqual(await fresh.run(program, grants));
  }
});

/** An engine at its first image, with the address of a block that nothing has written since. */
async function startEngine() {
  let exports;
  const { Instance } = WebAssembly;
  WebAssembly.Instance = function (...inputs) {
    const instance = new Instance(...inputs);
    exports ??= instance.exports;
    return instance;
  };
  const hooks = { interrupt() {}, check() {}, clock: () => 0, outOfMemory: () => expect.fail() };
  const engine = await Engine.start(compileEngine(pathToFileURL('dist/guest/')), hooks).finally(
    () => (WebAssembly.Instance = Instance),
  );
  const address = exports.malloc(MB) + MB / 2;
  return { engine, exports, address, image: engine.snapshot() };
}

test('the comparison notices a write that has no mark', async () => {
  const { engine, address, image } = await startEngine();
  expect(engine.heap.isAsMarked()).toBe(true);
  engine.heap.bytes[address] = 1;
  engine.restore(image, 8 * MB);
  expect(engine.heap.isAsMarked()).toBe(false);
});

test.each([
  ['its own mark', (address) => [address >> 11, 1]],
  ['the whole table', () => [0, MB]],
])('code in the engine that erases %s leaves nothing behind', async (_, erased) => {
  const { engine, exports, address, image } = await startEngine();
  const [start, length] = erased(address);
  exports.memset(address, 7, 8);
  exports.memset(start, 0, length);
  expect([engine.heap.bytes[address], engine.heap.bytes[address >> 11]]).toEqual([7, 0]);
  engine.restore(image, 8 * MB);
  expect([engine.heap.bytes[address], engine.heap.isAsMarked()]).toEqual([0, true]);
});

test.each([
  ['a vector store', 'fd0b0000'],
  ['an atomic store', 'fe170200'],
  ['memory.init', 'fc080000'],
])('the build refuses an engine with %s, which the barrier does not cover', (_, hex) => {
  expect(() => readInstructions(Buffer.from(hex, 'hex'))).toThrow('unknown instruction');
});

test('recursion goes as deep as on Node', async () => {
  const script = 'const down = (n) => (n === 0 ? 0 : 1 + down(n - 1)); return down(10_000)';
  expect((await testHost().run(script, { limits: { memoryMb: 2 } })).value).toBe(10_000);
});
