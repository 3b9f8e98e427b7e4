// Each operation but `ok` goes on for ever, or for far longer than any test allows.

function spin() {
  for (;;);
}

export function loop() {
  spin();
}

export function caughtLoop() {
  for (;;) {
    try {
      spin();
    } catch {
      // Goes on.
    }
  }
}

export function loopInExecutor() {
  for (;;) new Promise(spin).catch(() => {});
}

export async function microtasks() {
  for (;;) await null;
}

export function looseMicrotasks() {
  const again = () => queueMicrotask(again);
  again();
  return 'returned';
}

export function timers() {
  return new Promise(() => setInterval(() => {}, 0));
}

export function longTimer() {
  return new Promise((resolve) => setTimeout(resolve, 1e9));
}

export function regex() {
  return /^(a+)+$/.test(`${'a'.repeat(60)}!`);
}

export function bigInt() {
  for (;;) (7n ** 300_000n).toString();
}

export function sort() {
  const numbers = new Float64Array(1_000_000).map((_, index) => Math.sin(index));
  for (;;) numbers.slice().sort();
}

export function search() {
  const text = 'a'.repeat(2e6);
  const nearMiss = `${'a'.repeat(1e6)}b`;
  for (let from = 0; ;) from = text.indexOf(nearMiss, from) + 1;
}

export function inToJson() {
  return { toJSON: spin };
}

export function inGetter() {
  return Object.defineProperty({}, 'field', { enumerable: true, get: spin });
}

export function inProxy() {
  return new Proxy({}, { ownKeys: spin });
}

export function inThenable() {
  return { then: spin };
}

export function inThrownValue() {
  throw Object.defineProperty({}, 'message', { get: spin });
}

export async function afterGrant(input, host) {
  await host.answer();
  spin();
}

export function silentGrant(input, host) {
  return host.silent();
}

export function neverSettles() {
  return new Promise(() => {});
}

export function ok() {
  return 'ok';
}
