import { describe, expect, test } from 'vitest';
import { failure, ISOLATIONS, peerFile, testHost } from '../support/hosts.js';

const grants = {
  answer: (input) => input,
  fail: () => Promise.reject(new Error('no')),
  crm: { find() {} },
};

describe.each(ISOLATIONS)('what a peer in a %s can reach', (isolation) => {
  const load = () => testHost().load(peerFile('prying.js'), { isolation, grants });
  const pry = async (operation, input = undefined) => (await (await load()).call(operation, input)).value;

  test("none of Node's globals that have authority, and nothing of the harness", async () => {
    const names = ['require', 'module', 'gc', 'handover', 'fetch', 'WebAssembly', 'std', 'os', 'Worker'];
    expect(await pry('globals', [...names, '__peerward', '__peerward_handover', 'JSON'])).toEqual(['JSON']);
  });

  test('no module', async () => {
    expect(await pry('modules', 'node:fs')).toEqual(['rejected', 'rejected', 'rejected']);
  });

  test("no constructor of the host's", async () => {
    expect(await pry('constructors', { bytes: new Uint8Array(1) })).toEqual(['undefined']);
  });

  test('nothing inherited on host', async () => {
    expect(await pry('inherited')).toEqual([]);
  });

  test('__proto__ is a plain key in both directions', async () => {
    const { isPolluted, keys, result } = await pry(
      'protoKeys',
      JSON.parse('{"__proto__":{"polluted":true}}'),
    );
    expect([isPolluted, keys, Object.keys(result)]).toEqual([
      false,
      ['__proto__'],
      ['__proto__', 'constructor'],
    ]);
    expect([result.polluted, {}.polluted]).toEqual([undefined, undefined]);
  });

  test("an error's data cannot change how the error behaves", async () => {
    const { cause } = await failure((await load()).call('protoKeysInError'), 'ERR_THROWN');
    expect([cause.polluted, cause.constructor, String(cause)]).toEqual([undefined, Error, 'Error: no']);
  });

  test('patched built-ins do not change what crosses', async () => {
    expect(await pry('patchBuiltIns', { real: true })).toEqual({ echoed: { real: true } });
  });

  test('no stack or log shows a path of the host', async () => {
    const { value, logs } = await (await load()).call('stacks');
    expect(value).toHaveLength(8);
    expect(JSON.stringify([value, logs])).not.toMatch(/file:|node:|node_modules|\/dist\//);
    expect(JSON.stringify([value, logs])).not.toContain(process.cwd());
  });
});
