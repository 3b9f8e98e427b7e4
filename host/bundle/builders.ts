/**
 * The builder processes. Each runs one build at a time, so a build that kills its process fails alone.
 * @module
 */
import { Tinypool } from 'tinypool';
import { PeerwardError } from '../../shared/errors.js';
import type { BuildJob, BuildOutcome } from './job.js';
import { MAX_BUILD_MEMORY_MIB, MAX_BUILD_MS } from './limits.js';

/** With two, one slow build does not hold up the rest. The second starts only while the first is busy. */
const BUILDER_COUNT = 2;

const IDLE_MS = 3000;

/** A builder stops its own build at the time limit. This much later it is taken to be stuck, and killed. */
const GRACE_MS = 10_000;

/** What esbuild and the memory watch need to find their programs. `NODE_OPTIONS` must stay out. */
const INHERITED_VARIABLES = ['PATH', 'SystemRoot', 'ESBUILD_BINARY_PATH'];

function environment(): Record<string, string> {
  const variables: Record<string, string> = {
    // Makes Go collect garbage before it counts against the limit.
    GOMEMLIMIT: `${MAX_BUILD_MEMORY_MIB * 0.75}MiB`,
    PIDUSAGE_SILENT: '1',
  };
  for (const name of INHERITED_VARIABLES) {
    const value = process.env[name];
    if (value !== undefined) variables[name] = value;
  }
  return variables;
}

/** A pool of one: in a larger pool a job could not tell its own process's failed start from another's. */
class Builder {
  #running: AbortController | undefined;
  readonly #pool = new Tinypool({
    filename: new URL('./build-worker.js', import.meta.url).href,
    runtime: 'child_process',
    minThreads: 0,
    maxThreads: 1,
    idleTimeout: IDLE_MS,
    execArgv: [`--max-old-space-size=${MAX_BUILD_MEMORY_MIB}`],
    env: environment(),
  }).on('error', (error) => this.#running?.abort(error));

  async run(job: BuildJob): Promise<BuildOutcome> {
    const running = (this.#running = new AbortController());
    const timer = setTimeout(() => running.abort(), MAX_BUILD_MS + GRACE_MS);
    try {
      return (await this.#pool.run(job, { signal: running.signal })) as BuildOutcome;
    } catch (error) {
      throw new PeerwardError(
        'ERR_LOAD',
        'The builder process died, hung or could not start; try again, and check that this application may start processes',
        { cause: running.signal.reason ?? error },
      );
    } finally {
      clearTimeout(timer);
      this.#running = undefined;
    }
  }
}

const free = Array.from({ length: BUILDER_COUNT }, () => new Builder());
const waiting: ((builder: Builder) => void)[] = [];

export async function runJob(job: BuildJob): Promise<BuildOutcome> {
  const builder = free.pop() ?? (await new Promise<Builder>((resolve) => waiting.push(resolve)));
  try {
    return await builder.run(job);
  } finally {
    const next = waiting.shift();
    if (next === undefined) free.push(builder);
    else next(builder);
  }
}
