import { expect, test } from 'vitest';
import { records, start } from '../../cli/support.js';
import { projectWith } from './support.js';

const GRANTS = `const held = [];
export const hold = () => new Promise((resolve) => held.push(resolve));
export const release = () => held.splice(0).forEach((resolve) => resolve());`;

const BODY = `for (let count = 1; count <= 500; count++) console.log('line', count);
  console.warn('the word is open-sesame');
  await host.hold('private input');
  console.log('done');
  return 1;`;

test('progress has logs, tool calls and a heartbeat, only when asked for and only before the reply', async () => {
  const grants = { module: './grants.mjs' };
  const folder = projectWith(
    {
      limits: { timeoutMs: 600_000 },
      redact: { patterns: ['open-sesame'] },
      peers: { p: { from: './p.js', grants } },
      scripts: { grants },
    },
    {
      'grants.mjs': GRANTS,
      'p.js': `export async function work(_, host) { ${BODY} }
        export const release = (_, host) => (console.log('releasing'), host.release());`,
    },
  );
  const { child } = start(['mcp', '--scripts'], folder);
  let stdout = '';
  child.stdout.on('data', (chunk) => (stdout += chunk));
  const received = () => (stdout.includes('\n') ? records(stdout.slice(0, stdout.lastIndexOf('\n'))) : []);
  const send = (id, method, params) =>
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`);
  const updatesOf = (token) =>
    received().flatMap(({ params }) => (params?.progressToken === token ? params : []));
  const messagesOf = (token) =>
    updatesOf(token)
      .map(({ message }) => message)
      .join('\n');
  const until = (read) => expect.poll(read, { timeout: 60_000 });
  const heartbeat = /\[REDACTED\][^]*Still running after \d+ s/;

  send(1, 'initialize', {
    protocolVersion: '2025-11-25',
    capabilities: {},
    clientInfo: { name: 't', version: '1' },
  });
  send(2, 'tools/call', { name: 'p_work', _meta: { progressToken: 0 } });
  send(3, 'tools/call', {
    name: 'run_script',
    arguments: { script: BODY },
    _meta: { progressToken: 'script' },
  });
  await until(() => messagesOf(0)).toMatch(heartbeat);
  await until(() => messagesOf('script')).toMatch(/hold: started[^]*Still running/);
  send(4, 'tools/call', { name: 'p_release' });
  await until(() => received().filter(({ result }) => result)).toHaveLength(4);
  // By this call's first heartbeat, a timer left over from the others would have fired.
  send(5, 'tools/call', { name: 'p_work', _meta: { progressToken: 'later' } });
  await until(() => messagesOf('later')).toMatch(heartbeat);

  const all = received();
  for (const [id, token] of [
    [2, 0],
    [3, 'script'],
  ]) {
    const counts = updatesOf(token).map(({ progress }) => progress);
    expect(counts).toEqual(counts.map((_, index) => index + 1));
    expect(messagesOf(token)).toMatch(/^\[log\] line 1$[^]*^\[warn\] the word is \[REDACTED\]$/m);
    expect(updatesOf(token).filter(({ message }) => message.includes('[log] line')).length).toBeLessThan(500);
    const last = all.findLastIndex(({ params }) => params?.progressToken === token);
    expect(last).toBeLessThan(all.findIndex((message) => message.id === id));
  }
  expect(JSON.stringify(all.filter(({ method }) => method))).not.toMatch(/sesame|private input|releasing/);
});
