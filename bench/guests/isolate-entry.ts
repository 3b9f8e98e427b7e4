/**
 * Runs inside an isolated-vm context, after the job's script.
 * @module
 */
import type { Job } from '../contenders/contender.js';

declare const job: Job;

interface GrantReference {
  apply(receiver: undefined, values: [number], options: { result: { promise: true } }): Promise<number>;
}

export async function handle(json: string, next: GrantReference): Promise<string> {
  const host = { next: (value: number) => next.apply(undefined, [value], { result: { promise: true } }) };
  return JSON.stringify(await job.work(JSON.parse(json), host));
}
