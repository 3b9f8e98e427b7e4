/**
 * Functions whose text is copied into the bundles that need them. They run in the sandbox, so each may refer only
 * to its own parameters and to the language's globals.
 * @module
 */

import type { DefaultUse } from './default-imports.js';

export type Imports = Partial<Record<string, (isLoading: boolean) => unknown>>;

type Require = (specifier: string) => unknown;

type CommonJsFile = (
  this: unknown,
  exports: unknown,
  require: Require,
  module: object,
  filename: string,
  dirname: string,
) => void;

/** A `require` for names that the build could not see. It finds Node's modules, and nothing else. */
export function createLateRequire(nodeModules: readonly string[], link: { require: Require }): Require {
  const notFound = (specifier: string): never => {
    const message = `Cannot find module "${specifier}": a peer has only what is imported by a literal name`;
    throw Object.assign(new Error(message), { code: 'MODULE_NOT_FOUND' });
  };
  const load = (specifier: string): unknown => {
    const name = specifier.replace(/^node:/, '');
    return nodeModules.includes(name) ? link.require(`node:${name}`) : notFound(specifier);
  };
  return Object.assign(load, { resolve: notFound, cache: {} });
}

/** Calls a CommonJS file's function with what Node would give it. */
export function runCommonJs(
  file: CommonJsFile,
  filename: string,
  record: { exports: unknown },
  imports: Imports,
  lateRequire: Require,
): void {
  let isLoading = true;
  const load = (specifier: string): unknown =>
    Object.hasOwn(imports, specifier) ? imports[specifier]?.(isLoading) : lateRequire(specifier);
  // Some files run as a program if they have no parent.
  Object.assign(record, { id: filename, filename, parent: {}, require: Object.assign(load, lateRequire) });
  const fileFolder = filename.slice(0, filename.lastIndexOf('/')) || '/';
  file.call(record.exports, record.exports, load, record, filename, fileFolder);
  isLoading = false;
}

/**
 * Makes `exports` itself the default export of a compiled ES module, as on Node, if only that fits the importer's use.
 */
export function withDefaultFor(exports: unknown, { members, isCalled }: DefaultUse): unknown {
  const all = Object(exports) as { __esModule?: unknown; default?: unknown };
  if (!all.__esModule || !('default' in all) || (isCalled && typeof all !== 'function')) return exports;
  const inner = Object(all.default) as object;
  const hasMore = (one: object, other: object): boolean =>
    members.some((name) => name in one && !(name in other));
  if (!hasMore(all, inner) || hasMore(inner, all)) return exports;
  const descriptors = Object.getOwnPropertyDescriptors(all);
  return Object.defineProperties({}, { ...descriptors, default: { value: all, enumerable: true } });
}

/**
 * Stands for a Node module that a peer does not have. Its members can be read, kept and extended, as packages do
 * while they load. Calling one, or using it as a value, throws. `known` holds the members that do exist.
 */
export function createStandIn(moduleName: string, reason: string, known: object): object {
  const refuse = (path: string): never => {
    const message = `Cannot use ${path} of "${moduleName}": ${reason}`;
    throw Object.assign(new Error(message), { code: 'MODULE_NOT_FOUND' });
  };
  const withMembers = (target: object, path: string): object =>
    new Proxy(target, {
      apply: () => refuse(path),
      construct: () => refuse(path),
      // A table of constants must not look empty.
      ownKeys: () => (/^(?:[A-Z_]+|constants)$/.test(path) ? refuse(path) : Reflect.ownKeys(target)),
      get(_, key, receiver) {
        if (key === Symbol.toPrimitive || key === Symbol.iterator)
          return path === '' ? undefined : () => refuse(path);
        if (typeof key === 'symbol' || key === 'then' || key in target)
          return Reflect.get(target, key, receiver) as unknown;
        const value = withMembers(function () {}, path === '' ? key : `${path}.${key}`);
        Reflect.defineProperty(target, key, { value, writable: true, configurable: true });
        return value;
      },
    });
  // Importers copy a module's own properties and keep its prototype, so the members are found there.
  const standIn = Object.create(withMembers(known, '')) as object;
  return Object.defineProperties(standIn, { __esModule: { value: true }, default: { value: standIn } });
}

/** The part of `diagnostics_channel` that a publisher uses. Nothing can subscribe, so no message has a reader. */
export function createIdleChannels(): object {
  type Work = (...inputs: unknown[]) => unknown;
  const run = (work: Work, _context: unknown, self: unknown, ...inputs: unknown[]): unknown =>
    work.apply(self, inputs);
  const channel = (name?: unknown): object => ({
    name,
    hasSubscribers: false,
    publish: (): void => undefined,
    runStores: (context: unknown, work: Work, self: unknown, ...inputs: unknown[]) =>
      run(work, context, self, ...inputs),
  });
  const tracingChannel = (): object => ({
    ...Object.fromEntries(
      ['start', 'end', 'asyncStart', 'asyncEnd', 'error'].map((name) => [name, channel()]),
    ),
    hasSubscribers: false,
    traceSync: run,
    tracePromise: run,
    traceCallback: (work: Work, _position: unknown, context: unknown, self: unknown, ...inputs: unknown[]) =>
      run(work, context, self, ...inputs),
  });
  return { channel, tracingChannel, hasSubscribers: () => false };
}
