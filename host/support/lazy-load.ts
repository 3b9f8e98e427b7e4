/**
 * Loads code on first use, in ways that can be tried again. A plain `import()` cannot be: Node remembers a file
 * that it failed to read, and fails every later import of it. Only the command line, which then exits, may use one.
 * @module
 */
import { createRequire } from 'node:module';
import { PeerwardError } from '../../shared/errors.js';
import { checkCanLoad, explainStartFailure } from './start-failure.js';

function loadFailure(subject: string, cause: unknown): PeerwardError {
  return new PeerwardError('ERR_LOAD', `${subject} could not be loaded ${explainStartFailure(cause)}`, {
    cause,
  });
}

/** Calls `load` once and keeps its result. After a failure, the next use calls it again. */
export function lazily<Result>(load: () => Promise<Result>): () => Promise<Result> {
  let loading: Promise<Result> | undefined;
  return () =>
    (loading ??= load().catch((error: unknown) => {
      loading = undefined;
      throw error;
    }));
}

/** Loads an installed package with `require`, which forgets a file that failed. */
export function loadPackage<Exports>(name: string): Promise<Exports> {
  try {
    checkCanLoad(new URL(import.meta.url));
    return Promise.resolve(createRequire(import.meta.url)(name) as Exports);
  } catch (cause) {
    // Jest's `require`, and Node's before 22.12, cannot load an ES module.
    if ((cause as NodeJS.ErrnoException).code === 'ERR_REQUIRE_ESM') return import(name) as Promise<Exports>;
    return Promise.reject(loadFailure(`the package ${name}`, cause));
  }
}

let failedImports = 0;

/**
 * Imports one of the `LAZY_ENTRIES` of `scripts/build.ts`. Each is a single file that imports only what is loaded
 * already, so a new query in its URL is enough to make Node read it again.
 */
export async function importLazyEntry<Exports>(name: string): Promise<Exports> {
  try {
    const url = new URL(`./${name}.js`, import.meta.url);
    checkCanLoad(url);
    if (failedImports > 0) url.search = `retry=${failedImports}`;
    return (await import(url.href)) as Exports;
  } catch (cause) {
    failedImports += 1;
    throw loadFailure(`peerward's ${name}`, cause);
  }
}
