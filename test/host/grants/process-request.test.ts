import fc from 'fast-check';
import { processGrant } from 'peerward/grants';
import { expect, test } from 'vitest';
import { failure } from '../../support/hosts.js';

const ACCEPTED = { code: 'accepted' };

/** An aborted signal stops a request after every check, and before anything starts. */
function judge(allow) {
  const { run } = processGrant({ allow, root: 'docs', confine: false, egress: ['a.test'], timeoutMs: 1000 });
  return (request) => run(request, { signal: AbortSignal.abort(ACCEPTED) });
}

const verdict = (outcome) => outcome.catch((error) => error.code);

test('a pattern accepts what the same regular expression does', async () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', '*', '.', '\n'), maxLength: 6 });
  const fits = (pattern, argument) =>
    new RegExp(`^${pattern.replaceAll('.', '\\.').replaceAll('*', '.*')}$`, 's').test(argument);
  await fc.assert(
    fc.asyncProperty(
      fc.array(text, { maxLength: 4 }),
      fc.array(text, { minLength: 10 }),
      async (patterns, args) => {
        const run = judge([{ command: 'sh', args: patterns }]);
        for (const argument of args) {
          const expected = patterns.some((pattern) => fits(pattern, argument)) ? 'accepted' : 'ERR_DENIED';
          expect(await verdict(run({ command: 'sh', args: [argument] }))).toBe(expected);
        }
      },
    ),
  );
});

test('sizes hold at their limits, under a pattern that would make a backtracking matcher hang', async () => {
  const run = judge([{ command: 'sh', args: ['*é'.repeat(40) + '*b*', 'é*'] }]);
  const near = (limit) => fc.integer({ min: limit - 2, max: limit + 2 });
  await fc.assert(
    fc.asyncProperty(near(128), near(4096), fc.boolean(), async (count, bytes, isListed) => {
      const args = [
        ...Array(count - 1).fill('é'.repeat(2048)),
        (isListed ? 'é' : 'è') + 'a'.repeat(bytes - 2),
      ];
      const withinLimits = isListed ? 'accepted' : 'ERR_DENIED';
      expect(await verdict(run({ command: 'sh', args }))).toBe(
        count > 128 || bytes > 4096 ? 'ERR_LIMIT' : withinLimits,
      );
    }),
  );
});

test('any value in any field is accepted or refused with a code, and an unknown field is refused', async () => {
  const run = judge(['sh']);
  const known = ['command', 'args', 'cwd', 'timeout_ms', 'requested_egress_hosts'];
  const field = fc.oneof(fc.constantFrom(...known), fc.string());
  await fc.assert(
    fc.asyncProperty(field, fc.anything({ stringUnit: 'binary' }), async (name, value) => {
      const possible = known.includes(name)
        ? ['accepted', 'ERR_OPTIONS', 'ERR_DENIED', 'ERR_LIMIT']
        : ['ERR_OPTIONS'];
      expect(possible).toContain(await verdict(run({ command: 'sh', [name]: value })));
    }),
  );
});

test('one entry must fit all the arguments', async () => {
  const run = judge([
    { command: 'sh', args: ['a', 'b'] },
    { command: 'sh', args: ['c'] },
  ]);
  const verdicts = [['b', 'a'], ['c'], [], ['a', 'c']].map((args) => verdict(run({ command: 'sh', args })));
  expect(await Promise.all(verdicts)).toEqual(['accepted', 'accepted', 'accepted', 'ERR_DENIED']);
});

test.each([
  ['sh', 'ERR_OPTIONS', 'takes one object'],
  [{}, 'ERR_OPTIONS', 'needs command'],
  [{ command: 'sh', env: {} }, 'ERR_OPTIONS', 'unknown option "env"'],
  [{ command: 'sh', args: ['a\0b'] }, 'ERR_OPTIONS', 'without NUL'],
  [{ command: 'sh', args: ['\ud800'] }, 'ERR_OPTIONS', 'well-formed'],
  [{ command: '/bin/sh' }, 'ERR_DENIED', 'is not granted'],
  [{ command: 'sh -c true' }, 'ERR_DENIED', 'there is no shell'],
  [{ command: 'sh', timeout_ms: 1001 }, 'ERR_LIMIT', 'over the 1000 ms'],
  [{ command: 'sh', requested_egress_hosts: ['a.test', 'b.a.test'] }, 'ERR_DENIED', 'egress to "b.a.test"'],
])('%j is refused', async (request, code, advice) => {
  expect((await failure(judge(['sh'])(request), code)).message).toContain(advice);
});
