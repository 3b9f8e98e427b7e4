import events from 'node:events';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { buildPeer } from 'peerward';
import { describe, expect, test, vi } from 'vitest';
import { NODE_MODULES } from '../../../shared/node-modules.js';
import { ISOLATIONS, testHost } from '../../support/hosts.js';
import { project, testsOf } from '../registry/support.js';
import { exportsOf, type Files, folderWith, packageAt } from './support.js';

const buildFiles = (files: Files) => buildPeer(join(folderWith(files), 'index.js'));

/** Builds a peer that exports all of one package as `lib`. */
const buildPackage = (manifest: object, files: Files) =>
  buildFiles({
    'index.js': 'export * as lib from "lib";',
    ...packageAt('node_modules/lib', manifest, files),
  });

const libOf = async (manifest: object, files: Files) =>
  (await exportsOf(await buildPackage(manifest, files))).lib;

describe("Node's pure modules", () => {
  test('are linked by every kind of import', async () => {
    const source = `
      import byDefault, { EventEmitter as named } from 'events';
      import * as namespace from 'node:events';
      export { EventEmitter as passedOn } from 'events';
      export * from 'node:events';
      export const all = [byDefault, named, namespace.default, (await import('events')).default, require('events')];`;
    const peer = await exportsOf(await buildPeer({ source }));
    expect([...peer.all, peer.passedOn, peer.EventEmitter]).toEqual(Array(7).fill(events));
  });

  test('are asked for only when the import is evaluated, by a name that preloading finds', async () => {
    const built = await buildPeer({
      source: `export default [${NODE_MODULES.map((name) => `() => import('${name}')`)}];`,
    });
    const require = vi.fn(createRequire(import.meta.url));
    const { default: importers } = await exportsOf(built, require);
    expect(require).not.toHaveBeenCalled();
    for (const importer of importers) await importer();
    expect(require.mock.calls.flat()).toEqual(NODE_MODULES.map((name) => `node:${name}`));
    for (const name of NODE_MODULES) expect(built.bundle).toContain(`"node:${name}"`);
  });

  test('depend on no installed package and no browser field', async () => {
    const manifest = {
      browser: { events: false, 'node:events': 'other' },
      imports: { '#events': { node: 'events', default: './gone.js' } },
    };
    const index =
      'exports.all = [require("events"), require("node:events"), require("#events"), require("events/")];';
    const lib = await libOf(manifest, {
      'index.js': index,
      ...packageAt('node_modules/events', {}, { 'index.js': 'module.exports = "installed";' }),
    });
    expect(lib.all).toEqual([events, events, events, 'installed']);
  });

  test('are linked in a published component and in its tests', async () => {
    const { publish } = project({
      'pricing.ts': `import { join } from 'node:path'; import { contract } from 'peerward/peer';
        export const place = contract({ run: () => join('a', 'b') });`,
      'tests.ts': testsOf(
        `import assert from 'assert'; export const test_joins = async () => assert.equal(await pricing.place(), 'a/b');`,
      ),
    });
    expect((await publish()).tests).toEqual(['test_joins']);
  });

  test.each(ISOLATIONS)('need no modules option in a script in a %s', async (isolation) => {
    const host = testHost();
    for (const imported of ['await import("node:buffer")', 'require("buffer")']) {
      const script = `return (${imported}).Buffer.from("hi").toString("hex");`;
      expect((await host.run(script, { isolation })).value).toBe('6869');
    }
  });
});

describe("Node's other modules", () => {
  test.each(['node:fs', 'fs', 'fs/promises', 'node:test', 'os', 'module'])(
    '%s is refused to the author, with advice',
    async (name) => {
      const source = `export { default } from "${name}";`;
      const advice = new RegExp(
        `:1:25: Cannot import "${name}": a peer does not have this Node module .*grant`,
      );
      await expect(buildPeer({ source })).rejects.toThrow(advice);
      const installed = packageAt('node_modules/fs', {}, { 'index.js': '', 'promises.js': '' });
      await expect(buildFiles({ 'index.js': source, ...installed })).rejects.toThrow(advice);
    },
  );

  test("are refused to the author's CommonJS, at its line", async () => {
    const build = buildFiles({ 'index.js': "\nexports.read = () => require('fs');" });
    await expect(build).rejects.toThrow('index.js:2:30: Cannot import "fs"');
  });

  test("fail a package's require if it is guarded, or runs after the package has loaded", async () => {
    const code =
      'try { require("optional"); } catch (e) { exports.code = e.code; }\nexports.read = () => require("fs");\n' +
      'try { exports.net = require("net"); } catch {}';
    const built = await buildPackage({}, { 'index.js': code });
    const { lib } = await exportsOf(built);
    expect([lib.code, lib.net]).toEqual(['MODULE_NOT_FOUND', undefined]);
    expect(() => lib.read()).toThrow('"fs": a peer does not have this Node module');
    expect(() => lib.read()).toThrow('"fs": a peer does not have this Node module');
    expect(built.warnings).toEqual([
      expect.stringMatching(/^node_modules\/lib\/index.js:1:15: .*"optional"/),
      expect.stringMatching(/^node_modules\/lib\/index.js:2:30: .*"fs"/),
      expect.stringMatching(/^node_modules\/lib\/index.js:3:29: .*"net"/),
    ]);
  });

  const USES = `
    const read = fs.readFileSync.bind(fs);
    class Agent extends http.Agent {}
    const uses = [
      () => read("a"), () => fs.promises.open("a"), () => new Agent(), () => fs.constants.O_RDONLY | 1,
      () => Object.keys(http.STATUS_CODES), () => [...http.METHODS],
    ];`;
  const REQUIRES = `const fs = require("fs"), http = require("node:http"); ${USES} exports.uses = uses;`;

  test.each([
    ['imports', {}, `import fs from "fs"; import * as http from "node:http"; ${USES} export { uses };`],
    ['requires', {}, REQUIRES],
    ['requires in strict mode', {}, `"use strict"; ${REQUIRES}`],
    ['disables', { browser: { fs: false, 'node:http': false } }, REQUIRES],
  ])('let a package that %s them load, and throw when it uses them', async (_, manifest, index) => {
    const { uses } = await libOf(manifest, { 'index.js': index });
    const paths = ['readFileSync', 'promises.open', 'Agent', 'constants.O_RDONLY', 'STATUS_CODES', 'METHODS'];
    paths.forEach((path, at) => expect(uses[at]).toThrow(new RegExp(`use ${path} of "(fs|http)": .*grant`)));
  });

  test("do not change a package's own function named require", async () => {
    const index = 'exports.own = ((require) => require("fs"))((name) => `own ${name}`);';
    expect((await libOf({}, { 'index.js': index })).own).toBe('own fs');
  });

  test('give no warning where a package requires them only at its top level', async () => {
    const index = 'const one = () => 1; const fs = require("fs"); exports.read = () => fs.statSync("a");';
    expect((await buildPackage({}, { 'index.js': index })).warnings).toEqual([]);
  });

  test('let a package that tests for Node require them late, and throw when it uses them', async () => {
    const index =
      'exports.start = (process) => { if (process.versions?.node) return require("fs").statSync; };';
    const statSync = (await libOf({}, { 'index.js': index })).start(process);
    expect(statSync).toThrow('statSync of "fs"');
  });

  test('let a package publish to a diagnostics channel that has no subscriber', async () => {
    const index = `const channels = require("node:diagnostics_channel"), traced = channels.tracingChannel("a");
      channels.channel("b").publish(1);
      exports.all = [traced.hasSubscribers, traced.traceSync(function (n) { return this.n + n; }, {}, { n: 1 }, 2)];
      exports.listen = () => channels.subscribe("b", () => {});`;
    const lib = await libOf({}, { 'index.js': index });
    expect(lib.all).toEqual([false, 3]);
    expect(lib.listen).toThrow('subscribe of "diagnostics_channel"');
  });

  test('answer the questions that need no machine', async () => {
    const index = 'exports.ask = () => [require("os").EOL, require("tty").isatty(1)];';
    expect((await libOf({}, { 'index.js': index })).ask()).toEqual(['\n', false]);
  });
});

describe('a package', () => {
  test.each([
    ['const require = createRequire(import.meta.url);', 'require'],
    ['var __require = /* @__PURE__ */ createRequire(\nimport.meta.url);', '__require'],
    ['', 'createRequire(import.meta.url)'],
  ])('may use createRequire as in %j', async (declaration, require) => {
    const index = `import { createRequire } from "node:module"; ${declaration}
      export const all = [${require}("./data.json"), ${require}("events")];`;
    const lib = await libOf({ type: 'module' }, { 'index.js': index, 'data.json': '[7]' });
    expect(lib.all).toEqual([[7], events]);
  });

  test('may keep what createRequire gives it for later, or for its other files', async () => {
    const lib = await libOf(
      { type: 'module' },
      {
        'index.js': `import { createRequire } from "module"; import { require as shared } from "./shared.js";
          const require = createRequire(import.meta.url), fs = require("fs");
          export const events = shared("events"), read = () => fs.statSync("a"), gone = () => shared("./gone");`,
        'shared.js':
          'import { createRequire } from "module"; export const require = createRequire(import.meta.url);',
      },
    );
    expect(lib.events).toBe(events);
    expect(lib.read).toThrow('statSync of "fs"');
    expect(lib.gone).toThrow('Cannot find module "./gone"');
  });

  test('has a place that says nothing of the machine', async () => {
    const lib = await libOf(
      { type: 'module' },
      {
        'index.js':
          'export { default } from "./lib/old.cjs"; export const url = [import.meta.url, "import.meta.url"];',
        'lib/old.cjs': '"use strict"; module.exports = [__dirname, __filename, require.main === module];',
      },
    );
    expect(lib.url).toEqual(['file:///node_modules/lib/index.js', 'import.meta.url']);
    expect(lib.default).toEqual(['/node_modules/lib/lib', '/node_modules/lib/lib/old.cjs', false]);
  });

  test.each([
    ['exports.load = (name) => require("./locale/" + name);', './locale/de'],
    ['export const load = (name) => import(`./locale/${name}.js`);', './locale/de.js'],
    ['exports.load = () => require("./addon.node");', './addon.node'],
  ])('fails only when it runs %s', async (index, name) => {
    const lib = await libOf({}, { 'index.js': index, 'locale/de.js': '', 'addon.node': '' });
    await expect(async () => lib.load('de')).rejects.toThrow(`"${name}"`);
  });
});
