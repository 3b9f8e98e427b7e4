/**
 * The entry of a builder process.
 * @module
 */
import { compile } from './compiler/compile.js';
import { stopService, withinLimits } from './compiler/service.js';
import type { BuildJob, BuildOutcome } from './job.js';

// However this process ends, esbuild's ends with it.
process.on('exit', stopService);
process.on('disconnect', () => process.exit());
process.on('SIGTERM', () => process.exit());

export default function build(job: BuildJob): Promise<BuildOutcome> {
  return withinLimits(() => compile(job));
}
