import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkGraph, diffGraphs, exportGraph, readPolicy, readSnapshot, scanGraph } from 'peerward/graph';
import { describe, expect, test } from 'vitest';
import { folderWith, peerward } from '../cli/support.js';
import { PEER, scanOf } from './scan-support.js';

describe('a rule', () => {
  const policyFile = (rule) => join(folderWith({ 'p.yaml': `rules: [{ id: r, ${rule} }]` }), 'p.yaml');
  const SAMPLE = 'test/samples/graph-1.json';
  const check = async (rule) =>
    checkGraph(await readSnapshot(SAMPLE), { policy: await readPolicy(policyFile(rule)) });

  test.each([
    ['forbid: { from: peer:pricng, to: "secret:*" }', 'did you mean "pricing"'],
    ['forbid: { from: [peer:pricing, peer:plugins], to: "secret:*" }', 'peer:plugins'],
    ['forbid: { from: "peer:plugin-*", to: "secret:*" }', 'peer:plugin-*'],
    ['forbid: { from: "pear*:*", to: "secret:*" }', 'spelling'],
    ['forbid: { from: peer:scripts, to: "secret:*" }', 'peer:scripts'],
    ['forbid: { from: "peer:*", to: "asset:hosts/*" }', 'did you mean "asset:host/"'],
    ['forbid: { from: "peer:*", to: "secret:*", andTo: "asset:comand/*" }', 'did you mean "asset:command/"'],
    ['forbid: { from: "peer:*", to: asset:host }', 'asset:host matches nothing'],
    ['forbid: { from: peer:pricing, to: secret:FEED_TOKNE }', 'did you mean "secret:FEED_TOKEN"'],
    ['forbid: { from: peer:pricing, to: secret:feed_token }', 'did you mean "secret:FEED_TOKEN"'],
    ['forbid: { from: peer:catalog, to: secret:PASSWORD }', 'secret:PASSWORD'],
    ['forbid: { from: "peer:*", to: asset:host/feed.example.com }', 'feeds.example.com'],
    ['forbid: { from: "peer:*", to: asset:folder/catalgo }', 'asset:folder/catalog'],
    ['forbid: { from: "peer:*", to: asset:command//bin/rm }', 'without its folder'],
    ['forbid: { from: "peer:*", to: grant:pricing.fecth }', 'grant:pricing.fecth'],
    ['require: { from: "client:*", to: "secret:*", control: control:admitt }', 'control:admitt'],
  ])('with a typo fails: %s', async (rule, advice) => {
    expect(await check(rule)).toMatchObject({
      passed: false,
      findings: [],
      mistakes: [{ rule: 'r', message: expect.stringContaining(advice) }],
    });
  });

  test.each([
    'forbid: { from: "peer:@scripts", to: "secret:*" }',
    'forbid: { from: "peer:*", to: ["asset:command/*", asset:command/rm, "finding:*"] }',
    'forbid: { from: "peer:*", to: [asset:host/evil.example, "asset:host/http://*", asset:folder/private] }',
    'forbid: { from: "peer:*", to: asset:host/http://feeds.example.com }',
    'forbid: { from: "peer:*", to: ["grant:*.process.run", grant:pricing.fetch] }',
    'forbid: { from: peer:pricing, to: secret:PASSWORD }',
    'require: { from: "client:*", to: "secret:*", control: control:admit }',
    'forbid: { from: peer:plugins, to: "asset:database/*" }, mayBeAbsent: [peer:plugins, "asset:database/*"]',
  ])('about what is rightly absent passes: %s', async (rule) => {
    const { passed, mistakes, unmatched } = await check(rule);
    expect([passed, mistakes, unmatched.length > 0]).toEqual([true, [], true]);
  });

  test('with a typo fails the command, the server and the SARIF run', async () => {
    const file = policyFile('forbid: { from: peer:plugins, to: "secret:*" }');
    expect(await peerward(['graph', 'check', SAMPLE, '--policy', file])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(
        /peer:plugins matches nothing.*mayBeAbsent\nFAILED: 0 findings, 1 mistake/,
      ),
    });
    const gateway = 'gateway: { clients: { app: { key: { file: app.key }, operations: [p.one] } } }';
    const cwd = folderWith({
      'p.js': PEER,
      'app.key': 'ab'.repeat(32),
      'peerward.yaml': `peers: { p: { from: p.js } }\n${gateway}`,
    });
    expect(await peerward(['serve', '--policy', file], { cwd })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('peer:plugins'),
    });
    const sarif = await exportGraph(await readSnapshot(SAMPLE), {
      format: 'sarif',
      policy: await readPolicy(file),
    });
    expect(JSON.parse(sarif).runs[0].invocations[0].executionSuccessful).toBe(false);
  });
});

describe('a diff', () => {
  const filesWith = (grants) => ({
    'one.js': 'export const a = () => 1;',
    'two.js': 'export const a = () => 1, b = () => 2;',
    'peerward.yaml': `scripts: { grants: { ${grants} } }`,
  });
  const scanWith = (grants) => scanOf(filesWith(grants));
  const api = (more) => `fetch: { allow: [{ origin: api.example, ${more} }] }`;
  const fetch = (more) => `fetch: { allow: [a.example, b.example], ${more} }`;
  const header = (origin) => `{ origin: ${origin}, name: key, secret: { env: KEY } }`;
  const node = (args, more = '') =>
    `process: { root: site, allow: [{ command: node, args: ${args} }], ${more} }`;
  const NARROW = api('methods: [GET], paths: [/v1/rates]');

  test.each([
    [NARROW, 'fetch: { allow: [api.example] }', 'every method at https://api.example, on every path'],
    [NARROW, api('methods: [GET, POST], paths: [/v1/rates]'), 'POST'],
    [NARROW, api('methods: [GET], paths: [/v1]'), 'more paths'],
    [NARROW, api('methods: [GET], paths: [/v1/rates, /v1/rates2]'), 'more paths'],
    ['fetch: { allow: [api.example/v1] }', 'fetch: { allow: [api.example] }', 'every path'],
    [
      'fetch: { allow: [{ origin: api.example, methods: [GET], paths: [/a] }, { origin: api.example, methods: [PUT], paths: [/b] }] }',
      api('methods: [GET, PUT], paths: [/a, /b]'),
      'PUT',
    ],
    ['fetch: { allow: [a.example] }', fetch(''), 'connects asset:host/https://b.example'],
    ['', NARROW, 'connects'],
    [fetch('allowAddresses: [10.0.0.7]'), fetch('allowAddresses: [10.0.0.0/8]'), '10.0.0.0/8'],
    [
      fetch(`headers: [${header('a.example')}]`),
      fetch(`headers: [${header('a.example')}, ${header('b.example')}]`),
      'secret:KEY as the header key for https://b.example',
    ],
    [fetch('maxRedirects: 0'), fetch(''), 'raises maxRedirects'],
    ['workspace: { root: site }', 'workspace: { root: site, write: true }', 'writes asset:folder/site'],
    ['workspace: { root: site }', 'workspace: { root: . }', 'reads asset:folder/.'],
    ['workspace: { root: site }', 'workspace: { root: site, limits: { files: 65 } }', 'raises files'],
    [node('[--test]'), 'process: { root: site, allow: [node] }', 'any arguments'],
    [node('[--test-only]'), node('["--test*"]'), '--test*'],
    [node('[]'), node('[]', 'write: true'), 'writes'],
    [node('[]'), node('[]', 'readOnly: [keys]'), 'reads asset:folder/keys'],
    [node('[]', 'egress: [a.example]'), node('[]', 'egress: [a.example, b.example]'), 'b.example'],
    [node('[]'), node('[]', 'confine: false'), 'reaches'],
    [node('[]'), node('[]', 'env: { NODE_OPTIONS: --inspect }'), 'NODE_OPTIONS'],
    [node('[]'), node('[]', 'maxProcesses: 9'), 'raises maxProcesses'],
    ['', 'module: one.js', 'opaque'],
    ['module: one.js', 'module: two.js', 'opaque'],
    ['module: one.js, reach: { a: {} }', 'module: one.js', 'opaque'],
    [
      'module: one.js, reach: { a: { hosts: [a.example] } }',
      'module: one.js, reach: { a: { hosts: ["*"] } }',
      'host/*',
    ],
  ])('fails from {%s} to {%s}, and finds nothing wider on the way back', async (narrow, wide, words) => {
    const [before, after] = [await scanWith(narrow), await scanWith(wide)];
    const { passed, widened } = diffGraphs(before, after);
    expect([passed, widened.map(({ message }) => message).join('\n')]).toEqual([
      false,
      expect.stringContaining(words),
    ]);
    expect(diffGraphs(after, before)).toMatchObject({ widened: [], incomplete: [] });
  });

  test('passes a grant that is only written another way, or reaches nothing', async () => {
    const before = await scanWith(api('methods: [GET, PUT], paths: [/a, /b]'));
    const same =
      "fetch: { timeoutMs: 30000, allow: [{ origin: 'https://API.example:443', methods: [put, get], paths: [/b/, /a] }] }";
    expect(diffGraphs(before, await scanWith(`${same}, module: one.js, reach: { a: {} }`)).passed).toBe(true);
  });

  test('fails on another program of the same name, and on a new MCP server', async () => {
    const running = (command) => scanWith(`process: { root: site, allow: [${command}] }`);
    expect(diffGraphs(await running('./node'), await running('./node')).passed).toBe(true);
    expect(diffGraphs(await running('node'), await running('./node')).passed).toBe(false);
    const server = { '.mcp.json': '{ "mcpServers": { "a": { "url": "https://a.example" } } }' };
    const after = await scanOf({ ...filesWith(''), ...server });
    expect(diffGraphs(await scanWith(''), after).widened).toMatchObject([{ id: 'tool:a' }]);
  });

  test('needs no path, variable or key in the snapshot', async () => {
    const key = 'a1'.repeat(16);
    const grants = `fetch: { allow: [a.example/hook/madeup] }, ${node(`[${key}]`, 'env: { A: madeup }')}`;
    expect(JSON.stringify(await scanWith(grants))).not.toMatch(new RegExp(`madeup|${key}`));
  });

  test('with version 1 passes what is unchanged, and fails what it cannot judge', async () => {
    const [first, second] = await Promise.all(
      [1, 2].map((version) => readSnapshot(`test/samples/graph-${version}.json`)),
    );
    expect([first.version, second.version]).toEqual([1, 2]);
    const example = await scanGraph('examples/graph');
    expect([diffGraphs(first, second).passed, diffGraphs(second, example).passed]).toEqual([true, true]);

    const current = await scanWith(NARROW);
    const nodes = current.nodes.map((each) => ({ ...each, permits: undefined }));
    const old = { ...current, version: 1, hash: '', nodes };
    expect(diffGraphs(old, current).passed).toBe(true);
    expect(diffGraphs(old, await scanWith(api('paths: [/]')))).toMatchObject({
      passed: false,
      incomplete: [expect.stringContaining('scan both sides')],
    });
  });

  test('on the command line says what is wider, and where', async () => {
    const cwd = folderWith(filesWith(NARROW));
    await peerward(['graph', 'scan', '-o', 'old.json'], { cwd });
    writeFileSync(join(cwd, 'peerward.yaml'), filesWith('fetch: { allow: [api.example] }')['peerward.yaml']);
    await peerward(['graph', 'scan', '-o', 'new.json'], { cwd });
    expect(await peerward(['graph', 'diff', 'old.json', 'new.json'], { cwd })).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/grant:@scripts\.fetch allows every method .* peerward\.yaml:1/),
    });
  });
});
