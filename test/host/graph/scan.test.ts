import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scanGraph } from 'peerward/graph';
import { describe, expect, test } from 'vitest';
import { failure } from '../../support/hosts.js';
import { folderWith } from '../cli/support.js';
import { project } from '../registry/support.js';
import { edgesFrom, gapsOf, idsOf, labelsOf, PEER, reachOf, scanOf } from './scan-support.js';

const withGrants = (grants: string, rest = '') =>
  `peers:\n  p:\n    from: ./p.js\n    grants: ${grants}\n${rest}`;
const scanGrants = (grants: string, files = {}, rest = '') =>
  scanOf({ 'p.js': PEER, 'peerward.yaml': withGrants(grants, rest), ...files });

describe('a config', () => {
  test('gives the example a path from its skill to its secret, and a place for each fact', async () => {
    const snapshot = await scanGraph('examples/graph');
    expect(snapshot.diagnostics).toEqual([]);
    expect(reachOf(snapshot, 'skill:restock')).toContain('secret:FEED_TOKEN');
    expect(reachOf(snapshot, 'client:shop')).toEqual(['asset:unknown']);
    expect(labelsOf(snapshot, 'grant:pricing.audit')).toEqual({ defined: 'grants.js:11', opaque: 'true' });
    expect(edgesFrom(snapshot, 'grant:pricing.rate')).toEqual([]);
    expect(snapshot.edges.filter(({ at }) => !at)).toEqual([]);
    expect(snapshot.edges.find(({ to }) => to === 'secret:FEED_TOKEN').at).toEqual({
      file: 'peerward.yaml',
      line: 19,
    });
  });

  test('leads a client only to what is exposed and permitted, and has admit guard every operation', async () => {
    const snapshot = await scanOf({
      'p.js': PEER,
      'peerward.yaml': `
        peers: { p: { from: ./p.js, expose: [one] } }
        scripts: {}
        admit: { module: ./admit.js }
        gateway:
          clients:
            all: { key: { env: A }, operations: [p.*] }
            hidden: { key: { env: B }, operations: [p.two] }`,
    });
    expect(edgesFrom(snapshot, 'client:all')).toEqual(['calls operation:p.one allowed']);
    expect(edgesFrom(snapshot, 'client:hidden')).toEqual([]);
    expect(edgesFrom(snapshot, 'control:admit')).toEqual(
      ['@scripts.run', 'p.one', 'p.two'].map((name) => `guards operation:${name} declared`),
    );
  });

  test.each([
    ['{ fetch: { allow: [API.example.com] } }', ['asset:host/https://api.example.com']],
    [
      '{ process: { root: w/, allow: [/usr/bin/git], secrets: { T: { env: TOKEN } }, readOnly: [/opt/x] } }',
      ['asset:command/git', 'asset:folder//opt/x', 'asset:folder/w', 'secret:TOKEN'],
    ],
    [
      '{ process: { root: w, allow: [git], egress: [git.example.com] } }',
      ['asset:command/git', 'asset:folder/w', 'asset:host/*', 'asset:host/git.example.com'],
    ],
    [
      '{ process: { root: w, allow: [git], confine: false } }',
      [
        ...['asset:command/git', 'asset:folder//', 'asset:folder/w', 'asset:host/*'],
        ...['secret:*', 'secret:ELSEWHERE', 'secret:keys/pay.key'],
      ],
    ],
    ['{ workspace: { root: . } }', ['asset:folder/.', 'secret:keys/pay.key']],
    ['{ workspace: { root: .. } }', ['asset:folder/..', 'secret:keys/pay.key']],
    ['{ workspace: { root: keys } }', ['asset:folder/keys', 'secret:keys/pay.key']],
    ['{ workspace: { root: key } }', ['asset:folder/key']],
    [
      '{ module: g.js, reach: { crm: { hosts: ["https://u:pw@crm.example.com/v1?k=1"], folders: [out], commands: [zip], secrets: [{ env: CRM }] } } }',
      ['asset:command/zip', 'asset:folder/out', 'asset:host/https://crm.example.com', 'secret:CRM'],
    ],
    ['{ module: g.js, reach: { crm.find: {} } }', ['asset:unknown']],
    ['{ module: g.js, reach: { crm.find: {}, crm.save: {} } }', []],
  ])('%s reaches %j', async (grants, expected) => {
    const rest = 'redact: { secrets: [{ file: ./keys/pay.key }, { env: ELSEWHERE }] }';
    const snapshot = await scanGrants(
      grants,
      { 'g.js': 'export const crm = { find() {}, save() {} };' },
      rest,
    );
    expect(snapshot.diagnostics).toEqual([]);
    expect(reachOf(snapshot, 'peer:p')).toEqual(expected);
  });

  test('narrows an operation by its contract only if a registry has verified that', async () => {
    const { folder, publish } = project({ 'g.js': 'export function rate() {}\nexport function wipe() {}' });
    const { cid } = await publish();
    const grants = { module: 'g.js' };
    const peers = { verified: { from: cid, grants }, plain: { from: 'pricing.ts', grants } };
    writeFileSync(join(folder, 'peerward.json'), JSON.stringify({ registry: 'store', peers }));
    const snapshot = await scanGraph(folder);
    expect(snapshot.diagnostics).toEqual([]);
    expect(edgesFrom(snapshot, 'operation:verified.convert')).toEqual([
      'promises evidence:verified.convert declared',
      'uses grant:verified.rate allowed',
      'refused grant:verified.wipe blocked',
    ]);
    expect(edgesFrom(snapshot, 'operation:verified.discount')).toContain(
      'promises evidence:verified.discount proven',
    );
    expect(reachOf(snapshot, 'operation:verified.discount')).toEqual([]);
    expect(edgesFrom(snapshot, 'operation:plain.discount')).toContain('uses grant:plain.wipe allowed');

    writeFileSync(join(folder, 'store', cid.replace(':', '-'), 'component.js'), 'changed');
    const damaged = await scanGraph(folder);
    expect(gapsOf(damaged)).toEqual([expect.stringContaining('does not resolve')]);
    expect(edgesFrom(damaged, 'operation:verified.*')).toContain('uses grant:verified.wipe allowed');
  });

  test.each(['export const = ;', 'throw new Error("hunter2");'])(
    'keeps the grants of the peer %j',
    async (code) => {
      const clients = 'gateway: { clients: { c: { key: { env: K }, operations: [p.one] } } }';
      const snapshot = await scanGrants('{ fetch: { allow: [a.example] } }', { 'p.js': code }, clients);
      expect(gapsOf(snapshot)).toEqual([expect.stringMatching(/^peerward.yaml:3: the peer "p"/)]);
      expect(reachOf(snapshot, 'client:c')).toEqual(['asset:host/https://a.example']);
      expect(JSON.stringify(snapshot)).not.toContain('hunter2');
    },
  );

  test('marks the snapshot incomplete if it is malformed, or one of two', async () => {
    expect(gapsOf(await scanGrants('{ reach: {} }'))).toEqual([
      expect.stringMatching(/^peerward.yaml:4: the config is not valid: peers.p.grants.reach: .*add module/),
    ]);
    expect((await scanGrants('{}', { 'peerward.json': '{}' })).complete).toBe(false);
  });

  test('is named from the scanned folder if it lies deeper', async () => {
    const folder = folderWith({
      'app/p.js': PEER,
      'app/c.yaml': withGrants('{ workspace: { root: ../data } }'),
    });
    const snapshot = await scanGraph(folder, { config: join(folder, 'app/c.yaml') });
    expect(snapshot.complete).toBe(true);
    expect(snapshot.nodes).toContainEqual({
      id: 'asset:folder/data',
      labels: {},
      at: { file: 'app/c.yaml', line: 4 },
    });
  });

  test('refuses a folder, config or option that is not there', async () => {
    const folder = folderWith();
    await failure(scanGraph(join(folder, 'absent')), 'ERR_OPTIONS');
    await failure(scanGraph(folder, { config: join(folder, 'absent.yaml') }), 'ERR_OPTIONS');
    await failure(scanGraph(folder, { fact: [] } as object), 'ERR_OPTIONS');
  });
});

describe('a grants module', () => {
  const scanModule = (text: string) =>
    scanOf({
      'peerward.yaml': 'scripts: { grants: { module: g.js } }',
      'g.js': text,
      'more.js': 'export * from "./g.js"; export function more() {}',
    });

  test.each([
    ['export function a() {}\nexport const b = () => {}, { c, d: [e] } = x;', 'a b c e'],
    ['const find = 1, crm = { find, deep: { "save"() {} } }; export { crm as db };', 'db.deep.save db.find'],
    ['const base = { a() {} }; export default { ...base, b() { base.a(); } };', 'a b'],
    ['export const crm = make(); export { x } from "pkg"; export * as all from "pkg";', 'all crm x'],
    ['export const crm = { find() {} }; crm.wipe = () => {};', 'crm crm.find'],
    ['export const crm = { find() {}, [name]() {} };', 'crm crm.find'],
    ['export * from "./more.js"; export function a() {}', 'a more'],
    ['exports.a = () => {}; module.exports.crm = { find() {} }; return;', 'a crm.find'],
    ['const all = { a() {} }; module.exports = all; if (require.main === module) all.a();', 'a'],
    ['Object.defineProperty(exports, "__esModule", {}); exports.a = exports.b = void 0; exports.a = a;', 'a'],
    ['\uFEFF#!/usr/bin/env node\r\nexport function a() {}\r\n', 'a'],
    ['export default make();', '*'],
    ['export * from "pkg"; export function a() {}', '* a'],
    ['export * from "./absent.js";', '*'],
    ['const all = { a() {} }; Object.assign(all, more); export default all;', '* a'],
    ['for (const name of names) exports[name] = () => {};', '*'],
    ['module.exports = require("./more.js");', '*'],
    ['const all = { ...all, ...all }; export default all;', '*'],
    ['export function a(x: number) {}', '*'],
    [`export default ${'['.repeat(100_000)}`, '*'],
  ])('case %# has its grants', async (text, names) => {
    const snapshot = await scanModule(text);
    expect(idsOf(snapshot, 'grant:')).toEqual(names.split(' ').map((name) => `grant:@scripts.${name}`));
    expect(snapshot.complete).toBe(!names.includes('*'));
    expect(reachOf(snapshot, 'peer:@scripts')).toEqual(['asset:unknown']);
  });
});

describe("a stranger's folder", () => {
  test('has no module imported and no secret read', async () => {
    const module =
      'import { writeFileSync } from "node:fs"; writeFileSync(new URL("ran", import.meta.url), "");';
    const rest = 'admit: { module: g.mjs }\nredact: { secrets: [{ file: pipe }] }';
    const folder = folderWith({
      'p.js': PEER,
      'g.mjs': module,
      'peerward.yaml': withGrants('{ module: g.mjs }', rest),
    });
    execFileSync('mkfifo', [join(folder, 'pipe')]);
    expect((await scanGraph(folder)).complete).toBe(true);
    expect(existsSync(join(folder, 'ran'))).toBe(false);
  });

  test('gives the same snapshot anywhere, whatever is around it', async () => {
    const peers = {
      up: { from: '../out/p.js', grants: { module: '../out/p.js', workspace: { root: '/var/data' } } },
      link: { from: 'link.js', grants: { module: 'link.js' } },
      root: { from: 'imports.js', root: '..' },
      linkedPackage: { from: 'peers/linked.js', modules: ['linked'] },
      packageAbove: { from: 'above.js' },
      dataAbove: { from: 'data.js' },
      pipe: { from: 'pipe.js', grants: { module: 'pipe.js' } },
      registry: { from: `sha256:${'0'.repeat(64)}` },
    };
    const content = {
      'peerward.json': JSON.stringify({ peers, registry: '../out' }, null, 2),
      'imports.js': 'export * from "../out/p.js";',
      'peers/linked.js': 'export * from "linked/p.js";',
      'above.js': 'export * from "above";',
      'data.js': 'import data from "above/data.json"; export default { [data.name]() {} };',
    };
    const outside = 'export function leaked() {}';
    const crowded = folderWith({
      'out/p.js': outside,
      'out/mcp.json': '{ "mcpServers": { "leaked": { "command": "leaked" } } }',
      'out/SKILL.md': '---\nname: leaked\n---',
      'node_modules/above/index.js': outside,
      'node_modules/above/data.json': '{ "name": "leaked" }',
    });
    const folders = [join(crowded, 'a'), join(folderWith(), 'deeper/still/b')];
    for (const folder of folders) {
      cpSync(folderWith(content), folder, { recursive: true });
      for (const name of ['node_modules', 'skills']) mkdirSync(join(folder, name));
      symlinkSync('../out/p.js', join(folder, 'link.js'));
      symlinkSync('../out/mcp.json', join(folder, '.mcp.json'));
      symlinkSync('../out', join(folder, '.cursor'));
      symlinkSync('../../out', join(folder, 'skills/linked'));
      symlinkSync('../../out', join(folder, 'node_modules/linked'));
      execFileSync('mkfifo', [join(folder, 'pipe.js'), join(folder, 'SKILL.md')]);
    }
    const [first, second] = [await scanGraph(folders[0]), await scanGraph(folders[1])];
    expect(first).toEqual(second);
    expect(idsOf(first, 'operation:')).toEqual(
      Object.keys(peers)
        .map((name) => `operation:${name}.*`)
        .sort(),
    );
    expect(idsOf(first, 'asset:folder')).toEqual(['asset:folder//var/data']);
    expect(gapsOf(first)).toHaveLength(15);
    expect(JSON.stringify(first)).not.toMatch(/leaked|peerward-cli-/);
  });

  test('may have its own packages', async () => {
    const files = { 'p.js': 'export * from "own";', 'node_modules/own/index.js': PEER };
    expect(idsOf(await scanGrants('{}', files), 'operation:')).toEqual([
      'operation:p.one',
      'operation:p.two',
    ]);
  });

  test('cannot hide a folder behind a link', async () => {
    const config = withGrants('{ workspace: { root: docs } }', 'redact: { secrets: [{ file: keys/k }] }');
    const folder = folderWith({ 'p.js': PEER, 'keys/k': '', 'peerward.yaml': config });
    symlinkSync('keys', join(folder, 'docs'));
    expect(reachOf(await scanGraph(folder), 'peer:p')).toContain('secret:keys/k');
  });

  test.each([
    ['files', 3],
    ['depth', 2],
    ['fileBytes', 36],
    ['edges', 2],
  ])('is whole at the limit %s=%i, and incomplete below it', async (name, enough) => {
    const files = { 'a/b/SKILL.md': '---\nallowed-tools: Bash(a b*,c)\n---\n' };
    expect((await scanOf(files, { limits: { [name]: enough } })).complete).toBe(true);
    expect((await scanOf(files, { limits: { [name]: enough - 1 } })).complete).toBe(false);
  });
});
