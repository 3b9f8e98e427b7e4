/**
 * What it costs to resolve a component in a warm registry, and to discover one among many.
 * @module
 */
import assert from 'node:assert';
import { cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { openRegistry, type Registry } from 'peerward/registry';
import { digestOf } from '../../shared/digest.js';
import { inScratchFolder } from '../measure/child.js';
import { interleave, percentile, type Side } from '../measure/rounds.js';
import { P50, type Row } from './row.js';

const EXAMPLE = new URL('../../examples/registry/', import.meta.url);
const WITH_ZOD = new URL('../components/', import.meta.url);

const RESOLVE = 'resolve';
const ENTRIES = 1000;
const TIMES_A_ROUND = 5;

function publish(registry: Registry, folder: URL): ReturnType<Registry['publish']> {
  return registry.publish({ source: new URL('pricing.ts', folder), tests: new URL('tests.ts', folder) });
}

function timed(name: string, prepare: () => Promise<() => Promise<unknown>>): Side {
  return {
    name,
    async start() {
      const work = await prepare();
      await work();
      return {
        async round() {
          const times: number[] = [];
          for (let count = 0; count < TIMES_A_ROUND; count++) {
            const start = performance.now();
            await work();
            times.push(performance.now() - start);
          }
          return { [P50]: percentile(times, 50) };
        },
      };
    },
  };
}

function resolving(name: string, store: string, sources: URL): Side {
  return timed(name, async () => {
    const registry = openRegistry(store);
    const { cid } = await publish(registry, sources);
    return () => registry.resolve(cid);
  });
}

function discovering(store: string): Side {
  return timed('discover 1 of 1,000', async () => {
    const registry = openRegistry(store);
    const { folder } = await publish(registry, EXAMPLE);
    const manifest = await readFile(join(folder, 'manifest.json'), 'utf8');
    for (let index = 1; index < ENTRIES; index++) {
      const other = manifest.replace('"rate"', `"grant${index}"`);
      const copy = join(store, digestOf(other).replace(':', '-'));
      await cp(folder, copy, { recursive: true });
      await writeFile(join(copy, 'manifest.json'), other);
    }
    return async () => {
      const { entries, rejected } = await registry.discover({ capability: 'rate' });
      assert.deepEqual([entries.length, rejected.length], [1, 0]);
    };
  });
}

export const registryRow: Row = {
  name: 'registry',
  title: 'Verifying a component in a warm registry',
  note: 'The component is examples/registry: two contracts, one proof and three tests. The other 999 entries are copies whose manifests name another grant.',
  targets: [{ metric: P50, of: RESOLVE, is: 'under', bound: 150 }],
  measure: () =>
    inScratchFolder((scratch) =>
      interleave([
        resolving(RESOLVE, join(scratch, 'plain'), EXAMPLE),
        resolving('resolve, with zod bundled', join(scratch, 'zod'), WITH_ZOD),
        discovering(join(scratch, 'many')),
      ]),
    ),
};
