import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openRegistry } from 'peerward/registry';
import { expect } from 'vitest';
import { failure } from '../../support/hosts.js';
import { folderWith } from '../cli/support.js';

export const SOURCE = readFileSync('examples/registry/pricing.ts', 'utf8');
export const TESTS = readFileSync('examples/registry/tests.ts', 'utf8');

export const SAMPLE_STORE = 'test/samples/registry-1';

export const testsOf = (body: string) => `import * as pricing from './pricing.js';\n${body}`;

/** The example's files, with `files` laid over them, and an empty store. */
export function project(files = {}) {
  const folder = folderWith({ 'pricing.ts': SOURCE, 'tests.ts': TESTS, ...files });
  const store = join(folder, 'store');
  const registry = openRegistry(store);
  const publish = (request = {}) => {
    const places = Object.entries({ source: 'pricing.ts', tests: 'tests.ts', ...request });
    return registry.publish(Object.fromEntries(places.map(([field, path]) => [field, join(folder, path)])));
  };
  return { folder, store, registry, publish };
}

export const entriesIn = (store: string) => readdirSync(store).filter((name) => !name.startsWith('.'));

export async function refused(outcome, kind, words, code = kind === 'R0001' ? 'ERR_OPTIONS' : 'ERR_LOAD') {
  const error = await failure(outcome, code);
  expect(error.message).toMatch(words);
  expect(error.kind, error.message).toBe(kind);
  return error;
}
