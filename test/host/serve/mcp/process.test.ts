import { once } from 'node:events';
import { expect, test } from 'vitest';
import { records, start } from '../../cli/support.js';
import { connect, projectWith } from './support.js';

const GRANTS = `import { stdout } from 'node:process';
import nodeConsole from 'node:console';
console.log('noise at load');
setInterval(() => {}, 1000);
export function shout() {
  console.log('noise 1');
  process.stdout.write('noise 2\\n');
  stdout.write('noise 3\\n');
  nodeConsole.log('noise 4');
}
export function wait(_, { signal }) {
  console.log('waiting');
  signal.addEventListener('abort', () => console.log('stopped by', signal.reason.code));
  return new Promise(() => {});
}`;

function project() {
  const grants = { module: './grants.mjs' };
  return projectWith(
    {
      limits: { timeoutMs: 600_000 },
      peers: { p: { from: './p.js', grants } },
      scripts: { grants },
    },
    {
      'grants.mjs': GRANTS,
      'p.js': `export const shout = (_, host) => host.shout();
        export const wait = (_, host) => host.wait();
        export const echo = (value) => value;`,
    },
  );
}

/** A server that is spoken to line by line, for what a client would hide. */
async function startRaw() {
  const { child } = start(['mcp'], project());
  const seen = { stdout: '', stderr: '' };
  child.stdout.on('data', (chunk) => (seen.stdout += chunk));
  child.stderr.on('data', (chunk) => (seen.stderr += chunk));
  const closed = once(child, 'close').then(([code]) => code);
  const until = (stream: keyof typeof seen, text: string) =>
    expect.poll(() => seen[stream], { timeout: 20_000 }).toContain(text);
  const send = (id: number, method: string, params: string) =>
    child.stdin.write(`{"jsonrpc":"2.0","id":${id},"method":"${method}","params":${params}}\r\n`);
  async function call(id: number, name: string, args = '{}') {
    send(id, 'tools/call', `{"name":"${name}","arguments":${args}}`);
    await until('stdout', `"id":${id}}`);
    return records(seen.stdout).find((reply) => reply.id === id).result.content[0].text;
  }
  const clientInfo = { name: 'test', version: '1.0.0' };
  send(0, 'initialize', JSON.stringify({ protocolVersion: '2025-11-25', capabilities: {}, clientInfo }));
  await until('stdout', 'serverInfo');
  return { child, seen, closed, until, send, call };
}

test.each([
  ['p_wait', {}],
  ['run_script', { script: 'await host.wait()' }],
])("cancelling %s fires its grant's signal", async (name, args) => {
  const { call, stderr } = await connect(project(), { flags: ['--scripts'] });
  const controller = new AbortController();
  const waiting = call(name, args, controller.signal);
  await expect.poll(stderr, { timeout: 20_000 }).toContain('waiting');
  expect((await call('p_echo', { input: 1 })).text).toBe('1');
  controller.abort();
  await expect(waiting).rejects.toThrow();
  await expect.poll(stderr, { timeout: 20_000 }).toContain('stopped by ERR_ABORTED');
});

test('only protocol reaches standard output', async () => {
  const { child, seen, closed, call } = await startRaw();
  await call(1, 'p_shout');
  child.stdin.end();
  expect(await closed).toBe(0);
  expect(records(seen.stdout).map(({ id }) => id)).toEqual([0, 1]);
  expect(seen.stderr.match(/noise/g)).toHaveLength(5);
});

test.each(['end of input', 'SIGTERM', 'SIGINT'] as const)(
  '%s aborts the calls and exits with 0',
  async (how) => {
    const { child, seen, closed, until, send } = await startRaw();
    send(1, 'tools/call', '{"name":"p_wait"}');
    await until('stderr', 'waiting');
    if (how === 'end of input') child.stdin.end();
    else child.kill(how);
    expect(await closed).toBe(0);
    expect(seen.stderr).toContain('stopped by ERR_ABORTED');
  },
);

test('outlives bad messages, until one is longer than the limit', async () => {
  const { child, seen, closed, send, call } = await startRaw();
  child.stdin.write('not JSON\n\n{"jsonrpc":"1.0"}\n');
  const nested = '['.repeat(100_000) + ']'.repeat(100_000);
  expect(await call(1, 'p_echo', `{"input":${nested}}`)).toMatch(/^ERR_\w+: the input .*deep/);
  expect(await call(2, 'p_echo', '{"input":1e999}')).toMatch(/^ERR_VALUE: .*too large/);
  expect(await call(3, 'p_echo', `{"input":"${'x'.repeat(10 * 2 ** 20 - 200)}"}`)).toMatch(/^ERR_LIMIT/);
  expect(await call(4, 'p_echo', '{"input":1}')).toBe('1');

  send(5, 'tools/call', `"${'x'.repeat(10 * 2 ** 20)}"`);
  expect(await closed).toBe(1);
  expect(seen.stderr).toContain('a message of more than 10 MiB');
});
