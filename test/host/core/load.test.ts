import { readFileSync } from 'node:fs';
import { buildPeer, createHost } from 'peerward';
import { describe, expect, test } from 'vitest';
import { failure, ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';

describe.each(ISOLATIONS)('loading into a %s', (isolation) => {
  const load = (from, options = {}) => testHost().load(from, { isolation, ...options });

  test('a path, a URL and a bundle give the same peer', async () => {
    const { bundle, digest } = await buildPeer(peerFile('everyday.js'));
    const peers = await Promise.all(
      ['test/peers/everyday.js', peerFile('everyday.js'), { bundle }].map((from) => load(from)),
    );
    expect(peers.map((peer) => peer.digest)).toEqual([digest, digest, digest]);
    expect(peers.map((peer) => peer.name)).toEqual(['everyday', 'everyday', 'peer']);
    for (const peer of peers) expect((await peer.call('echo', 1)).value).toBe(1);
  });

  test('a stored bundle of version 1 still loads', async () => {
    const peer = await load({ bundle: readFileSync('test/samples/bundle-1.peer', 'utf8') });
    expect(peer.operations.length).toBeGreaterThan(0);
  });

  test('a digest pins the code', async () => {
    const { digest } = await buildPeer({ source: 'export const one = () => 1' });
    expect((await load({ source: 'export const one = () => 1' }, { digest })).digest).toBe(digest);
    const error = await failure(load({ source: 'export const one = () => 2' }, { digest }), 'ERR_LOAD');
    expect(error.message).toContain(digest);
  });

  test.each([
    ['named exports', 'export const size = 1; export function get(): number { return 7 }', 'get'],
    ['a default function', 'export default () => 7', 'default'],
    ['a default object', 'export default { n: 7, get() { return this.n } }', 'get'],
    ['a default instance', 'export default new (class { #n = 7; get() { return this.#n } })()', 'get'],
    ['a CommonJS object', 'module.exports = { n: 7, get() { return this.n } }', 'get'],
    ['a CommonJS function', 'module.exports = () => 7', 'default'],
    ['CommonJS exports', 'exports.get = async () => 7', 'get'],
  ])('finds the operations of %s', async (_, source, operation) => {
    const peer = await load({ source });
    expect(peer.operations).toEqual([operation]);
    expect((await peer.call(operation)).value).toBe(7);
  });

  test('a throw at top level fails the load with its place and logs', async () => {
    const source = 'console.log("starting");\nthrow new TypeError("no");\nexport function f() {}';
    const error = await failure(load({ source }), 'ERR_LOAD');
    expect(error.message).toMatch(/^source:2:\d+: TypeError: no$/);
    expect(error.cause).toBeInstanceOf(TypeError);
    expect(error.logs).toEqual([{ level: 'log', message: 'starting' }]);
  });

  test.each([
    [{ source: 'export const f = (' }, 'source:1'],
    [{ source: 'export const size = 1' }, 'exports no function'],
    [{ source: 'import "zod"; export function f() {}' }, 'modules'],
    [{ bundle: 'export function f() {}' }, 'not a bundle'],
    [{ bundle: '// peerward bundle 1\n(((' }, 'SyntaxError'],
    [{ bundle: '// peerward bundle 1\n7' }, 'TypeError'],
  ])('refuses %j', async (from, words) => {
    expect((await failure(load(from), 'ERR_LOAD')).message).toContain(words);
  });

  test('two loads of one module have their own grants and randomness', async () => {
    const host = testHost();
    const source =
      'const drawn = Math.random(); export const get = async (_, host) => [drawn, await host.who()]';
    const results = [];
    for (const who of ['first', 'second']) {
      const peer = await host.load({ source }, { isolation, grants: { who: () => who } });
      results.push((await peer.call('get')).value);
    }
    expect(results.map(([, who]) => who)).toEqual(['first', 'second']);
    expect(results[0][0]).not.toBe(results[1][0]);
  });
});

describe('options fail closed', () => {
  test.each([
    [{ worker: 2 }, 'did you mean "workers"?'],
    [{ limits: { timeout: 5 } }, 'did you mean "timeoutMs"?'],
    [{ limits: { memoryMB: 5 } }, 'did you mean "memoryMb"?'],
    [{ limits: { timeoutMs: 0 } }, 'timeoutMs must be a whole number'],
    [{ admit: true }, 'admit must be a function'],
    [null, 'must be an object'],
  ])('createHost(%j)', (options, words) => {
    expect(() => createHost(options)).toThrow(
      expect.objectContaining({ code: 'ERR_OPTIONS', message: expect.stringContaining(words) }),
    );
  });

  test.each([
    [{ grant: {} }, 'did you mean "grants"?'],
    [{ grants: { key: 'secret' } }, '"key" must be a function'],
    [{ grants: { 'a.b'() {} } }, 'no dot'],
    [{ grants: { cache: new Map() } }, 'instance of a class'],
    [{ isolation: 'vm' }, 'one of thread, process'],
    [{ profile: 'large' }, 'one of ordinary'],
    [{ profile: { ecko: 'ordinary' } }, 'did you mean "echo"?'],
    [{ digest: 'abc' }, 'sha256:'],
  ])('load with %j', async (options, words) => {
    const error = await failure(testHost().load(peerFile('everyday.js'), options), 'ERR_OPTIONS');
    expect(error.message).toContain(words);
  });

  test.each([[undefined], [7], [{ bundle: 7 }], [{ bundle: 'a', source: 'b' }], ['peerward:inteligence']])(
    'load(%j)',
    (from) => failure(testHost().load(from), 'ERR_OPTIONS'),
  );

  test.each([
    [{ timeout: 1 }],
    [{ signal: {} }],
    [{ tags: { order: 7 } }],
    [{ tags: { a: 'b'.repeat(257) } }],
  ])('call with %j', async (options) => {
    const peer = await testHost().load(peerFile('everyday.js'));
    await failure(peer.call('echo', 1, options), 'ERR_OPTIONS');
  });
});
