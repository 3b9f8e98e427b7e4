import { Client } from '@modelcontextprotocol/client';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { generateText, tool, type ToolSet } from 'ai';
import { createHost } from 'peerward';
import { codeTool, mcpTools } from 'peerward/agent';
import { methods, workspaceGrant } from 'peerward/grants';
import { z } from 'zod';

declare const [client, oldClient, toolSet]: [Client, ClientV1, ToolSet];

const host = createHost<{ tenant: string }>();
const tools = {
  ...toolSet,
  double: tool({ inputSchema: z.object({ size: z.number() }), execute: ({ size }) => size * 2 }),
  repeat: (text: string, times: number) => text.repeat(times),
  workspace: workspaceGrant({ root: '.' }),
  cache: methods(new Map(), ['get']),
  files: await mcpTools(client),
  memory: await mcpTools(oldClient),
};
const code = codeTool(host, { tools });
await generateText({ model: 'any', tools: { code }, prompt: 'Hello' });

await codeTool(host, { tools, store: './scripts' }).answer('id', 'use', { approved: true });
// @ts-expect-error Without a store there is nothing to answer.
await code.answer('id', 'use', { approved: true });
