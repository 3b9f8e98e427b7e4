import { once } from 'node:events';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { McpServer as OlderServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, peerward, start } from '../../cli/support.js';
import { connect, projectWith } from './support.js';

const PATIENT = { startTimeoutMs: 600_000 };
const LONG = { timeout: 60_000 };

const node = (...args: string[]) => ({ command: process.execPath, args, ...PATIENT });
const unruly = (...args: string[]) => node(resolve('test/host/serve/mcp/unruly-server.mjs'), ...args);
const official = (name: string, ...args: string[]) =>
  node(`\${workspaceFolder}/node_modules/@modelcontextprotocol/server-${name}/dist/index.js`, ...args);

async function scriptsIn(folder: string, env = {}) {
  const connected = await connect(folder, { flags: ['--scripts'], env });
  const run = async (script: string, signal?: AbortSignal) =>
    (await connected.call('run_script', { script }, signal)).text;
  return { ...connected, run };
}

/** A process that has ended but has no parent to collect it does not count. */
function isRunning(pid: number) {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || !readFileSync(`/proc/${pid}/stat`, 'utf8').includes(') Z ');
  } catch {
    return false;
  }
}

const pidsIn = (log: string) => [...log.matchAll(/process (\d+)/g)].map(([, pid]) => Number(pid));

test('one script uses the official filesystem and memory servers', async () => {
  const mcpServers = {
    files: { ...official('filesystem', './notes'), type: 'stdio', excludeTools: ['move_file'] },
    'my-memory': { ...official('memory'), env: { MEMORY_FILE_PATH: '${workspaceFolder}/memory.jsonl' } },
    unused: { command: 'no-such-program', env: { KEY: '${input:key}' }, disabled: true },
  };
  const folder = projectWith({ mcpServers }, { 'notes/a.txt': 'tea' });
  const { run, listed } = await scriptsIn(folder);
  const tools = await listed();
  expect(Object.keys(tools)).toEqual(['run_script']);
  expect(tools.run_script.description).toMatch(/read_text_file[^]*create_entities/);
  expect(tools.run_script.description).not.toMatch(/move_file\(|unused/);

  const script = `const { content } = await tools.files.read_text_file({ path: 'a.txt' });
    const memory = tools['my-memory'];
    await memory.create_entities({ entities: [{ name: 'a', entityType: 'note', observations: [content] }] });
    return (await memory.read_graph({})).entities[0].observations;`;
  expect(await run(script)).toBe('["tea"]');
  expect(readFileSync(join(folder, 'memory.jsonl'), 'utf8')).toContain('tea');

  const failure = await run(`await tools.files.write_file({ path: 'b.txt', content: 'b' });
    await tools.files.read_text_file({ path: 'missing.txt' });`);
  expect(failure).toMatch(/^ERR_THROWN: .*ENOENT.*\nat line 2\n {2}2 \| await tools\.files\.read_text_file/);
  expect(failure).toContain(
    'Tool calls:\n[completed] files.write_file({"path":"b.txt","content":"b"})\n[failed] ',
  );
  expect(failure.match(/ENOENT/g)).toHaveLength(1);
  expect(await run(`await tools.files.move_file({ source: 'b.txt', destination: 'c.txt' })`)).toMatch(
    /^ERR_THROWN/,
  );
  expect(existsSync(join(folder, 'notes/b.txt'))).toBe(true);
});

test('a server gets its own settings and secrets, and nobody reads those', async () => {
  const server = {
    ...unruly('${env:REGION}', '${UNSET:-fallback}', '${PORT}', '${1}'),
    cwd: './work',
    envFile: '.env',
    env: { FIRST: { file: './key' }, SECOND: { env: 'OUTER' }, API_TOKEN: '${KEPT}', PORT: 80 },
    includeTools: ['get.setting', 'matches', 'complain', 'reject', 'compalin'],
    autoApprove: ['matches'],
  };
  const folder = projectWith(
    { mcpServers: { 'a.b c': server } },
    { key: 'plum-one\n', '.env': '\uFEFF# Ours\r\nPORT=1\r\nDB_PASSWORD="plum-four"\r\n', 'work/x': '' },
  );
  const env = { OUTER: 'plum-two', KEPT: 'plum-three', REGION: 'north-east-1', OTHER: 'unshared' };
  const { run, listed, stderr } = await scriptsIn(folder, env);
  expect((await listed()).run_script.description).toContain('Uses [REDACTED].');
  const use = (call: string) => run(`return await tools['a.b c']${call}`);

  const setting = JSON.parse(await use(`['get.setting']()`));
  expect(setting.args).toEqual(['north-east-1', 'fallback', '80', '${1}']);
  expect(setting.cwd).toBe(realpathSync(join(folder, 'work')));
  expect(setting.env).toMatchObject({ PORT: '80', PATH: process.env.PATH });
  expect(Object.keys(setting.env).filter((name) => name in env)).toEqual([]);
  const secrets = {
    FIRST: 'plum-one',
    SECOND: 'plum-two',
    API_TOKEN: 'plum-three',
    DB_PASSWORD: 'plum-four',
  };
  for (const [name, value] of Object.entries(secrets)) {
    const reversed = [...value].reverse().join('');
    expect(await use(`.matches(${JSON.stringify({ name, reversed })})`)).toBe('"true"');
    expect(setting.env[name]).toBe('[REDACTED]');
  }
  expect(await use('.complain()')).toMatch(/^ERR_THROWN: .*\[REDACTED\] was refused/);
  expect(await use('.reject()')).toMatch(/^ERR_THROWN: .*\[REDACTED\] is stale/);
  expect(await use('.forbidden()')).toMatch(/^ERR_THROWN/);
  expect(stderr()).toMatch(/^\[a\.b c\] process \d+ has \[REDACTED\]$/m);
  expect(stderr()).toMatch(/warning: .*autoApprove: this has no effect/);
  expect(stderr()).toMatch(/warning: .*includeTools: .*did you mean "complain"/);
  expect(stderr()).not.toContain('plum');
});

test('a cancelled call reaches the server, and a server that died is started again', async () => {
  const { run, stderr } = await scriptsIn(projectWith({ mcpServers: { s: unruly() } }));
  const first = await run('return tools.s.pid()');
  const controller = new AbortController();
  const waiting = run('await tools.s.wait()', controller.signal);
  await expect.poll(stderr, LONG).toContain('[s] waiting');
  controller.abort();
  await expect(waiting).rejects.toThrow();
  await expect.poll(stderr, LONG).toContain('[s] cancelled');

  expect(await run('await tools.s.crash()')).toMatch(
    /"s" failed: it exited with code 7[^]*\[outcome unknown\] s\.crash\(\)/,
  );
  const pids = JSON.parse(await run('return Promise.all([tools.s.pid(), tools.s.pid()])'));
  expect(pids).toEqual([expect.stringMatching(/^\d+$/), pids[0]]);
  expect(pids[0]).not.toBe(JSON.parse(first));
  expect(stderr()).toContain('the MCP server "s" was lost: it exited with code 7');
});

test.each([
  [unruly('fail'), /"s" did not start: it exited with code 3\n.*standard error:\n.*\n {2}no database/],
  [{ ...unruly('hang'), startTimeoutMs: 300 }, /"s" did not start: it gave no answer in 300 ms/],
  [{ command: 'no-such-program --flag' }, /mcpServers\.s: .*"no-such-program" was not found/],
  [{ ...unruly(), excludeTools: ['forbiden'] }, /excludeTools\[0\]: .*did you mean "forbidden"/],
  [node(CLI, 'mcp', '--scripts'), /mcpServers\.s: [^]*runs peerward on this same config; remove it/],
])('does not start without a server: %#', async (s, message) => {
  const ended = await peerward(['mcp', '--scripts'], { cwd: projectWith({ mcpServers: { s } }) });
  expect(ended).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
  await expect.poll(() => pidsIn(ended.stderr).filter(isRunning), LONG).toEqual([]);
});

test.skipIf(process.platform === 'win32').each([
  ['the end of input', 'stubborn', 2],
  ['a signal while it starts', 'hang', 1],
])('%s ends a server that would stay, and its children', async (_when, how, count) => {
  const { child, exited } = start(['mcp', '--scripts'], projectWith({ mcpServers: { s: unruly(how) } }));
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  await expect.poll(() => pidsIn(log).filter(isRunning), LONG).toHaveLength(count);
  if (how === 'hang') child.kill('SIGTERM');
  else child.stdin.end();
  expect(await exited).toBe(0);
  await expect.poll(() => pidsIn(log).filter(isRunning), LONG).toEqual([]);
});

test('nothing else starts a server or reads its secrets, and nor does a config whose names collide', async () => {
  const starting = node('-e', 'fs.writeFileSync("started", "")');
  const peers = { p: { from: './p.js' } };
  const files = { 'p.js': 'export const one = () => 1', 'g.mjs': 'export const s = { find: () => 1 }' };
  const cwd = projectWith({ peers, mcpServers: { s: starting, t: { url: '${PEERWARD_UNSET}' } } }, files);
  const colliding = projectWith(
    { scripts: { grants: { module: './g.mjs' } }, mcpServers: { s: starting } },
    files,
  );
  const [mcp, run, collision] = await Promise.all([
    peerward(['mcp'], { cwd }),
    peerward(['run', '--config', 'peerward.json', 'p', 'one'], { cwd }),
    peerward(['mcp', '--scripts'], { cwd: colliding }),
  ]);
  expect(mcp).toMatchObject({ code: 0, stderr: expect.stringContaining('start only with --scripts') });
  expect(run).toMatchObject({ code: 0, stdout: '1\n' });
  expect(collision).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/mcpServers\.s: .*rename the server/),
  });
  expect([cwd, colliding].filter((folder) => existsSync(join(folder, 'started')))).toEqual([]);
});

/** Serves a tool in three ways: with sessions, with the older SSE transport, and in the revision of 2026 alone. */
async function serveOverHttp(token: string) {
  const withTool = (server, name) => {
    server.registerTool('name', {}, () => ({ content: [{ type: 'text', text: name }] }));
    return server;
  };
  const info = { name: 'test', version: '1.0.0' };
  const newest = createMcpHandler(() => withTool(new McpServer(info), 'newest'), { legacy: 'reject' });
  const sessions = new Map();
  let sse;
  const server = createServer(async (request, response) => {
    const { url, method, headers } = request;
    if (headers.authorization !== `Bearer ${token}`) return response.writeHead(401).end();
    if (url === '/sse' && method === 'GET')
      return withTool(new OlderServer(info), 'sse').connect(
        (sse = new SSEServerTransport('/post', response)),
      );
    if (url.startsWith('/post')) return sse.handlePostMessage(request, response);
    if (url === '/newest' && method === 'POST') {
      const reply = await newest.fetch(
        new Request('http://localhost/', { method, headers, body: await text(request) }),
      );
      return response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
    }
    if (url !== '/mcp') return response.writeHead(405).end();
    const id = headers['mcp-session-id'];
    if (id) return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();
    const newId = crypto.randomUUID();
    sessions.set(newId, new StreamableHTTPServerTransport({ sessionIdGenerator: () => newId }));
    await withTool(new OlderServer(info), 'http').connect(sessions.get(newId));
    return sessions.get(newId).handleRequest(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { origin: `http://127.0.0.1:${server.address().port}`, sessions };
}

test('reaches servers over HTTP, with their headers', async () => {
  const { origin, sessions } = await serveOverHttp('plum-five');
  const headers = { Authorization: 'Bearer ${KEPT}' };
  const mcpServers = {
    a: { type: 'http', url: `${origin}/mcp`, headers: { Authorization: { file: './key' } }, ...PATIENT },
    b: { serverUrl: `${origin}/sse`, headers, ...PATIENT },
    c: { url: `${origin}/newest`, headers, ...PATIENT },
  };
  const { run } = await scriptsIn(projectWith({ mcpServers }, { key: 'Bearer plum-five' }), {
    KEPT: 'plum-five',
  });
  expect(await run('return [await tools.a.name(), await tools.b.name(), await tools.c.name()]')).toBe(
    '["http","sse","newest"]',
  );
  sessions.clear();
  expect(await run('return tools.a.name()')).toContain('"a" failed: it answered with HTTP 404');
  expect(await run('return tools.a.name()')).toBe('"http"');

  const cwd = projectWith({ mcpServers: { a: { url: `${origin}/mcp`, ...PATIENT } } });
  expect((await peerward(['mcp', '--scripts'], { cwd })).stderr).toContain('HTTP 401; check the token');
});
