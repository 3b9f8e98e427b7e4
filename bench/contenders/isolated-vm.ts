/**
 * isolated-vm: two isolates, which its asynchronous methods run on threads of their own. Each compiles the
 * job once, and makes a new context for each call.
 * @module
 */
import { createRequire } from 'node:module';
import type IsolatedVm from 'isolated-vm';
import { scriptText } from '../built.js';
import { type Contender, directly, grants, NotInstalled, TIMEOUT_MS, WORKERS } from './contender.js';

interface Lane {
  isolate: IsolatedVm.Isolate;
  script: IsolatedVm.Script;
  running: number;
}

function load(): typeof IsolatedVm {
  const require = createRequire(import.meta.url);
  try {
    require.resolve('isolated-vm');
  } catch (cause) {
    throw new NotInstalled('isolated-vm', { cause });
  }
  return require('isolated-vm') as typeof IsolatedVm;
}

/** Calls the function that a lane's script ends with. */
type Enter = (entry: IsolatedVm.Reference, input: unknown, next: IsolatedVm.Reference) => Promise<unknown>;

async function callIn(lane: Lane, use: (entry: IsolatedVm.Reference) => Promise<unknown>): Promise<unknown> {
  lane.running++;
  const context = await lane.isolate.createContext();
  const entry = await lane.script.run(context, { reference: true });
  const answer = await use(entry);
  entry.release();
  context.release();
  lane.running--;
  return answer;
}

function isolates(sourceOf: (job: string) => string, enter: Enter): Contender {
  return {
    name: 'isolated-vm',
    async open(job) {
      const { Isolate, Reference } = load();
      const source = sourceOf(job);
      const next = new Reference(grants.next);
      const lanes = Array.from({ length: WORKERS }, (): Lane => {
        const isolate = new Isolate();
        return { isolate, script: isolate.compileScriptSync(source), running: 0 };
      });
      const idlest = (): Lane => lanes.reduce((best, lane) => (lane.running < best.running ? lane : best));
      return {
        prepare: directly((input) => callIn(idlest(), (entry) => enter(entry, input, next))),
        close: () => lanes.forEach(({ isolate }) => isolate.dispose()),
      };
    },
  };
}

/** Values cross as JSON text. */
export const isolatedVm = isolates(
  (job) => `${scriptText(job)}; ${scriptText('isolate-entry')}; guest.handle`,
  async (entry, input, next) => {
    const options = { timeout: TIMEOUT_MS, result: { promise: true } } as const;
    const json: unknown = await entry.apply(undefined, [JSON.stringify(input), next], options);
    return JSON.parse(json as string) as unknown;
  },
);

/** Values cross by its `copy` option, which is V8's structured clone. The job gets no grants. */
export const isolatedVmCopy = isolates(
  (job) => `${scriptText(job)}; job.work`,
  (entry, input) =>
    entry.apply(undefined, [input], {
      timeout: TIMEOUT_MS,
      arguments: { copy: true },
      result: { copy: true },
    }),
);
