import { describe, expect, test } from 'vitest';
import { failure, gate, ISOLATIONS, testHost } from '../../support/hosts.js';

describe.each(ISOLATIONS)('scripts in a %s', (isolation) => {
  const run = (script, options = {}, host = testHost()) => host.run(script, { isolation, ...options });

  test('see input and host, and resolve as a call does', async () => {
    const host = testHost();
    const grants = { double: (input, { context }) => input * context };
    const options = { input: 21, grants, context: 2, name: 'doubler', tags: { by: 'model' } };
    const { value, logs, receipt } = await run(
      'console.log("hi"); return await host.double(input) // done',
      options,
      host,
    );
    expect([value, logs]).toEqual([42, [{ level: 'log', message: 'hi' }]]);
    expect(receipt).toMatchObject({ name: 'doubler', tags: { by: 'model' }, isolation, status: 'succeeded' });
    expect(host.stats().peers).toBe(0);
  });

  test.each([
    'const total: number = 3; return total',
    'enum Size { Large = 3 } return Size.Large',
    'const same = <T,>(value: T) => value; return same<number>(3)',
    'function same(value) { return value } return same<number>(3)',
    '\ufeffconst a = 1;\r\nreturn a + 2\r\n',
  ])('run %j', async (script) => {
    expect((await run(script)).value).toBe(3);
  });

  test.each([
    ['JavaScript', 'const a = 1;\n\nthrow new Error("third")'],
    ['TypeScript', 'interface A {}\nconst a: A = 1;\nthrow new Error("third")'],
  ])('in %s keep their line numbers', async (_, script) => {
    expect((await failure(run(script), 'ERR_THROWN')).cause.stack).toContain('script:3:');
  });

  test('with a syntax error say where', async () => {
    expect((await failure(run('const a = 1;\nconst = 2'), 'ERR_LOAD')).message).toContain('script:2:');
  });

  test('import only the modules that are named', async () => {
    const script = 'const { default: dayjs } = await import("dayjs"); return dayjs(0).year()';
    expect((await run(script, { modules: ['dayjs'] })).value).toBe(1970);
    await failure(run(script), 'ERR_LOAD');
  });

  test('may wait far longer than their cpuMs', async () => {
    const approve = () => new Promise((resolve) => setTimeout(resolve, 700, 'yes'));
    const limits = { timeoutMs: 600_000, cpuMs: 200 };
    expect((await run('return host.approve()', { grants: { approve }, limits })).value).toBe('yes');
  });

  test('can be aborted before, while they are prepared, and while they wait', async () => {
    await failure(run('return 1', { signal: AbortSignal.abort() }), 'ERR_ABORTED');

    const early = new AbortController();
    const preparing = run('const a: number = 1', { signal: early.signal });
    early.abort();
    await failure(preparing, 'ERR_ABORTED');

    const late = new AbortController();
    const wait = () => (late.abort(), gate().opened);
    await failure(run('await host.wait()', { signal: late.signal, grants: { wait } }), 'ERR_ABORTED');
  });

  test.each([
    ['closes its wrapper', '} }); throw new Error("it ran"); ({ m() { ({'],
    ['spins outside its wrapper', '} }); for (;;); (0, { m() {'],
    ['would not build', 'const = await import("missing")'],
  ])('are refused by admit before one that %s is built or run', async (_, script) => {
    const [asked, receipts] = [[], []];
    const host = testHost({
      admit: (admission) => asked.push(admission) < 0,
      onReceipt: (receipt) => receipts.push(receipt),
    });
    const { receipt } = await failure(run(script, { input: 1, tags: { by: 'model' } }, host), 'ERR_DENIED');
    expect(receipts).toEqual([receipt]);
    expect(receipt).toMatchObject({ status: 'failed', errorCode: 'ERR_DENIED', tags: { by: 'model' } });
    expect(asked).toMatchObject([
      { peer: { digest: receipt.peer }, operation: 'run', inputDigest: receipt.inputDigest },
    ]);
    expect(host.stats()).toMatchObject({ failed: 1, queued: 0, running: 0 });
  });

  test.each(['return input', 'return input as object'])(
    'are admitted once, and run with the input that was admitted: %j',
    async (script) => {
      const input = { cents: 1 };
      const [asked, receipts] = [[], []];
      const admit = async (admission) => ((input.cents = 1000), asked.push(admission) > 0);
      const host = testHost({ admit, onReceipt: (receipt) => receipts.push(receipt) });
      const { value, receipt } = await run(script, { input }, host);
      expect([value, receipts]).toEqual([{ cents: 1 }, [receipt]]);
      expect(asked).toMatchObject([{ inputDigest: receipt.inputDigest }]);
    },
  );

  test('wait for admit no longer than their timeout', async () => {
    const host = testHost({ admit: () => gate().opened, limits: { timeoutMs: 20 } });
    expect((await failure(run('return 1', {}, host), 'ERR_TIMEOUT')).message).toContain('admit');
  });

  test('that have begun finish when the host closes', async () => {
    const host = testHost();
    const running = run('return 1', {}, host);
    await host.close();
    expect((await running).value).toBe(1);
  });
});
