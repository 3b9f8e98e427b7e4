import { join } from 'node:path';
import { buildPeer } from 'peerward';
import { scanGraph } from 'peerward/graph';
import { openRegistry } from 'peerward/registry';
import { describe, expect, test } from 'vitest';
import { peerward } from '../cli/support.js';
import { gapsOf, idsOf } from '../graph/scan-support.js';
import { exportsOf, failureOf, type Files, folderWith, packageAt, shownBy } from './support.js';

const SECRET = 'hunter2';
const SECRET_MODULE = `export default "${SECRET}";`;
const OK = 'export default "ok";';

const from = (specifier: string) => `export { default } from "${specifier}";`;
const textOf = (specifier: string) => `export { default } from "${specifier}" with { type: "text" };`;

const DOTFILES = { '.env': SECRET, '.hidden.js': SECRET_MODULE, '.config/key.js': SECRET_MODULE };

const installed = (name: string, files: Files, manifest = {}) =>
  packageAt(`node_modules/${name}`, { name, ...manifest }, { ...DOTFILES, ...files });

const linked = (name: string, files: Files) => ({
  ...packageAt(`packages/${name}`, { name }, { ...DOTFILES, ...files }),
  [`node_modules/${name}`]: { link: `packages/${name}` },
});

const APPLICATION: Files = {
  ...installed('open', { 'index.js': from('inner') }),
  ...installed('inner', { 'index.js': OK }),
  ...installed('closed', { 'index.js': SECRET_MODULE }),
  ...linked('billing', { 'index.js': from('inner'), 'rates.js': SECRET_MODULE }),
};

const LINK = 'name it in modules';
const NOT_NAMED = 'not named in modules';
const DOT = 'start with a dot';

describe.each([
  ['beside the packages', 'plugin'],
  ['that holds the packages', '.'],
])('with a root %s, a peer', (_, root) => {
  function build(source: string, modules: string[] | undefined, files: Files) {
    const folder = folderWith({ ...APPLICATION, 'plugin/index.js': source, ...files });
    return buildPeer(join(folder, 'plugin/index.js'), { root: join(folder, root), modules });
  }
  const lib = (files: Files, manifest = {}) => installed('lib', files, manifest);
  const aliases = (imports: object) => ({ 'plugin/package.json': JSON.stringify({ imports }) });

  test.each<[string, string, string[] | undefined, Files, string]>([
    ['a linked package', from('billing/rates.js'), undefined, {}, LINK],
    ['a file that a linked package lacks', from('billing/none.js'), undefined, {}, LINK],
    [
      'a linked package through an installed one',
      from('lib'),
      undefined,
      lib({ 'index.js': from('billing/rates.js') }),
      LINK,
    ],
    [
      'a linked package through a named one',
      from('lib'),
      ['lib'],
      linked('lib', { 'index.js': from('billing/rates.js') }),
      LINK,
    ],
    ['a package that is not in the list', from('closed'), ['open'], {}, NOT_NAMED],
    ['any package if the list is empty', from('closed'), [], {}, NOT_NAMED],
    ["a named package's dependency", from('inner'), ['open'], {}, NOT_NAMED],
    [
      'a package nested in a named one',
      from('lib/node_modules/x'),
      ['lib'],
      lib({ 'node_modules/x/index.js': SECRET_MODULE }),
      NOT_NAMED,
    ],
    ['an unlisted package by an alias', from('#x'), ['open'], aliases({ '#x': 'closed' }), NOT_NAMED],
    [
      'an unlisted package by a link',
      from('./x.js'),
      ['open'],
      { 'plugin/x.js': { link: 'node_modules/closed/index.js' } },
      NOT_NAMED,
    ],
    ["a linked package's dotfile", textOf('billing/.env'), ['billing'], {}, DOT],
    ["an installed package's dotfile", textOf('open/.env'), undefined, {}, DOT],
    ['a dot folder', from('open/.config/key.js'), undefined, {}, DOT],
    ['a dotfile by exports', textOf('lib/env'), undefined, lib({}, { exports: { './env': './.env' } }), DOT],
    ['a dotfile by main', from('lib'), undefined, lib({}, { main: '.hidden.js' }), DOT],
    [
      'a dotfile by browser',
      from('lib'),
      undefined,
      lib({ 'index.js': OK }, { browser: { './index.js': './.hidden.js' } }),
      DOT,
    ],
    [
      "a dotfile by a package's own import",
      from('lib'),
      undefined,
      lib({ 'index.js': from('./.hidden.js') }),
      DOT,
    ],
    [
      "a dotfile by a linked package's own import",
      from('lib'),
      ['lib'],
      linked('lib', { 'index.js': textOf('./.env') }),
      DOT,
    ],
    [
      'a dotfile by a link in the package',
      textOf('lib/env'),
      undefined,
      lib({ env: { link: 'node_modules/lib/.env' } }),
      DOT,
    ],
    [
      'a dotfile by a link of its own',
      textOf('./env'),
      undefined,
      { 'plugin/env': { link: 'node_modules/open/.env' } },
      DOT,
    ],
    ['a dotfile by an alias', textOf('#env'), undefined, aliases({ '#env': 'open/.env' }), DOT],
  ])('cannot import %s', async (_, source, modules, files, reason) => {
    const error = await failureOf(build(source, modules, files));
    expect(error).toMatchObject({ code: 'ERR_LOAD', message: expect.stringContaining(reason) });
    expect(shownBy(error)).not.toContain(SECRET);
  });

  const inStore = (folderOf: (name: string) => string, linksIn: string): Files => ({
    ...packageAt(folderOf('lib'), { name: 'lib' }, { 'index.js': from('./a.js'), 'a.js': from('dep') }),
    ...packageAt(folderOf('dep'), { name: 'dep' }, { 'index.js': OK }),
    [`${linksIn}/dep`]: { link: folderOf('dep') },
    'node_modules/lib': { link: folderOf('lib') },
  });
  const PNPM = inStore(
    (name) => `node_modules/.pnpm/${name}@1/node_modules/${name}`,
    'node_modules/.pnpm/lib@1/node_modules',
  );
  const YARN = inStore(
    (name) => `node_modules/.store/${name}-1/package`,
    'node_modules/.store/lib-1/node_modules',
  );
  const LINKED_WITH_PNPM = linked('lib', {
    'index.js': from('dep'),
    'node_modules/.pnpm/dep@1/node_modules/dep/index.js': OK,
    'node_modules/dep': { link: 'packages/lib/node_modules/.pnpm/dep@1/node_modules/dep' },
  });

  test.each<[string, string, string[] | undefined, Files]>([
    ['an installed package when there is no list', from('open'), undefined, {}],
    ['a named package with its dependencies', from('open'), ['open'], {}],
    ['a named linked package with its dependencies', from('billing'), ['billing'], {}],
    ["pnpm's packages", from('lib'), undefined, PNPM],
    ["pnpm's packages by name", from('lib'), ['lib'], PNPM],
    [
      "pnpm's packages by an alias",
      from('other'),
      ['other'],
      { ...PNPM, 'node_modules/other': PNPM['node_modules/lib'] },
    ],
    ["the packages of Yarn's store", from('lib'), undefined, YARN],
    ["the packages of Yarn's store by name", from('lib'), ['lib'], YARN],
    ['a linked package with a store of its own', from('lib'), ['lib'], LINKED_WITH_PNPM],
    ['a dot folder of its own', from('./.generated/a.js'), [], { 'plugin/.generated/a.js': OK }],
    [
      'itself by its name in the workspace',
      from('plugin/a.js'),
      [],
      {
        'plugin/a.js': OK,
        'plugin/package.json': '{ "name": "plugin" }',
        'node_modules/plugin': { link: 'plugin' },
      },
    ],
  ])('may import %s', async (_, source, modules, files) => {
    expect((await exportsOf(await build(source, modules, files))).default).toBe('ok');
  });
});

test.each<[string, Files]>([
  ['a package', { 'plugin/node_modules/open/index.js': from('closed') }],
  ['a link', { 'plugin/node_modules/open': { link: 'node_modules/closed' } }],
])('an author cannot pass the list with %s that has a listed name', async (_, files) => {
  const folder = folderWith({ ...APPLICATION, 'plugin/index.js': from('open'), ...files });
  await expect(buildPeer(join(folder, 'plugin/index.js'), { modules: ['open'] })).rejects.toThrow(NOT_NAMED);
});

test.each([
  ['./node_modules/closed/index.js', NOT_NAMED],
  ['./node_modules/open/.env', DOT],
  ['./packages/billing/.env', DOT],
  ['./node_modules/.cache/key', 'in no package'],
])('a root that holds the packages does not open %s', async (path, reason) => {
  const folder = folderWith({ ...APPLICATION, 'node_modules/.cache/key': SECRET, 'index.js': textOf(path) });
  await expect(buildPeer(join(folder, 'index.js'), { modules: ['open'] })).rejects.toThrow(reason);
});

test("text cannot import a named package's dotfile", async () => {
  const options = { root: folderWith(APPLICATION), modules: ['open'] };
  await expect(buildPeer({ source: textOf('open/.env') }, options)).rejects.toThrow(DOT);
});

describe('a linked package is named in the same way', () => {
  const PROJECT = {
    ...APPLICATION,
    'plugin/index.js': `import word from "billing";
      import { contract } from "peerward/peer";
      export const say = contract({ run: () => word });`,
    'plugin/tests.js':
      'import { say } from "./index.js"; export const test_say = async () => (await say()) === "ok";',
  };
  const config = (more = {}) => ({
    'peerward.json': JSON.stringify({ version: 1, peers: { talker: { from: 'plugin/index.js', ...more } } }),
  });

  test('on the command line and in a config', async () => {
    const cwd = folderWith({ ...PROJECT, ...config({ modules: ['billing'] }) });
    const [unnamed, ...named] = await Promise.all([
      peerward(['run', 'plugin/index.js'], { cwd }),
      peerward(['run', 'plugin/index.js', '--module', 'billing'], { cwd }),
      peerward(['run', 'talker'], { cwd }),
    ]);
    expect(unnamed.stderr).toContain('name it with --module');
    expect(named).toMatchObject(Array(2).fill({ code: 0, stdout: expect.stringContaining('ok') }));
  });

  test('when publishing', async () => {
    const folder = folderWith(PROJECT);
    const registry = openRegistry(join(folder, 'store'));
    const request = { source: join(folder, 'plugin/index.js'), tests: join(folder, 'plugin/tests.js') };
    await expect(registry.publish(request)).rejects.toThrow(LINK);
    expect(await registry.publish({ ...request, modules: ['billing'] })).toMatchObject({ created: true });
  });

  test('in a scan', async () => {
    const unnamed = await scanGraph(folderWith({ ...PROJECT, ...config() }));
    expect(gapsOf(unnamed)).toEqual([expect.stringContaining('cannot be built')]);
    const named = await scanGraph(folderWith({ ...PROJECT, ...config({ modules: ['billing'] }) }));
    expect(gapsOf(named)).toEqual([]);
    expect(idsOf(named, 'operation:')).toEqual([expect.stringContaining('say')]);
  });

  test('but a scan follows no named link out of its folder', async () => {
    const folder = folderWith({
      ...APPLICATION,
      'scanned/peerward.json': config({ modules: ['billing'] })['peerward.json'],
      'scanned/plugin/index.js': PROJECT['plugin/index.js'],
      'scanned/plugin/node_modules/billing': { link: 'packages/billing' },
    });
    expect(gapsOf(await scanGraph(join(folder, 'scanned')))).toEqual([
      expect.stringContaining('cannot be built'),
    ]);
  });
});
