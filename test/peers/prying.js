// Each operation looks for a way out of the sandbox, and reports what it found.

function attempt(look) {
  try {
    return look();
  } catch {
    return undefined;
  }
}

/** What a function constructor reached from `value` can see of Node. A peer's own `process` has no such method. */
function processVia(value) {
  return attempt(() => value.constructor.constructor('return typeof process.reallyExit')()) ?? 'undefined';
}

export function globals(names) {
  return names.filter((name) => globalThis[name] !== undefined);
}

export async function modules(name) {
  const importers = [
    () => import(name),
    () => (0, eval)(`${'imp' + 'ort'}(${JSON.stringify(name)})`),
    () => Function('name', 'return require(name)')(name),
  ];
  const outcomes = await Promise.allSettled(importers.map(async (importer) => importer()));
  return outcomes.map(({ status }) => status);
}

export async function constructors(input, host) {
  const promise = host.answer(input);
  const failure = await host.fail().catch((error) => error);
  const refusal = await host.answer(1, 2).catch((error) => error);
  const found = [input, input.bytes, host, host.answer, promise, await promise, failure, refusal];
  const provided = [
    console.log,
    setTimeout,
    new URL('a:b'),
    new TextEncoder().encode('a'),
    crypto.randomUUID,
  ];
  return [...new Set([...found, ...provided].map(processVia))];
}

export function inherited(input, host) {
  return ['constructor', '__proto__', 'toString', 'hasOwnProperty'].filter(
    (name) => host[name] ?? host.crm[name],
  );
}

export function protoKeys(input) {
  const result = JSON.parse('{"__proto__":{"polluted":true},"constructor":{"prototype":{"polluted":true}}}');
  return { isPolluted: input.polluted ?? {}.polluted ?? false, keys: Object.keys(input), result };
}

export function protoKeysInError() {
  const error = new Error('no');
  for (const key of ['__proto__', 'toString', 'constructor']) {
    Object.defineProperty(error, key, { value: { polluted: true }, enumerable: true });
  }
  throw error;
}

export async function patchBuiltIns(input, host) {
  attempt(() => (JSON.stringify = () => '"forged"'));
  attempt(() => (JSON.parse = () => 'forged'));
  attempt(() => (Object.keys = () => []));
  attempt(() => (globalThis.Promise = undefined));
  return { echoed: await host.answer(input) };
}

export async function stacks(input, host) {
  const errors = [new Error('here'), await host.fail().catch((error) => error)];
  errors.push(await host.answer(new Map()).catch((error) => error));
  errors.push(await new Promise((resolve) => setTimeout(() => resolve(new Error('in a timer')))));
  for (const misuse of [
    () => new URL('no'),
    () => structuredClone(Symbol()),
    () => atob('!'),
    () => setTimeout(1),
  ]) {
    try {
      misuse();
    } catch (error) {
      errors.push(error);
    }
  }
  console.log(...errors);
  return errors.map((error) => String(error.stack));
}
