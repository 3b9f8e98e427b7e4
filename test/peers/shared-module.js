// Its calls meet in module state, which a process keeps under `state: 'shared'`.
const born = [Math.random(), Date.now(), crypto.randomUUID()];
await new Promise((resolve) => setTimeout(resolve, 2));
born.push(Date.now(), Math.random());

let count = 0;
let keptHost;
let release;
const released = new Promise((resolve) => (release = resolve));

export const birth = () => born;
export const next = () => ++count;
export const ask = (input, host) => host.answer(input);
export const keepHost = (input, host) => void (keptHost = host);
export const useKeptHost = () => keptHost.answer('kept').catch((error) => error.message);

export function spin(input, host) {
  console.log('spinning');
  host.answer('spinning');
  for (;;);
}

export function work(rounds, host) {
  host.answer('working');
  let sum = 0;
  for (let round = 0; round < rounds; round++) sum += Math.sqrt(round);
  return sum > 0;
}

export async function awaitRelease(delayMs, host) {
  await host.answer('waiting');
  const value = await released;
  if (delayMs) await new Promise((resolve) => setTimeout(resolve, delayMs));
  console.log('released');
  return value;
}

export async function rejectOnRelease(input, host) {
  released.then(() => Promise.reject(new Error('loose')));
  await host.answer('waiting');
  await new Promise(() => {});
}

export function leaveBehind() {
  released.then(() => {
    console.log('late');
    setTimeout(() => count++, 1);
    keptHost.answer('late');
    throw new Error('late');
  });
}

export async function releaseAll(value, host) {
  keptHost = host;
  release(value);
  await new Promise((resolve) => setTimeout(resolve, 20));
  return count;
}
