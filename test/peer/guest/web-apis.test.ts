import fc from 'fast-check';
import { createHost } from 'peerward';
import { afterAll, describe, expect, test } from 'vitest';
import * as bodies from '../../peers/web/bodies.js';
import * as compression from '../../peers/web/compression.js';
import * as conversions from '../../peers/web/conversions.js';
import * as events from '../../peers/web/events.js';
import { failure, ISOLATIONS, peerFile } from '../../support/hosts.js';

const joined = (...pieces) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 6 }).map((list) => list.join(''));

const urlPiece = joined(
  ...'/\\?#@:. %+&=\t[]é😀ßİa0'.match(/./gsu),
  '..',
  '%2e',
  '%zz',
  '%C3',
  '%C3%A9',
  'xn--',
  '0x7f',
  '::1',
  '80',
);
const url = fc
  .tuple(
    fc.constantFrom(
      'https://',
      'HTTP://a',
      'file:',
      'a://',
      'data:',
      'data:a/b;base64,',
      'blob:ws://',
      '//',
      '',
    ),
    urlPiece,
  )
  .map((pair) => pair.join(''));
const settable = 'href protocol username password host hostname port pathname search hash append set'.split(
  ' ',
);
const change = fc.tuple(fc.constantFrom(...settable), fc.oneof(urlPiece, url));
const name = fc.constantFrom('a', 'é', '', '😀', '\uffff');
const paramsCall = fc.oneof(
  fc.tuple(fc.constantFrom('append', 'set', 'has', 'delete'), name, fc.oneof(name, fc.string())),
  fc.tuple(fc.constantFrom('get', 'getAll', 'delete', 'sort'), name),
);

const LABELS = 'utf-8 utf-16le UTF-16BE iso-8859-2 koi8-r macintosh sjis euc-kr gbk big5 no-such-label'.split(
  ' ',
);
const bytePiece = fc.oneof(
  fc.nat(255).map((byte) => [byte]),
  fc.constantFrom([0xef, 0xbb, 0xbf], [0xff, 0xfe], [0xf0, 0x9f], [0x80], [0xd8], [0xdc], [0xa4], [0x41]),
);
// Node's own streaming fails on some malformed text in these encodings, so they get whole characters.
const CHARACTERS = {
  'euc-jp': [[0x41], [0xa4, 0xa2], [0x8e, 0xb1], [0x8f, 0xb0, 0xa1]],
  gb18030: [[0x30], [0xb0, 0xa1], [0x81, 0x30, 0x81, 0x30], [0x94, 0x39, 0xfc, 0x36]],
  'iso-2022-jp': [
    [0x1b, 0x24, 0x42, 0x24, 0x22],
    [0x1b, 0x28, 0x42, 0x41, 0x0a],
    [0x1b, 0x28, 0x4a, 0x5c],
    [0x30, 0x21],
  ],
};
const inParts = (piece) =>
  fc.tuple(fc.array(piece), fc.integer({ min: 1, max: 5 })).map(([pieces, size]) => {
    const bytes = pieces.flat();
    return Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
      bytes.slice(at * size, (at + 1) * size),
    );
  });
const decoderOptions = fc.record({ fatal: fc.boolean(), ignoreBOM: fc.boolean() });

const CASES = {
  urls: fc.tuple(
    url,
    fc.constantFrom(null, 'https://user@bücher.example/a/b?c#d'),
    fc.array(change, { maxLength: 3 }),
  ),
  queries: fc.tuple(fc.oneof(urlPiece, fc.dictionary(name, name)), fc.array(paramsCall)),
  decodings: fc.oneof(
    { weight: 6, arbitrary: fc.tuple(fc.constantFrom(...LABELS), decoderOptions, inParts(bytePiece)) },
    // With `ignoreBOM`, some versions of Node drop a first byte of 255 in this encoding.
    fc.tuple(fc.constant('latin1'), fc.constant({}), inParts(bytePiece)),
    ...Object.entries(CHARACTERS).map(([label, characters]) =>
      fc.tuple(fc.constant(label), decoderOptions, inParts(fc.constantFrom(...characters))),
    ),
  ),
  encodings: fc.tuple(fc.array(fc.constantFrom(0, 0x41, 0xe9, 0x20ac, 0xd83d, 0xde00, 0xfeff)), fc.nat(20)),
  base64: fc.tuple(
    fc.constantFrom('atob', 'btoa'),
    joined('QQ', 'A', 'ab+/', '=', '==', ' ', '\n', 'é', '€', '-'),
  ),
  longTexts: fc.constant([40_000]),
};

describe.each(ISOLATIONS)('in a %s', (isolation) => {
  const host = createHost({ workers: 1 });
  afterAll(() => host.close());
  const options = { isolation, limits: { timeoutMs: 60_000 } };
  const load = (file) => host.load(peerFile(`web/${file}.js`), options);
  const run = (script) => host.run(script, options);

  test.each(Object.entries({ events, bodies, compression }))(
    '%s are as on Node',
    async (file, operations) => {
      const peer = await load(file);
      for (const [operation, onNode] of Object.entries(operations)) {
        expect.soft((await peer.call(operation)).value, operation).toEqual(await onNode());
      }
    },
  );

  test('URLs, queries and text agree with Node on generated input', async () => {
    const peer = await load('conversions');
    for (const [operation, arbitrary] of Object.entries(CASES)) {
      const cases = fc.sample(
        arbitrary,
        operation === 'longTexts' ? 1 : fc.readConfigureGlobal().numRuns * 2,
      );
      const { value } = await peer.call(operation, cases);
      const expected = await conversions[operation](cases);
      cases.forEach((inputs, index) => expect(value[index], JSON.stringify(inputs)).toEqual(expected[index]));
    }
  });

  test('what Node 20 lacks follows its standard', async () => {
    const { value } = await host.run(
      `const { pathname, hostname } = new URLPattern('https://:site.example/books/:id(\\\\d+)').exec('https://a.example/books/7');
       const error = new ErrorEvent('error', { message: 'm', lineno: 3 });
       const rejection = new PromiseRejectionEvent('rejected', { promise: Promise.resolve(), reason: 4 });
       const clone = structuredClone([new DOMException('m', 'AbortError'), new File([], 'f')]);
       return [pathname.groups, hostname.groups, error.message, error.lineno, error instanceof Event, rejection.reason,
         clone.map(({ name }) => name), navigator.userAgent, navigator.language];`,
      { isolation, locale: 'de-CH' },
    );
    expect(value).toEqual([
      { id: '7' },
      { site: 'a' },
      'm',
      3,
      true,
      4,
      ['AbortError', 'f'],
      'peerward',
      'de-CH',
    ]);
  });

  test('a call waits for a message on its way, but not for an open port or a read', async () => {
    const { logs, receipt } = await run(`
      const { port1, port2 } = new MessageChannel();
      port2.onmessage = ({ data }) => console.log(data);
      port1.postMessage('delivered');
      new ReadableStream().getReader().read();`);
    expect([logs, receipt.dropped]).toEqual([[{ level: 'log', message: 'delivered' }], undefined]);
  });

  test('reportError fails the call', async () => {
    const error = await failure(run(`reportError(new RangeError('reported')); return 1`), 'ERR_THROWN');
    expect(error.message).toContain('reported');
  });

  test('a compression and a channel that the top level began go on in each call', async () => {
    const peer = await host.load(peerFile('web/begun.js'), options);
    for (const word of ['one', 'two']) expect((await peer.call('finish', word)).value).toBe(`begun ${word}`);
  });
});
