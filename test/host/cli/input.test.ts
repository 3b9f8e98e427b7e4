import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { findJsonMistake, wouldChange } from '../../../host/support/documents/json-mistake.js';
import { startGateway } from '../serve/gateway/client-support.js';
import { ECHO, folderWith, peerward, records } from './support.js';

const ORDER =
  '\uFEFF\r\n{\r\n  "note": "9007199254740993",\r\n  "items": [{}, { "id": 9007199254740993 }]\r\n}\r\n';

test('an integer that would change is refused with its place, however it is given', async () => {
  const { folder: cwd } = await startGateway({ files: { 'order.json': ORDER } });
  const call = ['call', 'shop.echo', '--address', './peerward.sock', '--client', 'app', '--key', 'app.key'];
  const outcomes = await Promise.all([
    peerward([...ECHO, '--input', ORDER]),
    peerward([...ECHO, '--input-file', 'order.json'], { cwd }),
    peerward([...call, '--input-file', '-'], { cwd, stdin: ORDER }),
  ]);
  for (const outcome of outcomes) {
    expect(outcome).toMatchObject({ code: 2, stdout: '' });
    expect(outcome.stderr).toContain('at input.items[1].id (line 4, column 25); quote it');
    expect(outcome.stderr).toContain('9007199254740993 would be read as 9007199254740992');
  }
});

test('with --each, only the lines whose number would change fail', async () => {
  const refused = [
    '9007199254740993',
    '-9007199254740993',
    '9007199254740993.0',
    '9.007199254740993e15',
    '90071992547409930e-1',
    '12345678901234567890.12',
    '18446744073709551616',
    '1e400',
    '-1.5E+400',
    '1e-400',
    '7'.repeat(400),
    `{"${'k'.repeat(60)}":{"${'k'.repeat(60)}":{"${'k'.repeat(60)}":1e999}}}`,
  ];
  const accepted = [
    '9007199254740991',
    '9007199254740992',
    '-9007199254740994',
    '18446744073709552000',
    '100000000000000000000000',
    '1e308',
    '5e-324',
    '0e999',
    '0.1',
    '3.14159265358979323846',
    '6.0221407599999999e23',
    '{"9007199254740993":"\\" 1e400"}',
  ];
  const { code, stdout } = await peerward([...ECHO, '--each'], {
    stdin: [...refused, ...accepted].join('\n'),
  });
  const error = { code: 'ERR_OPTIONS', message: expect.stringMatching(/at input.*\(column \d+\); quote it/) };
  expect(code).toBe(1);
  expect(records(stdout)).toEqual([
    ...refused.map((_, index) => ({ line: index + 1, error })),
    ...accepted.map((line) => JSON.parse(line)),
  ]);
});

test.each([
  ['a bare word', '\n\n{\n  "a": yes\n}', 'line 4, column 8'],
  ['a comma too many', '\uFEFF[\r\n1,\r\n]', 'line 3, column 1'],
  ['an end that comes early', '{\r"a": [1\r\r', 'line 2, column 8'],
])('input with %s is refused with its line', async (_, content, place) => {
  const cwd = folderWith({ 'input.json': content });
  const { code, stderr } = await peerward([...ECHO, '--input-file', 'input.json'], { cwd });
  expect(code).toBe(2);
  expect(stderr).toContain(`"input.json" is not JSON at ${place} (`);
  expect(stderr.trimEnd()).not.toContain('\n');
});

describe('the scanner', () => {
  function isJson(text) {
    try {
      JSON.parse(text);
      return true;
    } catch {
      return false;
    }
  }

  test('agrees with JSON.parse on what is JSON', () => {
    const noise = fc.string({ unit: fc.constantFrom(...'/*{}[]",:\\u0 1.eE-+\n\t\0\u00A0tn'), maxLength: 3 });
    const property = fc.property(fc.json(), fc.nat(), fc.nat(2), noise, (json, place, removed, inserted) => {
      const at = place % (json.length + 1);
      const text = json.slice(0, at) + inserted + json.slice(at + removed);
      expect(findJsonMistake(json)).toBeUndefined();
      expect(findJsonMistake(text)?.kind !== 'syntax').toBe(isJson(text));
    });
    fc.assert(property, { numRuns: 1000 });
  });

  test('refuses an integer exactly when it would be printed with other digits', () => {
    const integers = fc.oneof(
      fc.bigInt(-(10n ** 20n), 10n ** 20n),
      fc.bigInt(2n ** 53n - 9n, 2n ** 53n + 99n),
    );
    fc.assert(
      fc.property(integers.map(String), (text) => {
        expect(wouldChange(text)).toBe(String(Number(text)) !== text);
      }),
    );
  });

  test('stops at nesting that no value may have', () => {
    expect(findJsonMistake('['.repeat(1_000_000))).toEqual({ kind: 'depth', offset: 1001 });
  });
});
