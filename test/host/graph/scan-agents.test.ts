import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { scanGraph } from 'peerward/graph';
import { describe, expect, test } from 'vitest';
import { folderWith, utf16 } from '../cli/support.js';
import { edgesFrom, gapsOf, idsOf, PEER, reachOf, scanOf } from './scan-support.js';

const mcp = (server: object) => JSON.stringify({ mcpServers: { s: server } });
const skill = (tools: string) => `---\nname: k\nallowed-tools: ${tools}\n---\nallowed-tools: Bash\n`;

describe('an MCP config', () => {
  test.each(['.mcp.json', 'app/.cursor/mcp.json', '.vscode/mcp.json'])(
    'is read at %s, with comments',
    async (file) => {
      const text = '\uFEFF{\r\n// ours\r\n"inputs": [], "servers": {\r\n"s": { "command": "uvx", },\r\n}}';
      const { nodes } = await scanOf({ [file]: text, 'mcp.json': '{', 'node_modules/x/.mcp.json': '{' });
      expect(nodes).toContainEqual({ id: 'tool:s', labels: { opaque: 'true' }, at: { file, line: 4 } });
    },
  );

  test.each([
    [
      { command: '/home/hunter2/bin/npx', args: ['--key=hunter2', '${ARG}'], env: { KEY: 'hunter2' } },
      ['asset:command/npx', 'secret:ARG', 'secret:KEY'],
    ],
    [{ command: 'npx -y x --key /a/hunter2' }, ['asset:command/npx']],
    [{ command: 'KEY=hunter2 npx' }, ['asset:command/*']],
    [{ command: 'C:\\Program Files\\node.exe hunter2' }, ['asset:command/node.exe']],
    [{ command: 'x', envFile: '${workspaceFolder}/.env' }, ['asset:command/x', 'secret:.env']],
    [
      { url: 'https://me:hunter2@A.example/hunter2?k=hunter2', headers: { 'X-Key': 'hunter2' } },
      ['asset:host/https://a.example', 'secret:.mcp.json'],
    ],
    [
      { url: 'https://${HOST:-hunter2}/', headers: { Authorization: 'Bearer ${input:api-key}' } },
      ['asset:host/*', 'secret:HOST', 'secret:api-key'],
    ],
  ])('gives only names for %j', async (server, expected) => {
    const snapshot = await scanOf({ '.mcp.json': mcp(server) });
    expect(reachOf(snapshot, 'tool:s')).toEqual([...expected, 'asset:unknown'].sort());
    expect(JSON.stringify(snapshot)).not.toContain('hunter2');
  });

  test.each([
    [['peerward', 'mcp'], ['p.one allowed']],
    [
      ['sh', '-c', 'npx peerward@1 mcp --config=./peerward.yaml --scripts'],
      ['@scripts.run allowed', 'p.one allowed'],
    ],
    [
      ['node', '/srv/node_modules/peerward/dist/cli.js', 'mcp', '--config', '/srv/c.yaml'],
      ['p.one possible'],
    ],
    [['peerward', 'serve'], []],
  ])('leads from %j to %j', async ([command, ...args], expected) => {
    const config = 'peers: { p: { from: p.js, expose: [one] } }';
    const snapshot = await scanOf({
      '.mcp.json': mcp({ command, args }),
      'peerward.yaml': config,
      'p.js': PEER,
    });
    const calls = edgesFrom(snapshot, 'tool:s').filter((edge) => edge.startsWith('calls'));
    expect(calls).toEqual(expected.map((end) => `calls operation:${end}`));
  });

  test.each([
    ['{\n"mcpServers": {', '2: this is not valid JSON'],
    ['[]', '1: this must be a mapping'],
    [mcp({ command: 1 }), '1: the server "s" has no command'],
    ['{ "MCPServers": { "s": { "command": "x" } } }', '1: the server "MCPServers" has no command'],
    ['['.repeat(500_000), '1: the file is nested too deep'],
    [utf16('{}'), '1: the file is not UTF-8'],
  ])('marks the snapshot incomplete in case %#', async (text, gap) => {
    expect(gapsOf(await scanOf({ '.mcp.json': text }))).toEqual([
      expect.stringContaining(`.mcp.json:${gap}`),
    ]);
  });
});

describe('a skill', () => {
  test.each([
    ['Bash(git add:*) Bash(jq:*)', ['asset:command/git', 'asset:command/jq']],
    ['Bash(gh:*, git:*), Read(docs/**)', ['asset:command/gh', 'asset:command/git', 'asset:folder/.']],
    ['\n  - WebFetch(domain:a.example)\n  - Write', ['asset:folder//', 'asset:host/a.example']],
    ['Bash', ['asset:command/*', 'asset:folder//', 'asset:host/*', 'secret:*']],
    ['Task', ['asset:unknown']],
    ['', []],
  ])('with %j reaches %j, whatever its prose says', async (tools, expected) => {
    const snapshot = await scanOf({ 'k/SKILL.md': skill(tools) });
    expect(snapshot.complete).toBe(true);
    expect(reachOf(snapshot, 'skill:k')).toEqual(expected);
  });

  test.each(['mcp__s__find', 'mcp__s', 'mcp__*'])('leads through %s to its server', async (tools) => {
    const snapshot = await scanOf({
      'SKILL.md': skill(tools),
      '.mcp.json': mcp({ url: 'https://a.example' }),
    });
    expect(reachOf(snapshot, 'skill:k')).toContain('asset:host/https://a.example');
  });

  test("is read as people save it, and has its folder's name by default", async () => {
    const { edges } = await scanOf({ 'k/skill.md': '\uFEFF\r\n--- \r\nAllowed_Tools: bash(git:*)\r\n---' });
    expect(edges).toMatchObject([
      { from: 'skill:k', to: 'asset:command/git', at: { file: 'k/skill.md', line: 3 } },
    ]);
  });

  test('has no authority without front matter', async () => {
    const snapshot = await scanOf({ 'SKILL.md': '# Title\n\nallowed-tools: Bash' });
    expect([snapshot.complete, idsOf(snapshot, '')]).toEqual([true, []]);
  });

  test.each([
    [skill('Bash(git'), '3: allowed-tools must'],
    [skill('{ a: b }'), '3: allowed-tools must'],
    [skill('Read\nallowed-tools: Bash'), '4: the front matter is not valid: allowed-tools: duplicate'],
    ['---\nname: k', '1: the front matter has no closing'],
  ])('marks the snapshot incomplete for %j', async (text, gap) => {
    expect(gapsOf(await scanOf({ 'SKILL.md': text }))).toEqual([expect.stringContaining(`SKILL.md:${gap}`)]);
  });
});

test('no text in a skill, an MCP config or a grants module makes a scan fail', async () => {
  const folder = folderWith({ 'peerward.yaml': 'scripts: { grants: { module: g.js } }' });
  const textOf = (...pieces: string[]) =>
    fc.array(fc.oneof(fc.constantFrom(...pieces), fc.string({ maxLength: 2 }))).map((all) => all.join(''));
  const tools = textOf('Bash', 'WebFetch', 'mcp__', '(', ')', ',', ':*', 'domain:', '\n- ');
  const value = fc.oneof(
    textOf('${', '}', 'https://', 'peerward', ' mcp', '/'),
    fc.jsonValue({ maxDepth: 1 }),
  );
  const server = fc.dictionary(fc.constantFrom('command', 'args', 'url', 'env', 'envFile', 'headers'), value);
  const code = textOf(
    'export default ',
    'exports.a = ',
    'module.exports = ',
    'const a = ',
    '{ a }',
    '{ ...a };',
    ';',
  );
  await fc.assert(
    fc.asyncProperty(tools, server, code, async (someTools, someServer, someCode) => {
      writeFileSync(join(folder, 'SKILL.md'), skill(someTools));
      writeFileSync(join(folder, '.mcp.json'), mcp(someServer));
      writeFileSync(join(folder, 'g.js'), someCode);
      const snapshot = await scanGraph(folder);
      expect(idsOf(snapshot, 'tool:')).toContain('tool:s');
      expect(JSON.stringify(snapshot)).not.toContain(folder);
    }),
    { seed: 9, numRuns: 150 },
  );
});

test("scripts reach the config's own MCP servers, which are opaque and are not started", async () => {
  const mcpServers = {
    files: {
      command: 'npx',
      args: ['hunter2'],
      env: { KEY: { file: './keys/a' }, TOKEN: 'hunter2', PORT: 80 },
    },
    'crm.eu': { url: 'https://crm.example/hunter2', headers: { Authorization: { env: 'CRM_TOKEN' } } },
    off: { command: 'curl', disabled: true },
  };
  const snapshot = await scanOf({ 'peerward.json': JSON.stringify({ mcpServers }) });
  expect(gapsOf(snapshot)).toEqual([]);
  expect(edgesFrom(snapshot, 'grant:@scripts.files')).toEqual(['calls tool:files allowed']);
  expect(idsOf(snapshot, 'tool:')).toEqual(['tool:crm.eu', 'tool:files']);
  expect(reachOf(snapshot, 'peer:@scripts')).toEqual([
    'asset:command/npx',
    'asset:host/https://crm.example',
    'asset:unknown',
    'secret:CRM_TOKEN',
    'secret:TOKEN',
    'secret:keys/a',
  ]);
  expect(JSON.stringify(snapshot)).not.toContain('hunter2');
});
