import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { folderWith, peerward, start } from './support.js';

function watch(files, args) {
  const cwd = folderWith(files);
  const { child, exited } = start(['run', ...args, '--watch'], cwd);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  return {
    child,
    exited,
    path: (name) => join(cwd, name),
    write: (name, text) => writeFileSync(join(cwd, name), text),
    /** Waits for a text that was not there at the last wait. */
    async shows(text) {
      await vi.waitFor(() => expect(output).toContain(text), { timeout: 100_000 });
      output = output.slice(output.indexOf(text) + text.length);
    },
  };
}

test(
  'it runs again after each kind of change, and outlives failed builds',
  { timeout: 240_000 },
  async () => {
    const { path, write, shows } = watch(
      {
        'a.ts': "import { word } from './lib/word'; export const a = (input) => word + input;",
        'lib/word.ts': 'export const word = ;',
        'input.json': '1',
      },
      ['a.ts', '--input-file', 'input.json'],
    );
    await shows('ERR_LOAD');
    write('lib/word.ts', "export const word = 'mended';");
    await shows('"mended1"');

    write('lib/word.tmp', "export const word = 'renamed';");
    renameSync(path('lib/word.tmp'), path('lib/word.ts'));
    await shows('"renamed1"');

    rmSync(path('lib/word.ts'));
    await shows('ERR_LOAD');
    write('lib/word.js', "export const word = 'new';");
    await shows('"new1"');

    for (let input = 2; input <= 50; input++) write('input.json', String(input));
    await shows('"new50"');
  },
);

test.skipIf(process.platform === 'win32')(
  'a change ends the run that is going, and so does Ctrl-C',
  { timeout: 240_000 },
  async () => {
    const { child, exited, path, write, shows } = watch(
      {
        'peerward.yaml':
          'peers: { a: { from: a.js, grants: { module: g.mjs }, limits: { timeoutMs: 600000 } } }',
        'a.js': "export const a = async (_, host) => { await host.started('first'); for (;;); };",
        'g.mjs': `import { writeFileSync } from 'node:fs';
          export function started(name) { writeFileSync(name, String(process.pid)); console.log('started', name); }`,
      },
      ['a'],
    );
    const probe = (name) => () => process.kill(Number(readFileSync(path(name), 'utf8')), 0);
    await shows('started first');
    expect(probe('first')).not.toThrow();

    write('a.js', "export const a = async (_, host) => { await host.started('second'); for (;;); };");
    await shows('started second');
    expect(probe('first')).toThrow('ESRCH');

    child.kill('SIGINT');
    expect(await exited).toBe(0);
    expect(probe('second')).toThrow('ESRCH');
  },
);

test.each([
  [['a.js', '--input-file', '-'], 'name a file with --input-file'],
  [['a.js', '--each'], 'name a file with --input-file'],
  [['-e', 'return 1'], 'no file to watch'],
])('run %j cannot be watched', async (args, advice) => {
  const refused = await peerward(['run', ...args, '--watch']);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining(advice) });
});
