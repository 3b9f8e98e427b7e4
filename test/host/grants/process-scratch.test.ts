import { chmodSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { processGrant } from 'peerward/grants';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { findProgram } from '../../../host/support/files/find-program.js';
import { failure } from '../../support/hosts.js';
import { bubblewrapWorks, needs } from '../../support/requirements.js';
import { folderWith } from '../cli/support.js';

beforeEach((context) => needs(context, bubblewrapWorks(), 'bubblewrap'));
afterEach(() => vi.unstubAllEnvs());

function sh(script) {
  const { run } = processGrant({ allow: ['sh'], root: folderWith(), timeoutMs: 20_000 });
  return run({ command: 'sh', args: ['-c', script] });
}

const write = (megabytes, file) => `head -c ${megabytes}M /dev/zero > ${file}`;

test.for([
  ['/tmp', 256],
  ['/dev/shm', 64],
] as const)('%s holds %i MB', async ([folder, megabytes], context) => {
  needs(context, bubblewrapWorks('--size', '4096', '--tmpfs', '/tmp'), 'bubblewrap 0.7');
  const { stdout, stderr } = await sh(`${write(megabytes + 8, `${folder}/large`)}; wc -c < ${folder}/large`);
  expect(stderr).toContain('No space left');
  expect(Number(stdout)).toBe(megabytes * 2 ** 20);
});

test('the other folders in memory are read-only, and the devices work', async () => {
  const { stdout } = await sh(
    'for folder in / /dev /usr /etc /dev/shm /tmp; do touch $folder/new 2>/dev/null && echo $folder; done',
  );
  expect(stdout).toBe('/dev/shm\n/tmp\n');
});

test('with a bubblewrap that cannot set a size, a command that passes the limit is killed', async () => {
  const script = readFileSync(new URL('bwrap-without-size.sh', import.meta.url), 'utf8');
  const folder = folderWith({ bwrap: script.replace('REAL_BWRAP', findProgram('bwrap')) });
  chmodSync(join(folder, 'bwrap'), 0o755);
  vi.stubEnv('PATH', `${folder}${delimiter}${process.env.PATH}`);

  expect((await sh(`${write(60, '/dev/shm/fits')} && echo done`)).stdout).toBe('done\n');
  const error = await failure(sh(`${write(70, '/dev/shm/large')}; sleep 30`), 'ERR_LIMIT');
  expect(error.message).toContain('more than 64 MB in /dev/shm');
});
