import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildPeer } from 'peerward';
import { describe, expect, test } from 'vitest';
import { exportsOf, failureOf, type Files, folderWith, packageAt, shownBy } from './support.js';

const SECRET = 'hunter2';

/** An application with the peer's root in `plugin/`, and things around it that the peer must not see. */
const APPLICATION: Files = {
  'package.json': JSON.stringify({ name: 'app', exports: { './*': './*' } }),
  'secret.js': `export default "${SECRET}";`,
  'secret.json': `{ "key": "${SECRET}" }`,
  'secret.txt': SECRET,
  'secret.map': JSON.stringify({ version: 3, sources: ['s.js'], sourcesContent: [SECRET], mappings: 'AAAA' }),
  'plugin-two/secret.js': `export default "${SECRET}";`,
  ...packageAt(
    'plugin-two/node_modules/private',
    { name: 'private' },
    { 'index.js': `export default "${SECRET}";` },
  ),
  ...packageAt(
    'node_modules/open',
    { name: 'open' },
    { 'index.js': 'export default "open";', 'sub.js': 'export default "sub";' },
  ),
  ...packageAt('node_modules/closed', {}, { 'index.js': `export default "${SECRET}";` }),
};

const from = (specifier: string) => `export { default } from ${JSON.stringify(specifier)};`;

/** `$APP` in the source stands for the application's folder. */
function setUp(source: string, files: Files = {}) {
  const folder = folderWith({ ...APPLICATION, 'plugin/index.js': '', ...files });
  const entry = join(folder, 'plugin/index.js');
  writeFileSync(entry, source.replaceAll('$APP', folder));
  return { folder, entry };
}

async function expectRefusal(build: Promise<unknown>, folder: string, reason: string) {
  const error = await failureOf(build);
  expect(error).toMatchObject({ code: 'ERR_LOAD', message: expect.stringContaining(reason) });
  expect(shownBy(error)).not.toContain(SECRET);
  expect(shownBy(error)).not.toContain(folder);
}

const evil = (manifest: object, files: Files = {}) => packageAt('plugin/node_modules/evil', manifest, files);

describe('a peer loaded from a path', () => {
  test.each<[string, string, Files, string]>([
    ['a relative path', from('../secret.js'), {}, 'outside root'],
    ['a folder whose name starts like root', from('../plugin-two/secret.js'), {}, 'outside root'],
    ['an absolute path', from('$APP/secret.json'), {}, 'outside root'],
    ['a file URL', from('file://$APP/secret.js'), {}, 'only relative paths and package names'],
    [
      'a data URL',
      from('data:text/javascript,export default 1'),
      {},
      'only relative paths and package names',
    ],
    ['require', 'try { exports.key = require("../secret.json"); } catch {}', {}, 'outside root'],
    ['import()', 'export default await import("../secret.js");', {}, 'outside root'],
    ['text', 'export { default } from "../secret.txt" with { type: "text" };', {}, 'outside root'],
    ['a linked file', from('./link.js'), { 'plugin/link.js': { link: 'secret.js' } }, 'outside root'],
    ['a linked folder', from('./up/secret.js'), { 'plugin/up': { link: '.' } }, 'outside root'],
    ["a package's path", from('open/../../secret.js'), {}, 'outside the package'],
    ["the application's own name", from('app/secret.js'), {}, 'outside the package'],
    ['a template', 'export default (n) => import(`../${n}.json`);', {}, 'computed'],
    ['a template that climbs', 'export default (n) => import(`../../../..$APP/${n}.json`);', {}, 'computed'],
    ['a sum', 'exports.f = (n) => require("../../../..$APP/" + n);', {}, 'computed'],
    [
      'tsconfig paths',
      from('alias'),
      { 'plugin/tsconfig.json': '{ "compilerOptions": { "paths": { "alias": ["../secret.js"] } } }' },
      'not installed',
    ],
    [
      'a browser field',
      from('./a.js'),
      { 'plugin/a.js': '', 'plugin/package.json': '{ "browser": { "./a.js": "../secret.js" } }' },
      'outside root',
    ],
    [
      'an imports field',
      from('#key'),
      {
        'plugin/package.json': '{ "imports": { "#key": "./link.js" } }',
        'plugin/link.js': { link: 'secret.js' },
      },
      'outside root',
    ],
    ["a package's main", from('evil'), evil({ main: '../../../secret.js' }), 'outside the package'],
    [
      "a package's import",
      from('evil'),
      evil({}, { 'index.js': 'require("../../../secret.js");' }),
      'outside the package',
    ],
    [
      'a link in a package',
      from('evil'),
      evil({}, { 'index.js': { link: 'secret.js' } }),
      'outside the package',
    ],
    [
      'a link posing as a package',
      from('app/secret.js'),
      { 'plugin/package.json': '{}', 'plugin/node_modules/app': { link: '.' } },
      'is a link',
    ],
    [
      "a link to another peer's package",
      from('private'),
      { 'plugin/node_modules/private': { link: 'plugin-two/node_modules/private' } },
      'is a link',
    ],
    [
      "the application's workspace link",
      from('app/secret.js'),
      { 'node_modules/app': { link: '.' } },
      'is a link',
    ],
    [
      'a hidden folder among packages',
      from('.cache/key.js'),
      { 'node_modules/.cache/key.js': SECRET },
      'only relative paths',
    ],
  ])('cannot reach outside by %s', async (_, source, files, reason) => {
    const { folder, entry } = setUp(source, files);
    await expectRefusal(buildPeer(entry), folder, reason);
  });

  test.each(['require("PATH" + n)', 'require(("PATH") + n)', 'module.require("PATH" + n)'])(
    "cannot list a folder by a package's %s",
    async (call) => {
      const { folder, entry } = setUp(from('evil'), evil({}, { 'index.js': '' }));
      const code = `exports.f = (n) => ${call.replace('PATH', `../../../../../../..${folder}/`)};`;
      writeFileSync(join(folder, 'plugin/node_modules/evil/index.js'), code);
      expect(shownBy(await buildPeer(entry).catch((error) => error))).not.toContain('secret');
    },
  );

  test('cannot borrow a name in modules for a link of its own', async () => {
    const { folder, entry } = setUp(from('open/secret.js'), {
      'plugin/node_modules/open': { link: 'plugin-two' },
    });
    await expectRefusal(buildPeer(entry, { modules: ['open'] }), folder, 'is a link');
  });

  test('cannot be a link to an outside file', async () => {
    const folder = folderWith({ ...APPLICATION, 'plugin/index.js': { link: 'secret.js' } });
    await expect(buildPeer(join(folder, 'plugin/index.js'))).rejects.toThrow('a link that leads outside');
  });

  test.each([
    from('../NAME.js'),
    'export default (n) => import(`../../../..$APP/NAME${n}.js`);',
    'exports.f = (n) => require(`../../../../../../..$APP/NAME${n}.js`);',
  ])('cannot tell from %s whether an outside file exists', async (source) => {
    const shown = async (name) =>
      shownBy(await failureOf(buildPeer(setUp(source.replace('NAME', name)).entry))).replaceAll(name, '');
    expect(await shown('secret')).toBe(await shown('absent'));
  });

  const pointingMap = btoa(JSON.stringify({ version: 3, sources: ['../secret.txt'], mappings: 'AAAA' }));
  test.each<[string, string, Files]>([
    ['a map comment', '//# sourceMappingURL=../secret.map', {}],
    ['a map comment with a URL', '/*# sourceMappingURL=file://$APP/secret.map */', {}],
    ['an inline map', `//# sourceMappingURL=data:application/json;base64,${pointingMap}`, {}],
    [
      'tsconfig extends',
      'import "./a.ts";',
      { 'plugin/a.ts': '', 'plugin/tsconfig.json': '{ "extends": "../secret.txt" }' },
    ],
    [
      'a linked manifest',
      'import "./a.js";',
      { 'plugin/a.js': '', 'plugin/package.json': { link: 'secret.txt' } },
    ],
  ])('learns nothing from %s', async (_, line, files) => {
    const outcome = await buildPeer(setUp(`export default 1;\n${line}`, files).entry).catch((error) => error);
    expect(shownBy(outcome)).toContain('index.js');
    expect(shownBy(outcome)).not.toContain(SECRET);
  });

  const library = (folder: string, text: string) => packageAt(folder, { name: 'lib' }, { 'index.js': text });
  test.each<[string, Files, object]>([
    ['above root', library('node_modules/lib', from('open')), {}],
    [
      'installed by pnpm',
      {
        ...library('node_modules/.pnpm/lib@1/node_modules/lib', from('inner')),
        ...packageAt(
          'node_modules/.pnpm/inner@1/node_modules/inner',
          {},
          { 'index.js': 'export default "open";' },
        ),
        'node_modules/.pnpm/lib@1/node_modules/inner': {
          link: 'node_modules/.pnpm/inner@1/node_modules/inner',
        },
        'plugin/node_modules/lib': { link: 'node_modules/.pnpm/lib@1/node_modules/lib' },
      },
      {},
    ],
    [
      'of the workspace that is named in modules',
      {
        ...library('packages/lib', from('./a.js')),
        'packages/lib/a.js': from('open'),
        'node_modules/lib': { link: 'packages/lib' },
      },
      { modules: ['lib'] },
    ],
    [
      'linked from inside root and named in modules',
      { ...library('packages/lib', from('open')), 'plugin/node_modules/lib': { link: 'packages/lib' } },
      { modules: ['lib'] },
    ],
  ])('may import a package %s', async (_, files, options) => {
    const { folder, entry } = setUp(from('lib'), files);
    const built = await buildPeer(entry, options);
    expect((await exportsOf(built)).default).toBe('open');
    expect(shownBy(built)).not.toMatch(new RegExp(`${folder}|pnpm|packages/`));
  });

  test('may import from a wider root', async () => {
    const { folder, entry } = setUp(from('../secret.js'));
    expect((await exportsOf(await buildPeer(entry, { root: folder }))).default).toBe(SECRET);
  });
});

describe('source text', () => {
  test.each([
    ['closed', 'not named in modules'],
    ['opne', 'did you mean "open"'],
    ['./secret.js', 'source text cannot import files'],
    ['$APP/secret.js', 'source text cannot import files'],
    ['./node_modules/closed/index.js', 'source text cannot import files'],
    ['open/../closed', 'outside the package'],
    ['#key', 'only relative paths and package names'],
  ])('cannot import %s', async (specifier, reason) => {
    const root = folderWith(APPLICATION);
    const source = from(specifier.replace('$APP', root));
    await expectRefusal(buildPeer({ source }, { root, modules: ['open'] }), root, reason);
  });

  test('may import the named packages, their subpaths and what they import', async () => {
    const root = folderWith({
      ...APPLICATION,
      ...packageAt('node_modules/@a/b', {}, { 'c.js': from('open/sub.js') }),
    });
    const built = await buildPeer({ source: from('@a/b/c') }, { root, modules: ['@a/b'] });
    expect((await exportsOf(built)).default).toBe('sub');
  });
});
