import { hash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { build } from '../../peers/recipes.js';
import { peerFile, testHost } from '../../support/hosts.js';

const text = fc.oneof(
  fc.string(),
  fc.string({ unit: 'binary', maxLength: 5 }),
  fc.constantFrom('é', '"\\\n\0\x7f', '\ud800', '\udc00\ud83d', 'a'.repeat(201)),
);
const key = fc.oneof(text, fc.constantFrom('0', '7', '4294967294', '1a', '$ref', '__proto__', 'length'));
const step = (names, ...inputs) => fc.tuple(fc.constantFrom(...names), ...inputs);
const spread = (names, inputs) => step(names, inputs).map(([name, rest]) => [name, ...rest]);

const { recipe } = fc.letrec((tie) => ({
  leaf: fc.oneof(
    step(['as'], fc.oneof(text, fc.integer(), fc.double({ noNaN: true, noDefaultInfinity: true }))),
    step(['as'], fc.constantFrom(true, false, null)),
    step(['nothing']),
    step(['half'], fc.integer()),
    step(['joined'], text, text),
    step(['sliced'], fc.constantFrom('abc', 'é"', '日本😀')),
  ),
  recipe: fc.oneof(
    { maxDepth: 3 },
    { weight: 2, arbitrary: tie('leaf') },
    { weight: 3, arbitrary: spread(['list', 'pushed'], fc.array(tie('recipe'), { maxLength: 3 })) },
    { weight: 4, arbitrary: spread(['record'], fc.array(fc.tuple(key, tie('recipe')), { maxLength: 3 })) },
    step(['holey', 'lengthened', 'frozen', 'pruned', 'pruned', 'getter', 'proxy'], tie('recipe')),
    step(['listWithToJson', 'hiddenToJson', 'inherited'], tie('leaf')),
  ),
}));

test("a result is written exactly as Node's JSON.stringify writes it, however the engine stores it", async () => {
  const peer = await testHost().load(peerFile('recipes.js'), { profile: 'org_policy_verifier' });
  await fc.assert(
    fc.asyncProperty(recipe, async (steps) => {
      const expected = JSON.stringify(build(steps)) ?? '';
      const { value, receipt } = await peer.call('build', steps);
      expect(JSON.stringify(value) ?? '').toBe(expected);
      expect(receipt.outputDigest).toBe(`sha256:${hash('sha256', expected)}`);
    }),
    { numRuns: 10 * fc.readConfigureGlobal().numRuns },
  );
});

test('a toJSON on a built-in prototype is honoured', async () => {
  const peer = await testHost().load(peerFile('recipes.js'));
  expect((await peer.call('withPatchedPrototype', 'Array')).value).toBe('patched');
  expect((await peer.call('withPatchedPrototype', 'Object')).value).toBe('patched');
});
