import { readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { createMCPClient } from '@ai-sdk/mcp';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as StdioV1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { codeTool, mcpTools } from 'peerward/agent';
import { describe, expect, onTestFinished, test } from 'vitest';
import { failure, gate } from '../../support/hosts.js';
import { newFolder } from '../jobs/job-support.js';
import { runScript, sharedHost, statusesOf, valueOf } from './support.js';

const host = sharedHost();
const INFO = { name: 'test', version: '1' };

async function connect(ClientClass, transport) {
  const client = new ClientClass(INFO);
  await client.connect(transport);
  onTestFinished(() => client.close());
  return client;
}

function official(name: string, args: string[], env = {}) {
  const main = `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`;
  return { command: process.execPath, args: [main, ...args], env, stderr: 'ignore' };
}

test('a script works with the official filesystem and memory servers', async () => {
  const folder = realpathSync(newFolder());
  const [files, memory] = await Promise.all([
    connect(Client, new StdioClientTransport(official('filesystem', [folder]))),
    connect(
      ClientV1,
      new StdioV1(official('memory', [], { MEMORY_FILE_PATH: join(folder, 'memory.jsonl') })),
    ),
  ]);
  const tools = { files: await mcpTools(files), memory: await mcpTools(memory) };
  expect(codeTool(host, { tools }).description).toMatch(
    /read_text_file\(input: \{ path: string.*Promise<\{ content: string \}>/,
  );

  const script = `await tools.files.write_file({ path: input, content: 'apples' });
    const { content } = await tools.files.read_text_file({ path: input });
    await tools.memory.create_entities({ entities: [{ name: content, entityType: 'fruit', observations: [] }] });
    const refused = await tools.files.read_text_file({ path: input + '.missing' }).catch((error) => error.message);
    return { graph: await tools.memory.readGraph(), refused };`;
  const file = join(folder, 'list.txt');
  expect(await valueOf(host, { tools }, script, file)).toEqual({
    graph: { entities: [{ name: 'apples', entityType: 'fruit', observations: [] }], relations: [] },
    refused: expect.stringContaining('ENOENT'),
  });
  expect(readFileSync(file, 'utf8')).toBe('apples');
  expect(statusesOf(await runScript(host, { tools }, 'await tools.files.write_file({ path: 1 })'))).toEqual([
    'files.write_file refused',
  ]);
});

const text = (words: string) => ({ type: 'text', text: words });
const IMAGE = { type: 'image', data: 'AA==', mimeType: 'image/png' };
const RESULTS = {
  'get-data': { content: [text('{"id":1}')], structuredContent: { id: 1 } },
  'notes.read': { content: [text('123'), text('456')] },
  ['__proto__']: { content: [text('odd')] },
  picture: { content: [text('A dot.'), IMAGE] },
  broken: { isError: true, content: [text('rate limited')], structuredContent: { status: 429 } },
};

/** Lists one tool a page. Its `hang` answers only when it is cancelled. */
async function pagedServer() {
  const names = [...Object.keys(RESULTS), 'hang', 'quit'];
  const [started, cancelled] = [gate(), gate()];
  const server = new Server(INFO, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
    const page = Number(params?.cursor ?? 0);
    const nextCursor = page + 1 < names.length ? String(page + 1) : undefined;
    return { tools: [{ name: names[page], inputSchema: { type: 'object' } }], nextCursor };
  });
  server.setRequestHandler(CallToolRequestSchema, async ({ params: { name } }, { signal }) => {
    if (name === 'quit') await server.close();
    if (name !== 'hang') return RESULTS[name];
    signal.onabort = cancelled.open;
    started.open();
    return cancelled.opened;
  });
  const [ours, theirs] = InMemoryTransport.createLinkedPair();
  await server.connect(theirs);
  return { transport: ours, names, started, cancelled };
}

const READ_ALL = `return [
  await tools['get-data'](), await tools['notes.read'](), await tools.picture(),
  await tools.broken().catch((error) => [error.message, error.status]),
]`;
const ALL_READ = [{ id: 1 }, '123\n456', [text('A dot.'), IMAGE], ['rate limited', 429]];

describe.each([
  ['version 2', Client],
  ['version 1', ClientV1],
])('with the client of %s', (_version, ClientClass) => {
  test('every page is listed, and each kind of result is read', async () => {
    const { transport, names } = await pagedServer();
    const tools = await mcpTools(await connect(ClientClass, transport));
    expect(Object.keys(tools)).toEqual(names);
    expect(await valueOf(host, { tools }, READ_ALL)).toEqual(ALL_READ);
    expect(await valueOf(host, { tools }, "return await tools['__proto__']()")).toBe('odd');
  });

  test('an abort reaches the server, and a lost connection leaves the outcome unknown', async () => {
    const { transport, started, cancelled } = await pagedServer();
    const code = codeTool(host, { tools: await mcpTools(await connect(ClientClass, transport)) });
    const abort = new AbortController();
    const running = code.execute({ script: 'await tools.hang()' }, { abortSignal: abort.signal });
    await started.opened;
    abort.abort();
    await cancelled.opened;
    expect(statusesOf(await running)).toEqual(['hang unknown']);
    expect(statusesOf(await code.execute({ script: 'await tools.quit()' }))).toEqual(['quit unknown']);
  });
});

test('the tools of the AI SDK’s own MCP client give the same results', async () => {
  const client = await createMCPClient({ transport: (await pagedServer()).transport });
  onTestFinished(() => client.close());
  const listed = Object.keys(RESULTS).map((name) => ({ name, inputSchema: { type: 'object' } }));
  expect(await valueOf(host, { tools: client.toolsFromDefinitions({ tools: listed }) }, READ_ALL)).toEqual(
    ALL_READ,
  );
});

test('a list that never ends, and something that is no client, are refused', async () => {
  await failure(
    mcpTools({ listTools: async () => ({ tools: [], nextCursor: 'again' }), callTool() {} }),
    'ERR_LIMIT',
  );
  await failure(mcpTools(Promise.resolve()), 'ERR_OPTIONS');
});
