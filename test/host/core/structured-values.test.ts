import { hash } from 'node:crypto';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { fetchGrant } from 'peerward/grants';
import { describe, expect, test } from 'vitest';
import { failure, ISOLATIONS, testHost } from '../../support/hosts.js';
import { graphOf, structuredValue } from '../../support/structured.js';

const source = `
export const echo = (input) => input;
export const relay = (input, host) => host.echo(input);
export const make = (code, host) => new Function('host', code)(host);`;

const digestOf = (text) => `sha256:${hash('sha256', text)}`;

function nested(depth, wrap, innermost = 1) {
  let value = innermost;
  for (let level = 0; level < depth; level++) value = wrap(value);
  return value;
}

describe.each(ISOLATIONS)('structured values in a %s', (isolation) => {
  const load = (grants = {}, options = {}, host = testHost()) =>
    host.load(
      { source },
      { isolation, values: 'structured', grants, limits: { timeoutMs: 50_000 }, ...options },
    );

  test('cross four times as structuredClone copies them, with the same text each time', async () => {
    let seen;
    const state = isolation === 'process' ? 'shared' : 'fresh';
    const peer = await load({ echo: (value) => (seen = value) }, { state });
    await fc.assert(
      fc.asyncProperty(structuredValue, async (sent) => {
        const { value, receipt } = await peer.call('relay', sent);
        const expected = graphOf(structuredClone(sent));
        expect(graphOf(seen)).toEqual(expected);
        expect(graphOf(value)).toEqual(expected);
        const [{ inputDigest, outputDigest }] = receipt.grants;
        expect([inputDigest, outputDigest, receipt.outputDigest]).toEqual(Array(3).fill(receipt.inputDigest));
      }),
    );
  });

  test('are real in the peer, and what it makes arrives as it would be cloned', async () => {
    const peer = await load();
    const makers = [
      'return [new Date(5), new Map([[1n, /a/giu]]), new Set([NaN, -0]), Object(2n), Object("s"), 2n ** 999_999n]',
      'const shared = { a: 1 }; return [shared, shared]',
      'const shared = []; return { a: shared, b: { shared } }',
      'return [{ a: undefined }]',
      'return [undefined]',
      'return { zero: -0 }',
      'return Object.assign([1, , 3], { name: "x" })',
      'return Object.assign([1, 2], { name: "x" })',
      'return "abc".match(/(?<letter>b)/)',
      'return new (class { #hidden = 1; shown = 2; get [Symbol.toStringTag]() { return "Mine" } toJSON() { return 3 } })()',
      'return new (class extends Map { get [Symbol.toStringTag]() { return "Mine" } })([[1, 2]])',
      'return Object.assign(new (class Mine extends RangeError {})("m", { cause: new Date(1) }), { code: 1 })',
      'return [new AggregateError([], "all"), new Error()]',
      'let reads = 0; return { get once() { return ++reads }, [Symbol()]: 1 }',
    ];
    for (const code of makers) {
      const { value } = await peer.call('make', code);
      expect(graphOf(value), code).toEqual(graphOf(structuredClone(new Function(code)())));
    }
    const script = 'return [input.at.getTime(), input.map.get("k") + 1n, input.error instanceof TypeError]';
    const input = { at: new Date(7), map: new Map([['k', 1n]]), error: new TypeError('t') };
    expect((await testHost().run(script, { input, isolation, values: 'structured' })).value).toEqual([
      7,
      2n,
      true,
    ]);

    const patched = 'Object.prototype.toJSON = () => "no"; return [{ at: new Date(1) }]';
    expect((await peer.call('make', patched)).value).toEqual([{ at: new Date(1) }]);
    const { value: aborted } = await peer.call('echo', new DOMException('stop', 'AbortError'));
    expect(aborted).toBeInstanceOf(DOMException);
    expect(aborted).toMatchObject({ name: 'AbortError', message: 'stop' });
  });

  test('leave plain data its text, even data that looks like the encoding', async () => {
    const host = testHost();
    const [structured, json] = [await load({}, {}, host), await load({}, { values: 'json' }, host)];
    const lookalikes = [
      { $bytes: ['Date', 1] },
      { $$bytes: ['ref', 0] },
      { $bytes: { token: 't' } },
      { $ref: 0 },
    ];
    const sent = {
      lookalikes,
      bytes: Buffer.from('abc'),
      part: new Uint8Array([1, 2, 3]).subarray(1),
      n: 1.5,
    };
    const [first, second] = [await structured.call('echo', sent), await json.call('echo', sent)];
    expect(first.value).toEqual(second.value);
    expect(first.value.lookalikes).toEqual(lookalikes);
    expect(first.receipt.inputDigest).toBe(second.receipt.inputDigest);
    expect(first.receipt.outputDigest).toBe(second.receipt.outputDigest);
    expect(first.receipt.policyRef).not.toBe(second.receipt.policyRef);
    const byDefault = await load({}, { values: undefined }, host);
    expect((await byDefault.call('echo')).receipt.policyRef).toBe(second.receipt.policyRef);
    expect((await structured.call('echo', [new Date(1), undefined])).receipt.inputDigest).toBe(
      digestOf('[{"$bytes":["Date",1]},{"$bytes":["undefined"]}]'),
    );
  });

  test('show a peer no byte outside a view, no stack, and no secret in an error', async () => {
    const secret = 'hunter2-hunter2';
    const failed = () =>
      new Error(`bad key ${secret}`, { cause: { headers: [secret], inner: new Error(secret) } });
    const peer = await load({ failed }, {}, testHost({ redact: { secrets: [secret] } }));
    const pool = Buffer.from(Uint8Array.from([9, 9, 1, 2, 9, 9, 3, 4, 9]).buffer);
    const view = (View, offset, count) => new View(pool.buffer, offset, count);
    const memoryOf = async (views) =>
      (await peer.call('echo', views)).value.map(({ buffer }) => [...new Uint8Array(buffer)]);
    expect(await memoryOf([pool.subarray(2, 4), pool.subarray(6, 8), Buffer.from('a')])).toEqual([
      [1, 2],
      [3, 4],
      [97],
    ]);
    expect(await memoryOf([view(Uint8Array, 2, 2)])).toEqual([[1, 2]]);
    expect((await memoryOf([view(Uint16Array, 6, 1), view(DataView, 2, 2)]))[0]).toEqual([
      0, 0, 1, 2, 0, 0, 3, 4, 0,
    ]);

    const { value } = await peer.call('make', 'return host.failed().then((error) => [error, error.stack])');
    expect(value[0].message).toMatch(/^bad key \S+$/);
    expect(value[1]).toBe(`Error: ${value[0].message}`);
    expect(inspect(value, { depth: 9 })).not.toContain(secret);
  });

  test('refuse what cannot cross, with its path, on both sides', async () => {
    const peer = await load();
    const refused = [
      ['({ a: [1, () => 1] })', 'ERR_VALUE', '.a[1] is a function'],
      ['new Map([["k", Symbol()]])', 'ERR_VALUE', '.get("k") is a symbol'],
      ['new Map([[new WeakMap(), 1]])', 'ERR_VALUE', '.keys()[0] is a WeakMap'],
      [
        'new Set([1, Promise.resolve()])',
        'ERR_VALUE',
        '.values()[1] is a Promise, which cannot be copied; await',
      ],
      ['new Error("e", { cause: new URL("https://example.com") })', 'ERR_VALUE', '.cause is a'],
      ['[, new Blob([])]', 'ERR_VALUE', '[1] is a Blob, which cannot be copied; send its bytes'],
      ['[new Headers()]', 'ERR_VALUE', '[0] is a Headers'],
      ['[[].values()]', 'ERR_VALUE', '[0] is an Array Iterator'],
      ['[Object(Symbol())]', 'ERR_VALUE', '[0] is a Symbol'],
      ['[new Proxy(new Date(), {})]', 'ERR_VALUE', '[0] is an imitation of a Date'],
      ['[new ArrayBuffer(1, { maxByteLength: 2 })]', 'ERR_VALUE', '[0] is a resizable'],
      ['[new Array(2_000_001)]', 'ERR_LIMIT', '[0] is a sparse array, and the value has more than'],
      ['[2n ** 1_000_000n]', 'ERR_LIMIT', '[0] is a bigint of more'],
      ['[new RegExp("a".repeat(32_769))]', 'ERR_LIMIT', '[0] is a RegExp of more'],
    ];
    for (const [code, errorCode, message] of refused) {
      const sent = await failure(peer.call('echo', new Function(`return ${code}`)()), errorCode);
      expect(sent.message).toContain(`input${message}`);
      expect((await failure(peer.call('make', `return ${code}`), errorCode)).message).toContain(
        `result${message}`,
      );
    }
  });

  test('nest 1,000 deep, and are decoded in slices when large', async () => {
    const peer = await load();
    const inMap = (value) => new Map([['x'.repeat(200), value]]);
    const { receipt } = await peer.call('echo', nested(1000, inMap, Object(1n)));
    expect(receipt.outputDigest).toBe(receipt.inputDigest);
    await failure(peer.call('echo', nested(1001, inMap)), 'ERR_LIMIT');

    const owner = { name: 'shared' };
    const rows = Array.from({ length: 3000 }, (_, id) => [
      `${id % 2 ? 'k' : ''}${id}`,
      { at: new Date(id), owner },
    ]);
    const large = { ...Object.fromEntries(rows), $bytes: new Map(rows), holes: new Array(2_000_000) };
    expect(graphOf((await peer.call('echo', large)).value)).toEqual(graphOf(large));
  });

  test('leave built-in grants and slow tasks on JSON', async () => {
    const peer = await load({ fetch: fetchGrant({ allow: ['https://example.com'] }) });
    const asked = 'return host.fetch({ url: new Map() }).catch((error) => error.message)';
    expect((await peer.call('make', asked)).value).toContain('a Map, which JSON would lose');
    const derive = `return crypto.subtle.generateKey({ name: 'RSA-PSS', hash: 'SHA-256', modulusLength: 1024,
      publicExponent: new Uint8Array([1, 0, 1]) }, true, ['sign']).then((pair) => pair.privateKey.type)`;
    expect((await peer.call('make', derive)).value).toBe('private');
  });

  test("reach a contract's clauses, and ensures sees them as they were", async () => {
    const contracted = `import { contract } from 'peerward/peer';
      export const scale = contract({
        requires: ({ at }) => at instanceof Date,
        run: ({ samples, list }) => { samples[0] *= 2; list.note.seen = true; return samples; },
        ensures: ({ samples, list }, result) => result[0] === 2 * samples[0] && !list.note.seen,
      });`;
    const peer = await testHost().load({ source: contracted }, { isolation, values: 'structured' });
    const input = { at: new Date(), samples: Float64Array.of(2), list: Object.assign([], { note: {} }) };
    expect((await peer.call('scale', input)).value).toEqual(Float64Array.of(4));
    await failure(peer.call('scale', { ...input, at: 'today' }), 'ERR_CONTRACT');
  });
});

test('values takes only its two names', async () => {
  await failure(testHost().load({ source }, { values: 'clone' }), 'ERR_OPTIONS');
});
