/**
 * The entry of a builder process.
 * @module
 */
import { messageOf } from '../../shared/errors.js';
import { compile } from './compiler/compile.js';
import { stopService, withinLimits } from './compiler/service.js';
import type { BuilderReply, BuildJob } from './job.js';

// However this process ends, esbuild's ends with it.
process.on('exit', stopService);
process.on('disconnect', () => process.exit());
process.on('SIGTERM', () => process.exit());

export default async function build(job: BuildJob): Promise<BuilderReply> {
  try {
    return await withinLimits(() => compile(job));
  } catch (error) {
    // The next build starts esbuild again.
    stopService();
    return { noEsbuild: messageOf(error) };
  }
}
