/** An MCP server that misbehaves on purpose. Its argument says how: `fail`, `hang`, `stubborn` or none. */
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

const [how] = process.argv.slice(2);
const text = (value) => ({ content: [{ type: 'text', text: value }] });
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));

const tools = {
  pid: () => text(String(process.pid)),
  'get.setting': () => ({
    content: [],
    structuredContent: { env: process.env, args: process.argv.slice(2), cwd: process.cwd() },
  }),
  matches: ({ name, reversed }) => text(String(process.env[name] === [...reversed].reverse().join(''))),
  complain: () => ({ ...text(`${process.env.FIRST} was refused`), isError: true }),
  reject: () => ({ error: { code: -32603, message: `${process.env.FIRST} is stale` } }),
  crash: () => process.exit(7),
  wait: () => console.error('waiting'),
  forbidden: () => text('ran'),
};

console.log('Listening!\n{"not":"a message"}');
console.error(`process ${process.pid} has ${process.env.FIRST}`);
if (how === 'fail') {
  process.stderr.write('no database');
  process.exit(3);
}
if (how === 'hang' || how === 'stubborn') {
  process.on('SIGTERM', () => undefined);
  setInterval(() => undefined, 1000);
}
if (how === 'stubborn') {
  const child = spawn(process.execPath, [process.argv[1], 'hang'], { stdio: 'ignore' });
  console.error(`process ${child.pid} is its child`);
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (how === 'hang') continue;
  if (method === 'initialize') {
    const serverInfo = { name: 'unruly', version: '1.0.0' };
    send({
      id,
      result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo },
    });
  } else if (method === 'tools/list') {
    const listed = Object.keys(tools).map((name) => ({
      name,
      description: `Uses ${process.env.FIRST}.`,
      inputSchema: { type: 'object' },
    }));
    const isFirstPage = !params?.cursor;
    send({
      id,
      result: isFirstPage ? { tools: listed.slice(0, 1), nextCursor: '1' } : { tools: listed.slice(1) },
    });
  } else if (method === 'tools/call') {
    const result = tools[params.name](params.arguments);
    if (result) send(result.error ? { id, ...result } : { id, result });
  } else if (method === 'notifications/cancelled') {
    console.error('cancelled');
  }
}
