// A server cannot choose where a socket cuts its bytes, so these feed the search directly.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EchoSearch } from '../../../host/grants/fetch/echo-search.js';

const spellingsOf = (secret: string) =>
  [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)].flatMap((each) => [
    each,
    Buffer.from(each).toString('latin1'),
  ]);

const startsWord = (before: string) => /(^|[^a-z\d]|%[\da-f]{2}|\\[nrt]|\\u[\da-f]{4})$/i.test(before);

/** Each place where a secret could start, with the text from there on and the spelling to compare it with. */
function* placesIn(body: string, secrets: string[]) {
  for (let at = 0; at < body.length; at++) {
    for (const secret of secrets) {
      const isWord = secret.length < 4;
      if (isWord && !startsWord(body.slice(0, at))) continue;
      for (const spelling of spellingsOf(secret)) yield { rest: body.slice(at), spelling, isWord };
    }
  }
}

const isInWholeBody = (body: string, secrets: string[]) =>
  [...placesIn(body, secrets)].some(
    ({ rest, spelling, isWord }) =>
      rest.startsWith(spelling) && !(isWord && /^[a-z\d]/i.test(rest.slice(spelling.length))),
  );

const endThatCouldBegin = (body: string, secrets: string[]) =>
  [...placesIn(body, secrets)].find(({ rest, spelling }) => spelling.startsWith(rest))?.rest ?? '';

/** `afterChunk` gets all that has gone in and come out, when the search asks for more. */
async function search(secrets: string[], chunks: string[], afterChunk?) {
  let [read, passed] = ['', ''];
  async function* body() {
    for (const chunk of chunks) {
      yield Buffer.from(chunk, 'latin1');
      read += chunk;
      afterChunk?.(read, passed);
    }
  }
  try {
    for await (const chunk of new EchoSearch(secrets).checkBody(body(), 200))
      passed += chunk.toString('latin1');
    return { isRefused: false, passed };
  } catch (error) {
    if (error.code !== 'ERR_DENIED') throw error;
    return { isRefused: true, passed };
  }
}

const aSecret = fc.string({ unit: fc.constantFrom(...'aaab"é/'), minLength: 1, maxLength: 7 });
const aCase = fc.array(aSecret, { minLength: 1, maxLength: 2 }).chain((secrets) => {
  const spelling = fc.constantFrom(...secrets.flatMap(spellingsOf));
  const start = fc.tuple(spelling, fc.nat(8)).map(([text, length]) => text.slice(0, length));
  const filler = fc.constantFrom('a', 'b', 'x', 'xxxxxxx', ' ', '%20', '\\n', '\\u00e9', '\n\n');
  const body = fc.array(fc.oneof(spelling, start, filler, filler, filler), { maxLength: 8 });
  return fc.tuple(fc.constant(secrets), body, fc.array(fc.nat(5), { maxLength: 40, size: 'max' }));
});

test('any chunks give the verdict of the whole body, and what waits does not depend on the secret', async () => {
  const verdicts = [];
  const property = fc.asyncProperty(aCase, async ([secrets, pieces, sizes]) => {
    const body = pieces.join('');
    let at = 0;
    const chunks = [...sizes, body.length].map((size) => body.slice(at, (at += size)));
    const { isRefused, passed } = await search(secrets, chunks, (read, passed) => {
      const held = read
        .split('\n')
        .at(-1)
        .slice(-Math.max(...secrets.flatMap(spellingsOf).map(({ length }) => length)));
      expect(passed + held).toBe(read);
      expect(held.length).toBeGreaterThanOrEqual(endThatCouldBegin(read, secrets).length);
    });
    expect(isRefused).toBe(isInWholeBody(body, secrets));
    if (!isRefused) expect(passed).toBe(body);
    verdicts.push(isRefused);
  });
  await fc.assert(property, { numRuns: 5 * fc.readConfigureGlobal().numRuns });
  expect(new Set(verdicts).size).toBe(2);
});

test('the longest secret is found after a long run of near misses, and none of it has passed', async () => {
  const secret = `${'a'.repeat(16_383)}b`;
  const chunks = [...Array(64).fill('a'.repeat(16_384)), 'b'];
  const { isRefused, passed } = await search([secret], chunks);
  expect([isRefused, passed.length]).toEqual([true, 63 * 16_384]);
});
