import fc from 'fast-check';
import { expect, test } from 'vitest';
import { largeInputs } from './large-inputs.js';
import { peer, refusal, select } from './peer.js';

const MAX_TOKENS = 16_777_216;

/** The estimate as the manual words it. */
function estimate(text) {
  const pieces = text.match(/ ?[A-Z]?[a-z]{1,4}| ?[A-Z]{1,2}| ?[^\s\d]|\d{1,3}|\s{1,4}/g);
  return Math.ceil(pieces.length + (text.match(/[\u0800-\uffff]/g) ?? []).length / 2);
}

function expectInvariants({ documents, budget_tokens }, { passages, used_tokens }) {
  expect(used_tokens).toBe(passages.reduce((sum, passage) => sum + passage.tokens, 0));
  expect(used_tokens).toBeLessThanOrEqual(budget_tokens);
  expect(new Set(passages.map((passage) => passage.text)).size).toBe(passages.length);
  const linesById = new Map(documents.map(({ id, text }) => [id, text.split(/\r\n|\r|\n/)]));
  let ceiling = 1;
  for (const { id, start_line, end_line, score, tokens, text } of passages) {
    expect(score).toBeGreaterThan(0);
    expect(score).toBeLessThanOrEqual(ceiling);
    ceiling = score;
    expect(tokens).toBe(estimate(text));
    expect(text.isWellFormed()).toBe(true);
    expect(start_line).toBeGreaterThanOrEqual(1);
    expect(text.split('\n')).toHaveLength(end_line - start_line + 1);
    const lines = linesById.get(id).slice(start_line - 1, end_line);
    expect(lines.join('\n').includes(text)).toBe(true);
  }
}

const word = fc.constantFrom('alpha', 'Beta', 'gammaRay', 'the', 'été', 'поток', '超时', 'คืนเงิน', '𠮷', '42');
const layout = fc.constantFrom(
  ...[' ', ' ', ' ', '. ', '。', ':', '\t', '😀', '\u2028', '\n', '\n\n', '\n \n\n', '\n  ', '\n\n  '],
  ...['\n# ', '\n### ', '\n===\n', '\n```\n', '\n- ', ' {\n', '\n}\n', '\nclass A:\n  '],
);
const fragment = fc.oneof(
  { weight: 8, arbitrary: word },
  { weight: 8, arbitrary: layout },
  { weight: 1, arbitrary: fc.string({ unit: 'binary' }).map((text) => text.replace(/[\r\ufeff]/g, '')) },
  { weight: 1, arbitrary: fc.tuple(fc.oneof(word, layout), fc.nat(700)).map(([text, n]) => text.repeat(n)) },
);
const text = fc.array(fragment, { maxLength: 60, size: 'max' }).map((parts) => parts.join(''));
const input = fc.record({
  query: fc.array(word, { minLength: 1, maxLength: 4 }).map((words) => words.join(' ')),
  budget_tokens: fc.oneof(fc.integer({ min: 1, max: 60 }), fc.integer({ min: 1, max: 3000 })),
  documents: fc
    .array(fc.tuple(text, fc.constantFrom('', '.md', '.py')), { maxLength: 3 })
    .map((list) => list.map(([text, extension], n) => ({ id: `${n}${extension}`, text }))),
});

async function call(value) {
  return (await peer.call('select_context', value)).value;
}

test('every answer keeps the budget, is in order, and stands at the lines it names', async () => {
  let found = 0;
  await fc.assert(
    fc.asyncProperty(input, async (value) => {
      const output = await call(value);
      expectInvariants(value, output);
      found += output.passages.length;
    }),
  );
  expect(found).toBeGreaterThan(100);
});

test('a byte order mark and other line endings give the same answer', async () => {
  await fc.assert(
    fc.asyncProperty(input, fc.constantFrom('\r\n', '\r'), async (value, ending) => {
      const documents = value.documents.map(({ id, text }) => ({
        id,
        text: `\ufeff${text.replaceAll('\n', ending)}`,
      }));
      expect(await call({ ...value, documents })).toEqual(await call(value));
    }),
  );
});

test('a word that occurs once is found, wherever it stands', async () => {
  await fc.assert(
    fc.asyncProperty(text, text, fc.integer({ min: 3, max: 2000 }), async (before, after, budget) => {
      const { passages } = await select('lighthouse', { a: `${before} lighthouse ${after}` }, budget);
      expect(passages.some((passage) => passage.text.includes('lighthouse'))).toBe(true);
    }),
  );
});

test('any text can be a query', async () => {
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: 'binary', minLength: 1 }), async (query) => {
      const value = { query, budget_tokens: 100, documents: [{ id: 'a', text: query }] };
      expectInvariants(value, await call(value));
    }),
  );
});

test.each(Object.keys(largeInputs))('900 KiB fit in the default memory: %s', async (kind) => {
  const value = { ...largeInputs[kind](900 * 1024), budget_tokens: MAX_TOKENS };
  const output = await call(value);
  expect(output.passages.length).toBeGreaterThan(0);
  expect(output.passages.length).toBeLessThanOrEqual(1000);
  expectInvariants(value, output);
});

test.each(['長', '"'])(
  'the output fits the profile when every passage repeats a long id of %s',
  async (sign) => {
    const text = Array.from({ length: 900 }, (_, n) => `item ${n}`).join('\n\n');
    const { passages } = await select('item', { [sign.repeat(2048)]: text }, MAX_TOKENS);
    expect(passages.length).toBeGreaterThan(100);
    expect(Buffer.byteLength(JSON.stringify(passages))).toBeLessThanOrEqual(1_000_001);
  },
);

test('no documents, empty ones and the longest query are accepted', async () => {
  expect(await select('a', {})).toEqual({ passages: [], used_tokens: 0 });
  expect(await select('a'.repeat(8192), { a: '', b: '\n' })).toEqual({ passages: [], used_tokens: 0 });
});

const document = { id: 'a', text: 'alpha' };
const valid = { query: 'alpha', budget_tokens: 10, documents: [document] };

test.each([
  ['alpha', 'input must be an object with the fields query, budget_tokens, documents'],
  [{ ...valid, query: '' }, 'query must be a string of 1 to 8192 characters'],
  [{ ...valid, query: 'a'.repeat(8193) }, 'query must be a string of 1 to 8192 characters'],
  [{ ...valid, budget_tokens: undefined }, 'budget_tokens is missing; give a whole number from 1'],
  [{ ...valid, budget_tokens: '10' }, 'budget_tokens must be a whole number from 1'],
  [{ ...valid, budget: 10, documents: [] }, 'unknown field "budget"'],
  [{ ...valid, documents: document }, 'documents must be an array of { id, text }'],
  [{ ...valid, documents: ['alpha'] }, 'documents[0] must be an object with the fields id, text'],
  [{ ...valid, documents: [{ id: 1, text: '' }] }, 'documents[0]: id must be a string'],
  [{ ...valid, documents: [{ id: 'a'.repeat(2049), text: '' }] }, 'id must be a string of 1 to 2048'],
  [{ ...valid, documents: [{ id: 'a', text: null }] }, 'documents[0]: text must be a string'],
  [{ ...valid, documents: [{ id: 'a', txt: '' }] }, '"txt"; did you mean "text"?'],
  [{ ...valid, documents: [document, document] }, 'documents[1]: id "a" is used twice; give each'],
])('refuses bad input (%#)', async (value, message) => {
  await expect(call(value)).rejects.toMatchObject(refusal(expect.stringContaining(message)));
});
