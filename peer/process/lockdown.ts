/**
 * Makes the objects of the process's own realm useless to a peer. V8 and Node hand it some that nothing can hold
 * back: the error when the stack runs out inside one of Node's callbacks and, in some versions, an `import()`'s promise.
 *
 * From those a peer reaches only the realm's built-ins. They are all frozen here, so it can neither change how the
 * process works nor leave anything for another call. The host starts Node with a flag that stops them from compiling
 * text, so no `Function` constructor leads to the realm's globals.
 * @module
 */
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** A context has these too, but they are not the language's. */
const NOT_BUILT_INS = ['globalThis', 'console'];

/**
 * A frozen property cannot be shadowed by assignment, which Node's own modules do with these. They become accessors.
 * No other may: V8 gives up some optimisations in every context if, say, `Promise.prototype.then` is redefined in one.
 */
function allowShadowing(prototype: object, names: string[]): void {
  for (const name of names) {
    const inherited: unknown = Reflect.get(prototype, name);
    Object.defineProperty(prototype, name, {
      get: Object.assign(() => inherited, { inherited }),
      set(this: object, value: unknown) {
        Object.defineProperty(this, name, { value, writable: true, enumerable: true, configurable: true });
      },
    });
  }
}

function sampleCallSite(): unknown {
  const { prepareStackTrace } = Error as { prepareStackTrace: unknown };
  Error.prepareStackTrace = (_, sites) => sites[0];
  const site: unknown = new Error().stack;
  Object.assign(Error, { prepareStackTrace });
  return site;
}

/** Values whose prototypes no global leads to. */
function hiddenBuiltIns(): unknown[] {
  const iterables = [[], '', new Map(), new Set(), ''.matchAll(/(?:)/g)];
  const { Iterator } = globalThis as { Iterator?: { from(source: object): { drop(count: number): object } } };
  const wrapped = Iterator?.from({ next: () => ({ done: true }) });
  return [
    ...[function* () {}, async function () {}, async function* () {}],
    ...iterables.map((iterable) => iterable[Symbol.iterator]()),
    ...[wrapped, wrapped?.drop(0), sampleCallSite()],
  ];
}

function freezeAll(roots: unknown[]): void {
  const found = new Set(roots);
  for (const value of found) {
    if (Object(value) !== value) continue;
    const owner = Object.freeze(value as object);
    found.add(Object.getPrototypeOf(owner));
    for (const key of Reflect.ownKeys(owner)) {
      const descriptor = Object.getOwnPropertyDescriptor(owner, key) as Record<string, unknown>;
      found.add(descriptor.value).add(descriptor.get).add(descriptor.set);
    }
  }
}

function canCompileText(): boolean {
  try {
    Reflect.construct(Function, []);
    return true;
  } catch {
    return false;
  }
}

export function lockDown(): void {
  if (canCompileText()) throw new Error('this Node ignores --disallow-code-generation-from-strings');
  // This realm keeps its `gc`. A context made under the flag would have one that cannot be deleted.
  setFlagsFromString('--no-expose-gc');
  const names = runInNewContext('Object.getOwnPropertyNames(globalThis)') as string[];
  const builtIns = names
    .filter((name) => !NOT_BUILT_INS.includes(name))
    .map((name): unknown => Reflect.get(globalThis, name));

  allowShadowing(Object.prototype, ['toString', 'toLocaleString', 'valueOf', 'hasOwnProperty']);
  allowShadowing(Function.prototype, ['toString']);
  allowShadowing(Error.prototype, ['toString']);
  for (const builtIn of builtIns) {
    const prototype = (builtIn as { prototype?: unknown } | undefined)?.prototype;
    const isOfErrors = prototype === Error.prototype || prototype instanceof Error;
    if (isOfErrors) allowShadowing(prototype, ['name', 'message']);
  }
  freezeAll([...builtIns, ...hiddenBuiltIns()]);
}
