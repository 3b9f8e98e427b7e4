// Keeps what it can in its module, its globals and its built-ins.
const born = [Math.random(), Date.now(), crypto.randomUUID()];
console.log('loading');
await new Promise((resolve) => setTimeout(resolve, 2));
born.push(Date.now(), Math.random());

let who;

export const birth = () => born;

export async function me(user, host) {
  who = user;
  await host.wait();
  return who;
}

export function leaveMarks() {
  const found = [who, globalThis.mark, [].mark, URL.mark, RegExp.$1].filter((each) => each === 'mark');
  who = globalThis.mark = Array.prototype.mark = URL.mark = 'mark';
  /(mark)/.test('mark');
  return found;
}

/** What it gives depends on its seed, its timer and each answer. */
export async function gather(input, host) {
  const drawn = Math.random();
  console.log('gathering');
  const first = await host.answer(drawn);
  await new Promise((resolve) => setTimeout(resolve, 1));
  await host.wait();
  return { input, isSame: first === drawn };
}

/** Holds this many megabytes while it waits. */
export async function hold({ megabytes }, host) {
  const held = new Uint8Array(megabytes * 2 ** 20).fill(1);
  await host.wait();
  return held.length / 2 ** 20;
}

export function spin() {
  for (;;);
}

export function hog() {
  for (const kept = []; ;) kept.push(new Array(1e5).fill(1.5));
}
