import { expect, test } from 'vitest';
import { peerward } from '../../cli/support.js';
import { connect, projectWith } from './support.js';

function project(describe: Record<string, string>) {
  return projectWith(
    {
      limits: { timeoutMs: 70_000, memoryMb: 32 },
      peers: { p: { from: './p.js', grants: { module: './private.mjs' } } },
      scripts: {
        grants: { module: './grants.mjs' },
        describe,
        modules: ['decimal.js'],
        limits: { cpuMs: 400, resultBytes: 2000, toolConcurrency: 2, descriptionBytes: 4000 },
      },
    },
    {
      'p.js': 'export const one = () => 1',
      'private.mjs': 'export const secret = () => 1',
      'grants.mjs': `export const crm = { find: (id) => ({ id, name: 'Ada' }), 'find-all': () => [] }`,
    },
  );
}

test('describes what a script gets, and runs it with that alone', async () => {
  const folder = project({ 'crm.find': 'Finds a customer.' });
  const { call, listed, stderr } = await connect(folder, { flags: ['--scripts'] });
  const { description } = (await listed()).run_script;
  expect(description).toContain('70000 ms in all, 400 ms of computing, 32 MB');
  expect(description).toContain('decimal.js');
  expect(description).toMatch(/Finds a customer\. \*\/\s+find\(.*\s+"find-all"\(/);
  expect(description).not.toContain('secret');
  expect(stderr()).toMatch(/"crm.find-all" does; add it to scripts.describe/);

  const run = async (script: unknown, input?: unknown) => (await call('run_script', { script, input })).text;
  const script = `const { default: Decimal } = await import('decimal.js');
    console.log('adding');
    const sum: string = Decimal.sum(...input).toFixed(2);
    return [sum, (await host.crm.find(1)).name];`;
  expect(await run(script, [0.1, 0.2])).toBe('["0.30","Ada"]\nLogs:\n[log] adding');

  const failures = [
    await run('const a = 1;\nreturn a +* 2;'),
    await run('return host.secret()'),
    await run('return import("lodash")'),
    await run('return import("./private.mjs")'),
    await run('for (;;);'),
    await run(5),
  ];
  expect(failures).toEqual([
    expect.stringMatching(/^ERR_LOAD: [^]*2 \| return a \+\* 2;/),
    expect.stringMatching(/^ERR_THROWN: .*secret/),
    expect.stringMatching(/^ERR_LOAD: .*lodash/),
    expect.stringMatching(/^ERR_LOAD: /),
    expect.stringMatching(/^ERR_TIMEOUT: /),
    expect.stringMatching(/^ERR_OPTIONS: .*"script" must be a string/),
  ]);
  expect(failures.join()).not.toContain(folder);
  expect(await run('return 1')).toBe('1');
  expect(await run('return "x".repeat(3000)')).toMatch(/^"x{1000,2000} \(truncated\).*Return less/);
});

test('does not start when the config describes what is not a grant', async () => {
  const ended = await peerward(['mcp', '--scripts'], { cwd: project({ 'crm.fnid': 'Finds a customer.' }) });
  expect(ended).toMatchObject({ code: 2, stdout: '' });
  expect(ended.stderr).toMatch(/peerward\.json:\d+.*scripts\.describe.*crm\.fnid.*did you mean "crm\.find"/);
});

test('tells the model what its script dropped', async () => {
  const { call } = await connect(project({}), { flags: ['--scripts'] });
  const reply = await call('run_script', { script: 'setTimeout(() => host.crm.find(1), 100); return 1' });
  expect(JSON.stringify(reply)).toContain('dropped 1 pending timer');
});

test('refuses an id that parsing may have rounded', async () => {
  const { call } = await connect(project({}), { flags: ['--scripts'] });
  const replyTo = async (id) =>
    JSON.stringify(await call('run_script', { script: 'return input', input: { id } }));
  expect(await replyTo(2 ** 53)).toContain('send it as a string');
  expect(await replyTo(2 ** 53 - 1)).toContain('9007199254740991');
  expect(await replyTo(6e23)).toContain('6e+23');
});
