import fc from 'fast-check';
import { createHost } from 'peerward';
import { afterAll, expect, test } from 'vitest';
import { failure, peerFile } from '../../support/hosts.js';

const isolation = 'process';
const host = createHost();
const peer = await host.load(peerFile('realm.js'), { isolation });
const valueOf = async (operation, input = undefined) => (await peer.call(operation, input)).value;
afterAll(() => host.close());

test('all that the globals lead to is frozen, and none of it is Node’s', async () => {
  const { count, open, foreign } = await valueOf('survey');
  expect(count).toBeGreaterThan(500);
  expect({ open, foreign }).toEqual({ open: [], foreign: [] });
});

test("no object of a peer's is handed Node's inspector", async () => {
  expect(await valueOf('offerInspectHook')).toBe(0);
});

test('a stack that V8 writes by itself shows no path', async () => {
  const stack = await valueOf('unformattedStack');
  expect(stack).toContain('peerward:');
  expect(stack).not.toContain(process.cwd());
});

test('every standard global of a thread is there, but for those that the manual names', async () => {
  const script = 'return Object.getOwnPropertyNames(globalThis)';
  const [inThread, inProcess] = await Promise.all([host.run(script), host.run(script, { isolation })]);
  const missing = inThread.value.filter((name) => name in globalThis && !inProcess.value.includes(name));
  expect(missing.filter((name) => !/^(SharedArrayBuffer|(Async)?DisposableStack)$/.test(name))).toEqual([]);
  expect(inProcess.value.filter((name) => !inThread.value.includes(name))).toEqual([]);
});

test('constructors that stand in for the native ones behave like them', async () => {
  const checks = await valueOf('constructors');
  expect(Object.keys(checks).filter((name) => !checks[name])).toEqual([]);
});

test('text that ses would refuse keeps its meaning', async () => {
  const pieces = fc.constantFrom('<!--', '-->', '-', '>', '<', '!', 'import', '(', ' ', '//', 'x', 'eval(');
  await fc.assert(
    fc.asyncProperty(fc.array(pieces), async (parts) => {
      const text = parts.join('');
      const code = `['${text}', \`${text}\`, String.raw\`${text}\`] // ${text}`;
      expect(await valueOf('evaluate', code)).toEqual([text, text, text]);
    }),
  );
  const patterns = `[/<!--(.)-->/.exec('<!--a-->')[1], /(?<!--)a/.test('--a'), /[<!--]/.test('#')]`;
  expect(await valueOf('evaluate', patterns)).toEqual(['a', false, true]);
});

test('and its positions', async () => {
  const frameAfter = async (text) => {
    const script = `\nconst text = '${text}'; throw new Error(text + '${text}');`;
    return (await failure(host.run(script, { isolation }), 'ERR_THROWN')).cause.stack.split('\n')[1];
  };
  const disguised = await frameAfter('<!-- a --> <!-->');
  expect(disguised).toContain('script:2:');
  expect(disguised).toBe(await frameAfter('................'));
});

test('a name that is not defined throws, until it is', async () => {
  const script = 'globalThis.late = 1; late++; console.log(late, typeof tested); return mistyped';
  const { message, logs } = await failure(host.run(script, { isolation }), 'ERR_THROWN');
  expect([message, logs[0].message]).toEqual(['ReferenceError: mistyped is not defined', '2 undefined']);
});

test('Math.random is even, and each call has its own', async () => {
  const [first, second] = [await valueOf('deciles'), await valueOf('deciles')];
  expect(first).not.toEqual(second);
  for (const count of first) expect(Math.abs(count - 10_000)).toBeLessThan(700);
});
