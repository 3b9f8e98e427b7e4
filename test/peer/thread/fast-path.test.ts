import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { failure, testHost } from '../../support/hosts.js';

// A getter makes the worker give up on the whole value, so the sandbox writes the second one.
const source = `
async function send(value, host) {
  await host.take({ value });
  await host.take({ get value() { return value; } });
}
export const both = send;
export const made = (code, host) => send(new Function(code)(), host);
export const make = (code) => new Function(code)();`;

const scalar = fc.oneof(fc.string(), fc.integer(), fc.boolean(), fc.constant(null), fc.uint8Array());

function trees(leaf, collections) {
  return fc.letrec((tie) => ({
    tree: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc.array(tie('tree'), { maxLength: 4 }),
      fc.dictionary(fc.constantFrom('a', 'b', 'é'), tie('tree'), { noNullPrototype: true }),
      ...collections(tie('tree')),
    ),
  })).tree;
}

const VALUES = {
  json: trees(scalar, () => []),
  structured: trees(fc.oneof(scalar, fc.double(), fc.date(), fc.constantFrom(undefined, NaN, -0)), (tree) => [
    fc.array(tree, { maxLength: 3 }).map((members) => new Set(members)),
    fc.array(fc.tuple(tree, tree), { maxLength: 3 }).map((entries) => new Map(entries)),
    fc.tuple(tree, tree).map(([shared, other]) => [shared, other, { shared, other }]),
  ]),
};

const BYTES = [
  'return [Buffer.from("abc"), Buffer.from("defg").subarray(1, 3), new Uint8Array(0)]',
  'return new Uint8Array([1, 2, 3, 4, 5]).subarray(2, 4)',
  'const bytes = new Uint8Array([1, 2, 3]); return [bytes, bytes, bytes.subarray(1)]',
  'const bytes = new Uint8Array([1, 2, 3]); return [bytes, bytes]',
  'const buffer = new ArrayBuffer(8, { maxByteLength: 16 }), view = new Uint8Array(buffer); buffer.resize(3); return view',
  'return Object.assign(new Uint8Array([1]), { toJSON: () => 1 })',
  'return new Uint8Array(200_000).map((_, index) => index)',
];

const MADE = {
  json: [...BYTES, 'return new Date(5)'],
  structured: [
    ...BYTES,
    'return [new Date(0), new Date(-1), new Date(8.64e15), new Date(NaN), Infinity, -Infinity]',
    'const date = new Date(NaN); date.setTime(7); return [date, date]',
    'const map = new Map([[1, 2], [3, 4], [5, 6]]); globalThis.held = map.keys(); held.next(); map.delete(1); map.delete(5); return map',
    'const set = new Set([1, 2]); globalThis.held = set.keys(); held.next(); set.clear(); return set.add(-0)',
    'const map = new Map(); return map.set(map, [map, new Set([map])])',
    'return new Map(Array.from({ length: 500 }, (_, index) => ["k".repeat(600) + index, index]))',
    'return [new Date(1), new Map([[1, 2]]), new Uint8Array(1)].map((one) => Object.setPrototypeOf(one, Object.prototype))',
    'return Object.setPrototypeOf(new Set([1]), null)',
    'return [new Uint8ClampedArray([1]), new Int8Array([1])]',
  ],
};

describe.each(['json', 'structured'])(
  '%s values that a thread writes from the memory of its engine',
  (values) => {
    const load = () =>
      testHost().load({ source }, { values, grants: { take: () => null }, limits: { timeoutMs: 50_000 } });

    test('have the text that the sandbox gives them', async () => {
      const peer = await load();
      async function compare(operation, input) {
        const [fast, general] = (await peer.call(operation, input)).receipt.grants;
        expect(fast.inputDigest, operation === 'made' ? input : undefined).toBe(general.inputDigest);
      }
      await fc.assert(fc.asyncProperty(VALUES[values], (value) => compare('both', value)));
      for (const code of MADE[values]) await compare('made', code);
    });

    test('are refused as the sandbox refuses them', async () => {
      const peer = await load();
      await failure(peer.call('make', 'return new Uint8Array(3_000_000)'), 'ERR_LIMIT');
      await failure(peer.call('make', 'return new WeakMap()'), 'ERR_VALUE');
      const detached = 'const bytes = new Uint8Array(4); bytes.buffer.transfer(); return bytes';
      await failure(peer.call('make', detached), values === 'json' ? 'ERR_THROWN' : 'ERR_VALUE');
    });
  },
);
