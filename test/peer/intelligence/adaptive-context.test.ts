import fc from 'fast-check';
import { expect, test } from 'vitest';
import { peer, refusal } from './peer.js';

const OPERATION = 'pro.runtime.adaptive_context';
const MAX_TOKENS = 16_777_216;
const usual = { relevance_milli: 800, confidence_milli: 1000, tokens: 10, stale: false };

function inputOf(changes, budget_tokens = 100) {
  const candidates = changes.map((change, candidate_id) => ({ candidate_id, ...usual, ...change }));
  return { schema_version: 1, budget_tokens, candidates };
}

async function scores(changes, budget) {
  return (await peer.call(OPERATION, inputOf(changes, budget))).value.scores_milli;
}

test('the peer has the two operations and no other', () => {
  expect([...peer.operations].sort()).toEqual([OPERATION, 'select_context']);
});

test('answers with exactly the three keys of the protocol', async () => {
  const input = inputOf(
    [
      { relevance_milli: 850, confidence_milli: 900, tokens: 64 },
      { relevance_milli: 420, confidence_milli: 700, tokens: 96, stale: true },
    ],
    256,
  );
  const { value } = await peer.call(OPERATION, input);
  expect(value).toEqual({ schema_version: 1, strategy: 'budget_relevance_v1', scores_milli: [808, 179] });
});

test('no confidence and staleness each halve a score', async () => {
  expect(await scores([{}, { confidence_milli: 0 }, { stale: true }])).toEqual([800, 400, 400]);
});

test('size counts only when the candidates do not all fit', async () => {
  const sizes = [{ tokens: 20 }, { tokens: 80 }, { tokens: 100 }, { tokens: 200 }];
  expect(await scores(sizes, 400)).toEqual([800, 800, 800, 800]);
  expect(await scores(sizes, 100)).toEqual([740, 560, 500, 100]);
});

const milli = fc.integer({ min: 0, max: 1000 });
const tokens = fc.oneof(fc.integer({ min: 1, max: 500 }), fc.integer({ min: 1, max: MAX_TOKENS }));
const candidate = fc.record({ relevance_milli: milli, confidence_milli: milli, tokens, stale: fc.boolean() });

test('scores are whole numbers from 1 to 1000 that follow their candidates', async () => {
  const candidates = fc.array(candidate, { minLength: 2, maxLength: 256, size: 'max' });
  await fc.assert(
    fc.asyncProperty(candidates, tokens, async (list, budget) => {
      const given = await scores(list, budget);
      expect(given).toHaveLength(list.length);
      expect(given.filter((score) => !Number.isInteger(score) || score < 1 || score > 1000)).toEqual([]);
      expect(await scores(list.toReversed(), budget)).toEqual(given.toReversed());
    }),
  );
});

test('a candidate that is no worse in any field never scores lower', async () => {
  await fc.assert(
    fc.asyncProperty(candidate, candidate, tokens, async (one, other, budget) => {
      const better = {
        relevance_milli: Math.max(one.relevance_milli, other.relevance_milli),
        confidence_milli: Math.max(one.confidence_milli, other.confidence_milli),
        tokens: Math.min(one.tokens, other.tokens),
        stale: one.stale && other.stale,
      };
      const [best, ...rest] = await scores([better, one, other], budget);
      expect(best).toBeGreaterThanOrEqual(Math.max(...rest));
    }),
  );
});

test('accepts the ends of every range', async () => {
  const least = { relevance_milli: 0, confidence_milli: 0, tokens: MAX_TOKENS, stale: true };
  expect(await scores([least, { relevance_milli: 1000, tokens: 1 }], MAX_TOKENS)).toEqual([1, 1000]);
  expect(await scores(Array(256).fill({}), 1)).toHaveLength(256);
});

const valid = inputOf([{}, {}]);

test.each([
  [undefined, 'input must be an object with the fields schema_version, budget_tokens, candidates'],
  [{ ...valid, schema_version: 2 }, 'schema_version must be the number 1'],
  [{ ...valid, budget_tokens: 0 }, 'budget_tokens must be a whole number from 1 to 16777216'],
  [{ ...valid, budgetTokens: 1 }, '"budgetTokens"; did you mean "budget_tokens"?'],
  [inputOf([{}]), 'candidates must be an array of 2 to 256'],
  [inputOf(Array(257).fill({})), 'candidates must be an array of 2 to 256'],
  [{ ...valid, candidates: [null, null] }, 'candidates[0] must be an object'],
  [inputOf([{}, { candidate_id: 2 }]), 'candidates[1]: candidate_id must be its position, 1'],
  [inputOf([{}, { relevance_milli: 0.5 }]), 'candidates[1]: relevance_milli must be a whole number'],
  [inputOf([{ confidence_milli: 1001 }, {}]), 'candidates[0]: confidence_milli must be a whole number'],
  [inputOf([{ tokens: MAX_TOKENS + 1 }, {}]), 'candidates[0]: tokens must be a whole number'],
  [inputOf([{ stale: 0 }, {}]), 'candidates[0]: stale must be true or false'],
  [inputOf([{ stale: undefined }, {}]), 'candidates[0]: stale is missing; give true or false'],
])('refuses bad input (%#)', async (input, message) => {
  await expect(peer.call(OPERATION, input)).rejects.toMatchObject(refusal(expect.stringContaining(message)));
});
