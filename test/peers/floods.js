function nested(depth) {
  let value = 0;
  for (let level = 0; level < depth; level++) value = { value };
  return value;
}

export function recursion() {
  return recursion() + 1;
}

export function nativeRecursion() {
  const list = [];
  list.toString = () => [list].join();
  return String(list);
}

export function proxyChain() {
  let target = {};
  for (let level = 0; level < 100_000; level++) target = new Proxy(target, {});
  return target.field;
}

export function deepResult() {
  return nested(100_000);
}

export function deepGrantInput(input, host) {
  return host.answer(nested(100_000));
}

export function deepGrantResult(input, host) {
  return host.deep();
}

/** Shows a flat value to the check, and a deep one to the writer. */
export function deepBySleight() {
  let reads = 0;
  return {
    get field() {
      return reads++ === 0 ? 0 : nested(1500);
    },
  };
}

export function grants(input, host) {
  for (;;) host.answer();
}

export async function caughtGrants(input, host) {
  for (;;) await host.answer().catch(() => {});
}

export function heavyGrants(input, host) {
  const text = 'x'.repeat(1_000_000);
  for (;;) host.silent(text);
}

export function output() {
  return 'x'.repeat(5_000_000);
}

export function logs(count) {
  for (let line = 0; line < count; line++) console.log(line % 2 === 0 ? '' : 'x'.repeat(1000));
}

export function hugeError() {
  throw Object.assign(new Error('x'.repeat(5_000_000)), { data: 'y'.repeat(5_000_000), small: 1 });
}

export function ok() {
  return 'ok';
}
