import { rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';
import { CLI, folderWith } from '../../cli/support.js';

/** A folder with a config, these files, and the packages that peerward is tested with. */
export function projectWith(config: object, files: Record<string, string> = {}) {
  const folder = folderWith({ 'peerward.json': JSON.stringify(config, null, 2), ...files });
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'), 'junction');
  onTestFinished(() => rmSync(join(folder, 'node_modules')));
  return folder;
}

/** Starts the server as an agent does: from another folder. */
export async function connect(folder: string, { flags = [] as string[], isModern = false, env = {} } = {}) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [CLI, 'mcp', '--config', join(folder, 'peerward.json'), ...flags],
    cwd: tmpdir(),
    env,
    stderr: 'pipe',
  });
  let stderr = '';
  transport.stderr?.on('data', (chunk) => (stderr += chunk));
  const client = new Client(
    { name: 'test', version: '1.0.0' },
    isModern ? { versionNegotiation: { mode: { pin: '2026-07-28' } } } : {},
  );
  onTestFinished(() => client.close());
  await client.connect(transport);

  async function call(name: string, args?: Record<string, unknown>, signal?: AbortSignal) {
    const reply = await client.callTool({ name, arguments: args }, { signal });
    const text = reply.content.map((block) => (block.type === 'text' ? block.text : '')).join('\n');
    return { ...reply, text };
  }
  async function listed() {
    const { tools } = await client.listTools();
    return Object.fromEntries(tools.map((tool) => [tool.name, tool]));
  }
  return { call, listed, stderr: () => stderr };
}
