/**
 * Loads code on first use, in ways that can be tried again. A plain `import()` cannot be: Node remembers a file
 * that it failed to read, and fails every later import of it. Only the command line, which then exits, may use one.
 * @module
 */
import { createRequire } from 'node:module';
import { PeerwardError } from '../../shared/errors.js';
import { checkCanLoad, explainStartFailure } from './start-failure.js';

/** What `require` throws for a package that only `import` can load. Under Jest, that is every ES module. */
const NEEDS_IMPORT = ['ERR_REQUIRE_ESM', 'ERR_PACKAGE_PATH_NOT_EXPORTED'];

let failedLoads = 0;

/** Calls `load` once and keeps its result. After a failure, the next use calls it again. */
export function lazily<Result>(load: () => Promise<Result>): () => Promise<Result> {
  let loading: Promise<Result> | undefined;
  return () =>
    (loading ??= load().catch((error: unknown) => {
      loading = undefined;
      throw error;
    }));
}

async function loadChecked<Exports>(subject: string, file: string, load: () => unknown): Promise<Exports> {
  try {
    checkCanLoad(new URL(file, import.meta.url));
    return (await load()) as Exports;
  } catch (cause) {
    failedLoads += 1;
    const message = `${subject} could not be loaded ${explainStartFailure(cause)}`;
    throw new PeerwardError('ERR_LOAD', message, { cause });
  }
}

/** A new query in its URL makes Node read a file again, though not the files that it imports. */
function importAgain(specifier: string): Promise<unknown> {
  const target = failedLoads === 0 ? specifier : `${import.meta.resolve(specifier)}?retry=${failedLoads}`;
  // Without the mark, Next.js fails to inline peerward with an error that does not say what to do.
  return import(/* webpackIgnore: true */ target);
}

/** Loads an installed package. It prefers `require`, which forgets a file that failed. */
export function loadPackage<Exports>(name: string): Promise<Exports> {
  return loadChecked(`the package ${name}`, '', () => {
    try {
      return createRequire(import.meta.url)(name);
    } catch (error) {
      if (NEEDS_IMPORT.includes((error as { code: string }).code)) return importAgain(name);
      throw error;
    }
  });
}

/** Imports one of the `LAZY_ENTRIES` of `scripts/build.ts`. Each imports only what is loaded already. */
export function importLazyEntry<Exports>(name: string): Promise<Exports> {
  const file = `./${name}.js`;
  return loadChecked(`peerward's ${name}`, file, () => importAgain(file));
}
