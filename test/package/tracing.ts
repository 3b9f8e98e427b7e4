import { cpSync, readdirSync, realpathSync, renameSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { nodeFileTrace } from '@vercel/nft';
import { describe, expect, onTestFinished, test } from 'vitest';
import { SAMPLE_STORE } from '../host/registry/support.js';
import { run } from './support.js';

/** The start of the SHA-256 of "abc". */
const TAG = 'ba7816bf';
const ESBUILD_BINARY = `@esbuild/${process.platform}-${process.arch}`;
const CID = readdirSync(SAMPLE_STORE)
  .find((name) => name.startsWith('sha256-'))
  .replace('-', ':');

const PLAIN_SCRIPTS = {
  'return 1': 1,
  '// import nothing\nreturn "import"': 'import',
  'return `<b>${1}</b>`': '<b>1</b>',
  'let n = 0; for (let i = 0; i < 5; i++) if (i > (1 + 1)) n++; return n': 2,
};
const SCRIPTS_TO_BUILD = [
  'const n: number = 1; return n',
  'const T = 0, f = (x) => x; return f<T>(7)',
  'return (await import("node:path")).sep',
];

/** `project` has the package installed, and the files of `deployed/`. */
export function describeTracing(project: string) {
  const cache = {};
  const deployments = new Map<string, Promise<string>>();

  /** Copies what `entry` is traced to need, and nothing else, to a folder that has no `node_modules` above it. */
  async function traceAndCopy(entry: string) {
    const base = realpathSync(project);
    const { fileList } = await nodeFileTrace([join(base, entry)], { base, processCwd: base, cache });
    const folder = join(dirname(project), `traced-${entry}`);
    for (const file of fileList) cpSync(join(base, file), join(folder, file));
    return folder;
  }

  function deployed(entry = 'application.mjs') {
    if (!deployments.has(entry)) deployments.set(entry, traceAndCopy(entry));
    return deployments.get(entry);
  }

  async function outcomesOf(tasks: string[], variables = {}, entry = 'application.mjs') {
    const env = { CID, STORE: resolve(SAMPLE_STORE), ...variables };
    return JSON.parse(await run(await deployed(entry), process.execPath, [entry, ...tasks], undefined, env));
  }

  async function hide(name: string) {
    const path = join(await deployed(), 'node_modules', name);
    renameSync(path, `${path}.hidden`);
    onTestFinished(() => renameSync(`${path}.hidden`, path));
  }

  let building: Promise<string> | undefined;
  const prebuilt = () => (building ??= outcomesOf(['build']).then(({ build }) => build));

  describe('with only the files that @vercel/nft traces', () => {
    test.each(['application.mjs', 'application.cjs'])('%s builds and runs peers', async (entry) => {
      const expected = { thread: TAG, process: TAG, builtIn: 'intelligence', contentId: 'peer' };
      expect(await outcomesOf(Object.keys(expected), {}, entry)).toEqual(expected);
    });

    test("every file that a worker may read is there, and the command line's are not", async () => {
      const traced = join(await deployed(), 'node_modules/peerward/dist');
      const filesIn = (folder: string) => readdirSync(folder, { recursive: true }).sort();
      for (const name of ['guest', 'process'])
        expect(filesIn(join(traced, name))).toEqual(filesIn(join('dist', name)));
      expect(filesIn(traced)).not.toContain('cli.js');
    });

    test('without esbuild, bundles and plain scripts run, and what needs a build says so', async () => {
      const BUNDLE = await prebuilt();
      await hide('esbuild');
      await hide('@esbuild');
      const SCRIPTS = JSON.stringify([...Object.keys(PLAIN_SCRIPTS), ...SCRIPTS_TO_BUILD]);
      const refusal = expect.stringMatching(
        /^ERR_LOAD The source cannot be built.* esbuild is missing; install/,
      );
      const expected = {
        prebuiltThread: TAG,
        prebuiltProcess: TAG,
        builtIn: 'intelligence',
        scripts: [...Object.values(PLAIN_SCRIPTS), ...SCRIPTS_TO_BUILD.map(() => refusal)],
        thread: refusal,
      };
      expect(await outcomesOf(Object.keys(expected), { BUNDLE, SCRIPTS })).toEqual(expected);
    });

    test.each([
      ['peerward/dist/guest/quickjs.wasm', 'prebuiltThread'],
      ['peerward/dist/guest/url.bytecode', 'prebuiltThread'],
      ['peerward/dist/intelligence.peer', 'builtIn'],
      ['quickjs-wasi', 'prebuiltThread'],
      ['piscina/dist/worker.js', 'prebuiltThread'],
      ['peerward/dist/process/main.js', 'prebuiltProcess'],
      ['peerward/dist/process/modules/url.js', 'prebuiltProcess'],
      ['tinypool/dist/entry/process.js', 'build'],
      [ESBUILD_BINARY, 'build'],
    ])('without %s, the error names it and gives the fix', async (name, task) => {
      const BUNDLE = await prebuilt();
      await hide(name);
      const { [task]: outcome } = await outcomesOf([task], { BUNDLE });
      expect(outcome).toMatch(new RegExp(`^ERR_(LOAD|CRASHED) .*${name}\\S* is missing; (re)?install`));
      expect(outcome).not.toContain('builder process');
    });
  });
}
