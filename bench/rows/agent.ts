/**
 * Code mode: a script that calls ten tools, and the size of what the model is told about forty.
 * @module
 */
import { createRequire } from 'node:module';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { codeTool, mcpTools } from 'peerward/agent';
import { z } from 'zod';
import { type Contender, directly, WORKERS } from '../contenders/contender.js';
import { newHost } from '../contenders/peerward.js';
import { run, runPool } from '../contenders/run.js';
import { race } from '../measure/speed.js';
import type { Case } from '../measure/traffic.js';
import type { Result, Row } from './row.js';

const TOOL_CALLS = 10;
const DESCRIBED_TOOLS = 40;

const Order = z.object({ id: z.number().int() });
const findOrder = ({ id }: z.infer<typeof Order>): { id: number; cents: number } => ({ id, cents: 100 });

const withCodeTool: Contender = {
  name: 'peerward codeTool',
  async open() {
    const host = newHost();
    const code = codeTool(host, { tools: { order: { inputSchema: Order, execute: findOrder } } });
    return {
      maxInFlight: WORKERS,
      prepare: directly(async (script: string) => {
        const { value, error } = await code.execute({ script });
        if (error) throw new Error(error.message);
        return value;
      }),
      close: () => host.close(),
    };
  },
};

const withRun: Contender = {
  name: run.name,
  open: async () =>
    runPool(
      (script: string) => script,
      (value) => value,
      { tools: { order: (input: unknown) => findOrder(Order.parse(input)) } },
    ),
};

let scriptsMade = 0;

function newScript(): Case {
  const fee = scriptsMade++;
  const input = `let total = ${fee};
    for (let id = 0; id < ${TOOL_CALLS}; id++) total += (await tools.order({ id })).cents;
    return total;`;
  return { input, expected: fee + 100 * TOOL_CALLS };
}

async function toolsOf(server: string, ...args: string[]): ReturnType<typeof mcpTools> {
  const main = createRequire(import.meta.url).resolve(`@modelcontextprotocol/server-${server}/dist/index.js`);
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [main, ...args], stderr: 'ignore' }),
  );
  return mcpTools(client).finally(() => client.close());
}

async function measureDescription(): Promise<Result[]> {
  const real = Object.entries({ ...(await toolsOf('filesystem', '.')), ...(await toolsOf('memory')) });
  const repeated = real.map(([name, tool]) => [`${name}_2`, tool] as const);
  const entries = [...real, ...repeated].slice(0, DESCRIBED_TOOLS);
  await using host = newHost();
  const { description } = codeTool(host, { tools: Object.fromEntries(entries) });
  if (!description.includes('declare const tools')) throw new Error('the description has only names');
  const listed = entries.map(([name, tool]) => ({ name, ...tool }));
  const texts = {
    'peerward description': description,
    'JSON Schemas of input and output': JSON.stringify(listed),
    'JSON Schemas of input alone': JSON.stringify(
      listed.map((tool) => ({ ...tool, outputSchema: undefined })),
    ),
  };
  return Object.entries(texts).map(([name, text]) => ({ name, figures: { bytes: Buffer.byteLength(text) } }));
}

export const agentRows: Row[] = [
  {
    name: 'agent-script',
    title: `A new script in each call, with ${TOOL_CALLS} tool calls in turn, ${WORKERS} in flight`,
    note: 'Both sides check each input with the same zod schema.',
    targets: [],
    measure: () =>
      race([withCodeTool, withRun], { job: '', cases: newScript, inFlight: WORKERS, latency: true }),
  },
  {
    name: 'agent-description',
    title: `What a model is told about ${DESCRIBED_TOOLS} tools`,
    note: "The tools are those of the official filesystem and memory MCP servers, with some repeated under another name. Every text has the tools' names and descriptions. That of peerward also has the result types, and the instructions for scripts.",
    targets: [],
    measure: measureDescription,
  },
];
