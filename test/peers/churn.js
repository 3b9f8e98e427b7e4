const table = new Map(Array.from({ length: 5000 }, (_, index) => [index, { text: `entry ${index}` }]));
const bytes = new Uint8Array(300_000);
const list = Array.from({ length: 2000 }, (_, index) => (index * 7919) % 2000);

function recurse(depth) {
  return depth === 0 ? 0 : 1 + recurse(depth - 1);
}

/** Each writes to the engine's memory in another way. */
const STEPS = {
  set: (size) => table.set(size % 7000, { text: 'x'.repeat(size) }).size,
  delete: (size) => table.delete(size % 5000),
  fill: (size) => bytes.fill(size, size, 2 * size)[size],
  copy: (size) => bytes.copyWithin(size, 0, size)[size],
  store: (size) => new DataView(bytes.buffer).setFloat64(size, size / 7),
  grow: (size) => new Uint8Array(size * 40).fill(1).length,
  sort: (size) => list.sort((a, b) => (a % (size + 1)) - (b % (size + 1)))[0],
  encode: (size) => new TextEncoder().encodeInto('é'.repeat(size), bytes).written,
  recurse: (size) => recurse(size % 3000),
  cycles: (size) =>
    Array.from({ length: size }, (_, index) => ((self) => (self.self = self))({ index })).length,
  wait: (size, host) => host.echo('y'.repeat(size)).then((text) => text.length),
};

export const steps = () => Object.keys(STEPS);

/** Gives a summary of the module's state before and after the steps, and what each step gave. */
export async function run(program, host) {
  const summary = () => [table.size, list[1], bytes.findIndex(Boolean)].join();
  const results = [summary()];
  for (const [step, size] of program) results.push((await STEPS[step](size, host)) ?? null);
  return [...results, summary()];
}
