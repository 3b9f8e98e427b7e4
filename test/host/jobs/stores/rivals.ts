import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { buildSync } from 'esbuild';
import { onTestFinished } from 'vitest';
import { temporaryFolder } from './support.js';

/** Gives a function that runs `rival.ts`, under the limits that `ulimit` is given. */
export function buildRival() {
  const outfile = join(temporaryFolder(), 'rival.mjs');
  const entryPoints = [join(import.meta.dirname, 'rival.ts')];
  buildSync({ entryPoints, outfile, bundle: true, platform: 'node', format: 'esm', target: 'node20' });
  return (args: string[], limit = '-c 0') => {
    const command = ['-c', `ulimit ${limit} && exec "$@"`, 'sh', process.execPath, outfile, ...args];
    const running = promisify(execFile)('sh', command);
    onTestFinished(() => void running.child.kill('SIGKILL'));
    const result = running.then(({ stdout }) => JSON.parse(stdout.trim().split('\n').at(-1)));
    return { child: running.child, result };
  };
}
