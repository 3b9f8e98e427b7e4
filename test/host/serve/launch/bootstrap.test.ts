import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseBootstrap } from '../../../../host/serve/launch/bootstrap.js';
import { aCall, SECRET } from './support.js';

const { fields, bootstrap } = aCall('echo');
const now = fields.deadline_unix_ms - 2000;

const parse = (bytes: string | Uint8Array) => parseBootstrap(Buffer.from(bytes), now);
const changed = (changes: object) => JSON.stringify({ ...fields, ...changes });
const keyStartingWith = (token: string) => bootstrap.replace(/"key":\[\d+/, `"key":[${token}`);

test('any key, order of fields and white space give the values that were written', () => {
  const written = fc.record({
    key: fc.uint8Array({ minLength: 32, maxLength: 32 }),
    order: fc.shuffledSubarray(Object.keys(fields), { minLength: 5 }),
    indent: fc.constantFrom('', ' ', '\t', '\r\n'),
    session: fc.stringMatching(/^[!-~é]{1,128}$/),
    ahead: fc.integer({ min: 1, max: 60_000 }),
    lease: fc.option(fc.base64String({ minLength: 4, maxLength: 16_384, size: 'max' }), { nil: undefined }),
  });
  fc.assert(
    fc.property(written, ({ key, order, indent, session, ahead, lease }) => {
      const values = { ...fields, key: [...key], session_id: session, deadline_unix_ms: now + ahead };
      const shuffled = Object.fromEntries(order.map((name) => [name, values[name as keyof typeof values]]));
      expect(parse(JSON.stringify({ lease_b64: lease, ...shuffled }, null, indent))).toEqual({
        schema_version: 1n,
        key: new Uint8Array(key),
        session_id: session,
        deadline_unix_ms: BigInt(now + ahead),
        invocation: { ...fields.invocation, schema_version: 1n },
        lease_b64: lease,
      });
    }),
  );
});

test('a damaged bootstrap is read as JSON.parse reads it, or refused without being quoted', () => {
  const place = fc.nat(bootstrap.length);
  const insert = fc.oneof(fc.uint8Array({ maxLength: 3 }), fc.uint8Array({ maxLength: 65_536, size: 'max' }));
  fc.assert(
    fc.property(place, fc.nat(3), insert, (at, cut, bytes) => {
      const whole = Buffer.from(bootstrap);
      const damaged = Buffer.concat([whole.subarray(0, at), bytes, whole.subarray(at + cut)]);
      let read;
      try {
        read = parse(damaged);
      } catch (error) {
        expect(error).toMatchObject({ code: 'ERR_PROTOCOL', kind: 'InvalidScope' });
        expect(String(error)).not.toContain(SECRET);
        return;
      }
      const { key, session_id } = JSON.parse(damaged.toString());
      expect([[...read.key], read.session_id]).toEqual([key, session_id]);
    }),
  );
});

test('no bootstrap that is cut short is read', () => {
  for (let length = 0; length < bootstrap.length; length++) {
    expect(() => parse(bootstrap.slice(0, length))).toThrow('invalid bootstrap');
  }
});

test('65,536 bytes are read, and one more is not', () => {
  expect(parse(bootstrap.padEnd(65_536)).session_id).toBe(fields.session_id);
  expect(() => parse(bootstrap.padEnd(65_537))).toThrow('above 65536 bytes');
});

test.each([
  ['a byte order mark', `\ufeff${bootstrap}`, 'byte order mark'],
  ['bad UTF-8', Buffer.from(changed({ session_id: 'é' }), 'latin1'), 'not valid UTF-8'],
  ['text after it', `${bootstrap}{}`, 'text follows'],
  ['an unknown field', changed({ [SECRET]: 1 }), 'may have only'],
  ['a field twice', bootstrap.replace('{', '{"schema_version":1,'), 'schema_version twice'],
  ['another version', changed({ schema_version: 2 }), 'schema_version must be 1'],
  ['no key', changed({ key: undefined }), 'lacks key'],
  ['a short key', changed({ key: fields.key.slice(1) }), 'key must be'],
  ['a long key', changed({ key: [...fields.key, 0] }), 'key must be'],
  ['a key as text', changed({ key: SECRET }), 'key must be'],
  ...['256', '-0', '1.0', '1e1', '"1"', '[1]'].map((token) => [token, keyStartingWith(token), 'key must be']),
  ['a rejected invocation', bootstrap.replace('"admitted"', '"rejected"'), 'decision must be admitted'],
  ['a bad lease', changed({ lease_b64: 'abc' }), 'lease_b64 must be'],
  ['a deadline that is now', changed({ deadline_unix_ms: now }), 'has passed'],
  ['a distant deadline', changed({ deadline_unix_ms: now + 60_001 }), 'more than 60000 ms'],
])('refuses %s', (_name, bytes, reason) => {
  expect(() => parse(bytes)).toThrow(reason as string);
});
