import { inspect } from 'node:util';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { hasMoreValuesThan } from '../../../host/support/json-size.js';
import { causeChain, failure, ISOLATIONS, testHost } from '../../support/hosts.js';

const SECRET = 'open-sesame';
const secrets = [SECRET, 'second-phrase', '004815162342', '12345678901234567890'];

const source = `
  export function fail({ message = 'no', ...data }) {
    throw Object.assign(new Error(message), data);
  }
  export const say = (value) => console.log(value);
  export const use = (name, host) => host[name]();
  export const caught = (input, host) => host.fail(input).catch(({ name, message, code }) => ({ name, message, code }));
  export function chain(text) {
    let cause;
    for (let depth = 8; depth >= 0; depth--) {
      const stack = ('    at ' + text.slice(0, 400) + ' (missing)\\n').repeat(35);
      cause = { name: text, message: text, stack, large: text.repeat(3), depth, cause };
    }
    throw cause;
  }`;

describe.each(ISOLATIONS)('in a %s', (isolation) => {
  const load = (options = {}) =>
    testHost({ redact: { secrets } }).load({ source }, { isolation, ...options });

  test("no secret is left in an error's keys, numbers or bytes", async () => {
    const peer = await load();
    const data = {
      [`by ${SECRET}`]: 1,
      nested: [{ [SECRET]: 1, 'second-phrase': 2, cookie: '^1.0.2' }],
      numbers: [4815162342, Number('12345678901234567890'), 42],
      bytes: [new TextEncoder().encode(`a ${SECRET}`), Uint8Array.of(1)],
    };
    const { cause } = await failure(peer.call('fail', data), 'ERR_THROWN');
    expect({ ...cause }).toEqual({
      'by [REDACTED]': 1,
      nested: [{ '[REDACTED]': 1, '[REDACTED] (2)': 2, cookie: '^1.0.2' }],
      numbers: ['[REDACTED]', '[REDACTED]', 42],
      bytes: ['[REDACTED]', Uint8Array.of(1)],
    });
    const missing = await failure(peer.call('use', SECRET), 'ERR_THROWN');
    expect(missing.message).toContain('host.[REDACTED] was not granted');
  });

  test("a grant's error reaches the peer without configured secrets, and otherwise whole", async () => {
    let thrown;
    const peer = await load({ grants: { fail: () => Promise.reject(thrown) } });
    const seen = async (error) => {
      thrown = error;
      const { value, receipt } = await peer.call('caught');
      return { ...value, errorCode: receipt.grants[0].errorCode };
    };
    expect(await seen({ name: SECRET, message: `token=abc ${SECRET}`, code: SECRET })).toEqual({
      name: '[REDACTED]',
      message: 'token=abc [REDACTED]',
      code: '[REDACTED]',
      errorCode: 'ERR_THROWN',
    });
    expect(await seen({ code: 4815162342 })).toMatchObject({ code: '[REDACTED]' });
    expect(await seen(SECRET)).toMatchObject({ message: '[REDACTED]' });
    expect(await seen({ message: 'open (truncated)', code: 'E_A' })).toMatchObject({
      message: 'open (truncated)',
      errorCode: 'E_A',
    });
    for (let padding = 4070; padding < 4090; padding++) {
      const { message } = await seen(new Error('-'.repeat(padding) + SECRET.repeat(1000)));
      expect(message).toMatch(/^-+[[\]A-Z]* \(truncated\)$/);
    }
  });

  test('no cut of a message or a printed string leaves a part of a secret', async () => {
    const peer = await load();
    for (let left = 1; left < SECRET.length; left++) {
      const message = '-'.repeat(16 * 1024 - ' (truncated)'.length - left) + SECRET.repeat(9);
      const { cause } = await failure(peer.call('fail', { message }), 'ERR_THROWN');
      expect(cause.message.slice(-40)).toMatch(/^[-.[\]A-Z]+ \(truncated\)$/);
      const { logs } = await peer.call('say', ['-'.repeat(10_000 - left) + SECRET]);
      expect(logs[0].message.slice(-50)).toMatch(/^[-.[\]A-Z]+'\.\.\. \d+ more char/);
    }
  });

  test('nine large errors share their room, and each keeps its start and its small fields', async () => {
    const peer = await load();
    const text = `${SECRET} and more `.repeat(750);
    const errors = causeChain(
      (await failure(peer.call('chain', text, { timeoutMs: 60_000 }), 'ERR_THROWN')).cause,
    );
    expect(errors.map(({ depth }) => depth)).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8]);
    expect(errors[0].message).toBe(text.replaceAll(SECRET, '[REDACTED]'));
    expect(errors.filter(({ large }) => large !== undefined)).toEqual([errors[0]]);
    for (const { name, message } of errors) {
      expect(name.length).toBeLessThanOrEqual(256);
      expect(message).toMatch(/^(\[REDACTED\] and more ){40}/);
    }
    const texts = errors.map(({ stack }) => stack).join('');
    expect(texts.length).toBeLessThan(52 * 1024);
    expect(inspect(errors, { maxStringLength: Infinity })).not.toContain('open');
  });

  test('an error keeps 1,000 fields', async () => {
    const data = Object.fromEntries(Array.from({ length: 5000 }, (_, index) => [`f${index}`, 1]));
    const { cause } = await failure((await load()).call('fail', data), 'ERR_THROWN');
    expect(Object.keys(cause)).toHaveLength(1000);
  });
});

test('the bounds hold for a peer that replaces the description of its error', async () => {
  const host = testHost();
  const script = `Object.prototype.toJSON = () => (delete Object.prototype.toJSON, input); throw 1;`;
  const text = 'a '.repeat(100_000);
  const input = { message: text, data: [['large', JSON.stringify(text)]] };
  const { cause } = await failure(host.run(script, { input }), 'ERR_THROWN');
  expect([cause.message.length, cause.large]).toEqual([16 * 1024, undefined]);
  const crowded = { message: 'a', extra: Array(50_000).fill({}) };
  expect((await failure(host.run(script, { input: crowded }), 'ERR_THROWN')).message).toContain('unreadable');
});

test('the count of JSON values passes over what is in strings', () => {
  const text = fc.string({ unit: fc.constantFrom(...'"\\,[{a') });
  fc.assert(
    fc.property(fc.array(text, { minLength: 1 }), (texts) => {
      const json = JSON.stringify(texts);
      expect(hasMoreValuesThan(json, texts.length - 1)).toBe(true);
      expect(hasMoreValuesThan(json, texts.length)).toBe(false);
    }),
  );
});

test("a syntax error does not quote a secret from the peer's source", async () => {
  const host = testHost({ redact: { secrets: ['of-the-host-1234'] } });
  for (const secret of ['of-the-host-1234', 'of-the-peer-1234']) {
    const source = `const key = 1 '${secret}';`;
    const options = { secrets: ['of-the-peer-1234'] };
    for (const start of [() => host.load({ source }, options), () => host.run(source, options)]) {
      const error = await failure(start(), 'ERR_LOAD');
      expect(error.message).toMatch(/:1:15: .*REDACTED/);
      expect(error.stack + error.cause.stack).not.toContain(secret);
    }
  }
});
