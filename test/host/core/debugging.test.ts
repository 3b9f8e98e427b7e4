import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { causeChain, failure, ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';

const lines = readFileSync(peerFile('faulty.ts'), 'utf8').split('\n');
const place = (mark) => `faulty.ts:${lines.findIndex((line) => line.endsWith(`// ${mark}`)) + 1}:`;

describe.each(ISOLATIONS)('failures in a %s', (isolation) => {
  const own = new Error('the database is down');
  const load = () =>
    testHost().load(peerFile('faulty.ts'), { isolation, grants: { fail: () => Promise.reject(own) } });
  const thrownBy = async (...call) => failure((await load()).call(...call), 'ERR_THROWN');

  test("keep name, message, data and causes, with the author's lines", async () => {
    const { message, cause } = await thrownBy('wrapped');
    expect(message).toBe('QuotaError: over quota');
    expect([cause.name, cause.message]).toEqual(['QuotaError', 'over quota']);
    expect({ ...cause }).toEqual({ quota: { used: 11, bytes: new Uint8Array([1]) } });
    expect(cause.stack).toContain(place('outer'));
    expect(cause.cause).toBeInstanceOf(SyntaxError);
    expect(cause.cause.stack).toContain(place('inner'));
  });

  test.each([
    ['unhandled', 'unhandled'],
    ['inTimer', 'timer'],
    ['inMicrotask', 'microtask'],
  ])('%s fails the call, with its line', async (operation, mark) => {
    expect((await thrownBy(operation)).cause.stack).toContain(place(mark));
  });

  test('a rejection that is handled in the same turn is none', async () => {
    expect((await (await load()).call('handledLater')).value).toBe('done');
  });

  test('what is not an Error is kept too', async () => {
    expect((await thrownBy('throwValue', 'just text')).message).toBe('Error: just text');
    expect((await thrownBy('throwValue', { status: 404 })).cause.status).toBe(404);
    expect((await thrownBy('throwValue')).message).toBe('Error: undefined');
    expect(causeChain(await thrownBy('circularCause')).length).toBeLessThan(12);
  });

  test("a grant's error comes back as the application's own object, under the line that used it", async () => {
    expect(causeChain(await thrownBy('rethrowGrant')).at(-1)).toBe(own);
    const passed = await thrownBy('passGrant');
    expect(passed.cause.cause).toBe(own);
    expect(passed.cause.stack).toContain(place('grant'));
  });

  test.each(['rate', 'crm.save', 'shop.find'])('using host.%s without its grant names it', async (name) => {
    const grants = { crm: { find() {} } };
    const { message } = await failure(
      testHost().run(`await host.${name}()`, { isolation, grants }),
      'ERR_THROWN',
    );
    expect(message).toContain(`host.${name.replace('.find', '')} was not granted`);
  });

  test('an AggregateError leads to its first error', async () => {
    const script = 'await Promise.any([Promise.reject(new Error("first"))])';
    expect((await failure(testHost().run(script, { isolation }), 'ERR_THROWN')).cause.cause.message).toBe(
      'first',
    );
  });

  test('a timeout names the grant that never answered', async () => {
    const options = { isolation, grants: { hang: () => new Promise(() => {}) }, limits: { timeoutMs: 400 } };
    expect((await failure(testHost().run('await host.hang()', options), 'ERR_TIMEOUT')).message).toContain(
      'host.hang',
    );
  });

  test.each(['logThenSpin', 'logThenBuiltIn'])('logs survive the timeout of %s', async (operation) => {
    const error = await failure((await load()).call(operation, null, { timeoutMs: 400 }), 'ERR_TIMEOUT');
    expect(error.logs).toEqual([{ level: 'error', message: 'last words' }]);
  });

  test.runIf(isolation === 'thread')('a timeout says where the peer was', async () => {
    const error = await failure((await load()).call('logThenSpin', null, { timeoutMs: 400 }), 'ERR_TIMEOUT');
    expect(error.cause.stack).toContain(place('spin'));
    const peer = await testHost().load(peerFile('everyday.js'));
    expect((await failure(peer.call('spin', null, { timeoutMs: 100 }), 'ERR_TIMEOUT')).cause.stack).toMatch(
      /at spin \(\S*everyday\.js:\d+:\d+\)$/,
    );
  });

  test.each([
    ['WebAssembly.compile', 'JavaScript build'],
    ['document.title', 'its own DOM'],
    ['fetch("/")', 'grant'],
    ['require("fs")', 'modules'],
  ])('%s says what to do instead', async (expression, advice) => {
    const { message } = await failure(testHost().run(`return ${expression}`, { isolation }), 'ERR_THROWN');
    expect(message).toContain(/^\w+/.exec(expression)[0]);
    expect(message.split(';').slice(1).join()).toContain(advice);
  });
});
