import { spawnSync } from 'node:child_process';
import { beforeEach, describe, expect, test } from 'vitest';
import { needs } from '../support/requirements.js';
import { run } from './support.js';

const RUNTIMES = [
  { name: 'Bun', program: 'bun', flags: ['--no-install'] },
  { name: 'Deno', program: 'deno', flags: ['run', '--allow-all', '--cached-only'] },
];

/** Neither may report to its makers, or look for an update. */
const OFFLINE = { DO_NOT_TRACK: '1', DENO_NO_UPDATE_CHECK: '1' };

const failsWith = (code: string) => expect.stringMatching(new RegExp(`^${code} `));

/** `project` has the package installed, and the files of `deployed/`. */
export function describeRuntimes(project: string) {
  describe.each(RUNTIMES)('on $name', ({ name, program, flags }) => {
    const isInstalled = spawnSync(program, ['--version']).status === 0;
    beforeEach((context) => needs(context, isInstalled, program));

    async function check(which: string) {
      const args = [...flags, 'runtime-checks.mjs', which];
      return JSON.parse(await run(project, program, args, undefined, OFFLINE));
    }

    test('peers are built, run and limited in threads', async () => {
      expect(await check('thread')).toEqual({
        freshState: [1, 1],
        grant: 5,
        timer: 'awake',
        timeout: failsWith('ERR_TIMEOUT'),
        abort: failsWith('ERR_ABORTED'),
        memory: failsWith('ERR_MEMORY'),
        deepRecursion: 1000,
        endlessRecursion: failsWith('ERR_STACK'),
        deepBuiltIn: failsWith('ERR_STACK'),
        intl: ['1.234,5', '09:00:00'],
        crypto: ['ba7816bf', true],
        zlib: 'abc',
        url: 'https://example.com/c',
        script: 42,
        files: 2,
        badSource: expect.stringMatching(/^ERR_LOAD source:1:14: /),
        closed: failsWith('ERR_CLOSED'),
      });
    });

    test('a program ends when its host is idle', async () => {
      expect(await check('idle')).toBe(1);
    });

    test('process isolation is refused', async () => {
      expect(await check('process')).toMatch(
        new RegExp(`^ERR_CRASHED .*${name} lacks; use isolation: 'thread'`),
      );
    });
  });
}
