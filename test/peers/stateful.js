const atTopLevel = { random: Math.random(), now: Date.now() };
await new Promise((resolve) => setTimeout(resolve, 3));
atTopLevel.later = Date.now();

let count = 0;

export function topLevel() {
  return atTopLevel;
}

export function plant(secret) {
  globalThis.planted = secret;
  Object.prototype.planted = secret;
  atTopLevel.planted = secret;
  setTimeout(() => console.log(secret), 1);
  return ++count;
}

export function search() {
  return [globalThis.planted, {}.planted, atTopLevel.planted, count];
}

export async function hold({ secret, megabytes }, host) {
  const bytes = new Uint8Array(megabytes * 1024 * 1024).fill(secret);
  count = secret;
  await host.wait();
  return { count, isIntact: bytes[0] === secret && bytes.at(-1) === secret };
}

export function random() {
  return [Math.random(), Math.random()];
}

export async function clock(input, host) {
  const before = Date.now();
  for (let step = 0; step < 300_000; step++);
  const afterWork = Date.now();
  await host.wait();
  const afterGrant = Date.now();
  await new Promise((resolve) => setTimeout(resolve, 30));
  return { before, afterWork, afterGrant, afterTimer: Date.now(), offset: new Date().getTimezoneOffset() };
}

export function allocate(megabytes) {
  return new Uint8Array(megabytes * 1024 * 1024).fill(1).length;
}
