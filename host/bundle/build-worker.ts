/**
 * The entry of a builder process.
 * @module
 */
import { messageOf } from '../../shared/errors.js';
import { compile } from './compiler/compile.js';
import { stopService, withinLimits } from './compiler/service.js';
import type { BuilderMessage, BuildJob } from './job.js';

// However this process ends, esbuild's ends with it.
process.on('exit', stopService);
process.on('disconnect', () => process.exit());
process.on('SIGTERM', () => process.exit());

function send(message: BuilderMessage): void {
  process.send?.(message);
}

process.on('message', (job: BuildJob) => {
  withinLimits(() => compile(job)).then(
    (outcome) => send({ type: 'built', outcome }),
    (error: unknown) => send({ type: 'no-esbuild', reason: messageOf(error) }),
  );
});
send({ type: 'started' });
