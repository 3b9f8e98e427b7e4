import { createHost } from 'peerward';
import { codeTool } from 'peerward/agent';
import { afterAll, describe, expect, test } from 'vitest';
import { ISOLATIONS } from '../../support/hosts.js';
import { FAILURES, RESULTS } from './script-table.js';

const host = createHost({ workers: 1 });
afterAll(() => host.close());

const tools = {
  get: (id) => ({ id, name: `user ${id}` }),
  list: () => [1, 2, 3],
  double: (n) => n * 2,
  isEven: (n) => n % 2 === 0,
  echo: (...values) => values[0],
  fail: () => {
    throw Object.assign(new Error('no such order'), { status: 404 });
  },
  sendEmail: () => 'sent',
  'get-weather': () => 'sunny',
  'list-rows': () => 'hyphen',
  'list.rows': () => 'dot',
  'crm.find': () => 'found',
  files: { readFile: () => 'text', 'a.b': () => 'dotted', '100%2E': () => 'escaped' },
};
const input = { n: 5, items: [1, 2] };

// A process starts for each script, so it gets a sample of the forms, and all that depends on the engine.
const sampleFor = (isolation, rows) =>
  rows.filter(
    ([group], index) =>
      isolation === 'thread' || (/promise|await/.test(group) && index % 2 === 0) || index % 8 === 0,
  );
const rowsOf = (table) =>
  Object.entries(table).flatMap(([group, rows]: [string, unknown[][]]) => rows.map((row) => [group, ...row]));

describe.each(ISOLATIONS)('in a %s', (isolation) => {
  const code = codeTool(host, { tools, isolation, modules: ['decimal.js'] });
  const run = (script) => code.execute({ script, input });

  test.each(sampleFor(isolation, rowsOf(RESULTS)))('%s: %j', async (_, script, value) => {
    const result = await run(script);
    expect(result.error).toBeUndefined();
    expect(result.value ?? undefined).toEqual(value);
  });

  test.each(sampleFor(isolation, rowsOf(FAILURES)))('%s fails: %j', async (_, script, message, line) => {
    const { status, error } = await run(script);
    expect(status).toBe('failed');
    expect(error?.message).toMatch(message);
    if (line !== undefined) expect(error?.line).toBe(line);
  });

  test.each([
    'async function main() { await tools.sendEmail(); }\nmain();',
    'export async function main() { await tools.sendEmail(); }\nawait main();',
    'async function main() { await tools.sendEmail(); }\nconst done = await main();\nexport default main;',
    'async function main() { await tools.sendEmail(); }\nif (require.main === module) main();\nmodule.exports = { main };',
    'async function unused() { await tools.sendEmail(); }\nconst sent = await tools.sendEmail();',
    'tools.get(1).then(() => tools.sendEmail());\nreturn "started";',
  ])('one email is sent by %j', async (script) => {
    const { status, toolCalls } = await run(script);
    expect(status).not.toBe('failed');
    expect(toolCalls.filter((call) => JSON.stringify(call).includes('sendEmail'))).toHaveLength(1);
  });

  test('a reporter still logs, and the outcome stands', async () => {
    const { value, logs } = await run('const main = async () => 42;\nmain().then(console.log);');
    expect([value, JSON.stringify(logs)]).toEqual([42, expect.stringContaining('42')]);
  });
});
