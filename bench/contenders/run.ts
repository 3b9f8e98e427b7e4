/**
 * The `run` package. It has no input parameter. JSON text in the source, and JSON text back, was its
 * quickest way for small values, and level with a host function for large ones.
 * @module
 */
import { createRunner, type HostFunctions, setMaxWorkers } from 'run';
import { scriptText } from '../built.js';
import { type Contender, directly, grants, type Pool, TIMEOUT_MS, WORKERS } from './contender.js';

const MAX_BYTES = 4 * 1024 * 1024;

/** Makes a statement that defines `input`. */
export function inputStatement(input: unknown): string {
  return `const input = JSON.parse(${JSON.stringify(JSON.stringify(input))});`;
}

export function runPool<Input>(
  sourceFor: (input: Input) => string,
  read: (value: unknown) => unknown,
  hostFunctions: HostFunctions = { host: { next: grants.next } },
): Pool {
  setMaxWorkers(WORKERS);
  const limits = { timeoutMs: TIMEOUT_MS, maxSourceBytes: MAX_BYTES, maxResultBytes: MAX_BYTES };
  const runner = createRunner({ limits });
  return {
    maxInFlight: WORKERS,
    prepare: directly(async (input: Input) => {
      const result = await runner.run({ source: sourceFor(input), hostFunctions });
      if (result.status !== 'completed') throw new Error(`run was ${result.status}`);
      return read(result.value);
    }),
    // Its pool belongs to the process.
    close() {},
  };
}

export const run: Contender = {
  name: 'run',
  async open(job) {
    const script = scriptText(job);
    return runPool(
      (input) => `${script}; ${inputStatement(input)} return JSON.stringify(await job.work(input, host));`,
      (json) => JSON.parse(json as string),
    );
  },
};
