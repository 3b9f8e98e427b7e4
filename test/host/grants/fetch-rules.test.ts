// These judge hosts and addresses that no test may connect to, so they use the rules alone, which open no socket.
import { posix } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AddressPolicy } from '../../../host/grants/fetch/addresses.js';
import { AllowList } from '../../../host/grants/fetch/allow-list.js';
import { readRequest } from '../../../host/grants/fetch/request.js';

const NOT_PUBLIC = `
  0.0.0.0 10.0.0.1 100.64.0.1 127.8.8.8 169.254.0.1 172.16.0.1 172.31.255.255 192.168.1.1 198.18.0.1 224.0.0.1
  255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::ffff:a9fe:1 ::a00:1
  ::10.0.0.1 ::ffff:0:a00:1 64:ff9b::a00:1 64:ff9b::127.0.0.1 64:ff9b:1::1 2002:a00:1:: 2001::1`;

test.each(NOT_PUBLIC.trim().split(/\s+/))('%s is refused', (address) => {
  expect(() => new AddressPolicy([]).choose('a.test', [address])).toThrow(
    expect.objectContaining({ code: 'ERR_DENIED' }),
  );
});

test('of mixed addresses, only the public and the listed are kept', () => {
  const kept = ['172.32.0.1', '2a00::1', '64:ff9b::ac20:1', '10.1.2.3', 'fd00::7'];
  const found = ['10.2.0.1', ...kept, 'fd00::8', '0x7f.1'];
  expect(new AddressPolicy(['10.1.0.0/16', 'fd00::7']).choose('a.test', found)).toEqual(kept);
  expect(new AddressPolicy([]).choose('localhost', ['10.0.0.1', '::1'])).toEqual(['::1']);
});

const list = new AllowList([{ origin: 'a.test', methods: ['GET'], paths: ['/v1'] }, 'a.test/forms']);

function admitted(input) {
  try {
    const request = readRequest(input);
    list.check(request.method, request.url);
    return request;
  } catch (error) {
    expect(['ERR_OPTIONS', 'ERR_DENIED']).toContain(error.code);
    return undefined;
  }
}

const piece = fc.constantFrom(
  ...'/ / \\ .. .. . a %2e %2E %2f %5c %252e %252f ; ? # @ \t v1 forms'.split(' '),
);
const start = fc.constantFrom(
  ...['https://a.test/v1/', 'HTTPS://A.test:443/v1/', 'https://a.test/forms/', 'https://a.test/v1'],
  ...['https://a.test', 'http://a.test/v1/', 'https://a.test.b.test/v1/', 'https://a.test@b.test/v1/'],
);
const url = fc.tuple(start, fc.array(piece, { maxLength: 8 })).map(([first, rest]) => first + rest.join(''));

test('what is admitted stays under its prefix, however a server decodes it', () => {
  let count = 0;
  const property = fc.property(url, fc.constantFrom('get', 'POST'), (url, method) => {
    const request = admitted({ url, method });
    if (!request) return;
    count++;
    const prefix = method === 'get' ? /^\/(v1|forms)(\/|$)/ : /^\/forms(\/|$)/;
    expect(request.url.href).toMatch(/^https:\/\/a\.test\//);
    let path = request.url.pathname;
    for (let round = 0; round < 3; round++, path = decodeURIComponent(path)) {
      expect(posix.normalize(path.replaceAll('\\', '/').replace(/;[^/]*/g, ''))).toMatch(prefix);
    }
  });
  fc.assert(property, { numRuns: 20 * fc.readConfigureGlobal().numRuns });
  expect(count).toBeGreaterThan(100);
});

test('any input is read or refused, and an unknown field is always refused', () => {
  const or = (wellFormed) =>
    fc.oneof({ arbitrary: wellFormed, weight: 4 }, { arbitrary: fc.anything(), weight: 1 });
  const text = fc.string({ unit: 'binary-ascii', maxLength: 4 });
  const fields = {
    url: or(url),
    method: or(text),
    headers: or(fc.array(fc.tuple(text, text), { maxLength: 2 })),
  };
  const envelope = fc.record(
    { ...fields, body: or(fc.uint8Array()), redirect: or(fc.constant('manual')) },
    { requiredKeys: ['url'] },
  );
  fc.assert(
    fc.property(or(envelope), (input) => {
      const request = admitted(input);
      if (request) expect([request.method, ...request.headers.flat()].join()).not.toMatch(/[\0\r\n]/);
      expect(admitted({ ...input, extra: 1 })).toBeUndefined();
    }),
  );
});

test('the limits of a request hold from both sides', () => {
  const url = 'https://a.test/v1/'.padEnd(16_384, '%25');
  const headers = Array(128).fill(['a', 'b'.repeat(16_384)]);
  expect(admitted({ url, headers })).toBeDefined();
  expect(admitted({ url: `${url}a` })).toBeUndefined();
  expect(admitted({ url, headers: [...headers, ['a', 'b']] })).toBeUndefined();
});

test('public allows any scheme and port, at a public address alone', () => {
  const policy = new AddressPolicy([], 'any');
  for (const text of ['http://a.test:81', 'https://172.32.0.1', 'https://[2a00::1]:8443']) {
    expect(new AllowList(['public']).check('GET', new URL(text))).toEqual(['public']);
    expect(() => policy.checkLiteral(new URL(text))).not.toThrow();
  }
  expect(policy.choose('a.test', ['10.0.0.1', '172.32.0.1'])).toEqual(['172.32.0.1']);
  for (const address of NOT_PUBLIC.trim()
    .split(/\s+/)
    .filter((each) => !each.includes('%'))) {
    const literal = new URL(`http://${address.includes(':') ? `[${address}]` : address}`);
    expect(() => policy.checkLiteral(literal)).toThrow(expect.objectContaining({ code: 'ERR_DENIED' }));
  }
});

test('a wildcard allows exactly the names that end in its labels', () => {
  const wildcard = new AllowList(['*.a.test']);
  const labels = fc.array(fc.constantFrom('a', 'A', 'ba', 'test', ''), { maxLength: 3 });
  const property = fc.property(labels, fc.constantFrom('a.test', 'a.test.', 'test'), (start, end) => {
    const name = [...start, end].join('.');
    const check = expect(() => wildcard.check('GET', wildcard.normalize(new URL(`https://${name}`))));
    if (/^(\w+\.)+a\.test\.?$/i.test(name)) check.not.toThrow();
    else check.toThrow('is not allowed');
  });
  fc.assert(property);
});
