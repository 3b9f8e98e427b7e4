/**
 * The entry of a builder process.
 * @module
 */
import { deserialize } from 'node:v8';
import { compile } from './compiler/compile.js';
import { stopService, withinLimits } from './compiler/service.js';
import type { BuildJob, BuildOutcome } from './job.js';

// However this process ends, esbuild's ends with it.
process.on('exit', stopService);
process.on('disconnect', () => process.exit());
process.on('SIGTERM', () => process.exit());

/** Where messages are JSON, which cannot hold every job, the job comes serialized, in base64. */
export default function build(task: BuildJob | string): Promise<BuildOutcome> {
  const job = typeof task === 'string' ? (deserialize(Buffer.from(task, 'base64')) as BuildJob) : task;
  return withinLimits(() => compile(job));
}
