/** Arbitrary calls of Node's modules, in the form that `peers/node/calls.js` makes them. */
import fc from 'fast-check';

const { array, constant, constantFrom: pick, integer, nat, oneof, record, tuple } = fc;

const made = (kind, of = constant(null)) => of.map((value) => ({ $: kind, of: value }));
const call = (name, ...inputs) => tuple(typeof name === 'string' ? constant(name) : name, ...inputs);
const named = (subject, names) => pick(...names.split(' ').map((name) => `${subject}.${name}`));
const joined = (...parts) => array(pick(...parts), { maxLength: 9 }).map((list) => list.join(''));

const absent = made('undefined');
const optional = (value) => oneof(absent, value);
const encoding = pick(
  'utf8',
  'UTF-8',
  'utf16le',
  'ucs2',
  'latin1',
  'binary',
  'ascii',
  'hex',
  'base64',
  'base64url',
);
const byteList = array(
  oneof(nat(255), pick(0x61, 0x62, 0xc3, 0xa9, 0xe2, 0x82, 0xf0, 0x9f, 0xed, 0xa0, 0xd8, 0xdc)),
  {
    maxLength: 16,
  },
);
const bytes = made('buffer', byteList);
const pattern = made('buffer', array(nat(255), { minLength: 1, maxLength: 3 }));
const text = oneof(
  fc.string({ unit: 'binary' }),
  joined('a', 'b', 'YQ', '=', ' ', '\n', '-', '_', '+', '/', '6', 'f0', 'é', '€', '😀'),
  made('units', array(pick(0x61, 0xd83d, 0xde00))),
);
const index = integer({ min: -3, max: 18 });
const oddIndex = oneof(
  { weight: 6, arbitrary: index },
  absent,
  pick(1.5, '2', null),
  made('number', constant('NaN')),
);
const method = (name, ...inputs) =>
  call('steps.method', bytes, typeof name === 'string' ? constant(name) : name, ...inputs);
const ends = (names) => names.split(' ').flatMap((name) => [`${name}LE`, `${name}BE`]);
const FIXED = ['UInt8', 'Int8', 'Uint8', ...ends('UInt16 Int16 UInt32 Int32 Uint32 Float Double')];
const verb = (start, names) => pick(...names.map((name) => start + name));
const number = oneof(
  integer({ min: -300, max: 300 }),
  integer(),
  fc.maxSafeInteger(),
  pick(1.5, -1.5, 255.5, 2 ** 40),
);
const fewBytes = made('buffer', array(pick(0x61, 0x62, 0), { maxLength: 12 }));
const needle = oneof(
  joined('a', 'b').map((each) => each.slice(0, 2)),
  pick(0x61, 0x162, -1),
  made('bytes', array(pick(0x61, 0), { maxLength: 2 })),
);

const buffer = oneof(
  call('Buffer.from', text, oneof(encoding, pick('nonsense', ''), absent)),
  call(
    'Buffer.from',
    oneof(bytes, array(number), number, absent, made('floats', array(number)), constant({})),
  ),
  call('Buffer.from', made('arrayBuffer', byteList), optional(nat(18)), optional(index)),
  call('Buffer.byteLength', text, optional(encoding)),
  call('Buffer.alloc', index, oneof(text, number, pattern, absent), optional(encoding)),
  call(
    'Buffer.concat',
    array(oneof({ weight: 9, arbitrary: bytes }, text), { maxLength: 3 }),
    optional(index),
  ),
  call('Buffer.compare', fewBytes, fewBytes),
  call(named('buffer', 'isUtf8 isAscii'), bytes),
  method('toString', optional(encoding), oddIndex, oddIndex),
  method(pick('slice', 'subarray'), oddIndex, oddIndex),
  method('write', text, optional(encoding)),
  method('write', text, oddIndex, oneof(oddIndex, encoding), optional(encoding)),
  method('fill', oneof(text, number, pattern), optional(index), optional(index), optional(encoding)),
  method('copy', bytes, oddIndex, optional(nat(3)), oddIndex),
  method('compare', bytes, ...Array.from({ length: 4 }, () => optional(nat(6)))),
  method(pick('swap16', 'swap32', 'swap64', 'toJSON', 'inspect')),
  method(verb('read', [...FIXED, ...ends('BigInt64 BigUInt64')]), oddIndex),
  method(verb('write', FIXED), number, optional(index)),
  method(verb('read', ends('Int UInt')), nat(9), nat(7)),
  method(verb('write', ends('Int UInt')), number.map(Math.trunc), nat(9), nat(7)),
  method(
    verb('write', ends('BigInt64 BigUInt64')),
    made('bigint', fc.bigInt(-(2n ** 64n), 2n ** 65n).map(String)),
    nat(4),
  ),
  call('steps.method', fewBytes, pick('indexOf', 'lastIndexOf', 'includes'), needle, oddIndex),
);

const decoder = call(
  'steps.decode',
  encoding,
  array(
    made(
      'buffer',
      byteList.map((list) => list.slice(0, 5)),
    ),
  ),
);

const posixPath = joined('/', '/', '..', '.', 'a', 'b.txt', 'é', ' ');
const windowsPath = joined('\\', '/', '..', '.', 'a', 'b.txt', 'C:', 'd:');
const rooted = (start, path) => path.map((rest) => start + rest);
const pathCalls = (style, path, root) =>
  oneof(
    call(
      named(style, 'normalize isAbsolute dirname extname parse basename'),
      oneof({ weight: 9, arbitrary: path }, number),
    ),
    call(named(style, 'join basename'), path, path),
    call(named(style, 'resolve relative'), rooted(root, path), rooted(root, path)),
    call(`${style}.toNamespacedPath`, rooted(root, path)),
    call(
      `${style}.format`,
      record({ root: path, dir: path, base: path, name: path, ext: path }, { requiredKeys: [] }),
    ),
  );
const path = oneof(pathCalls('posix', posixPath, '/'), pathCalls('win32', windowsPath, 'C:\\'));

const query = joined(
  'a',
  'b',
  '=',
  '=',
  '&',
  '&',
  ';',
  '+',
  '%20',
  '%',
  '%E2%82%AC',
  '%E2',
  '%zz',
  'é',
  '__proto__',
);
const queryValue = oneof(
  fc.string({ unit: 'binary' }),
  number,
  pick(true, null, {}),
  absent,
  made('number', constant('NaN')),
);
const queryObject = fc.dictionary(
  joined('a', ' ', 'é', "'"),
  oneof(queryValue, array(queryValue, { maxLength: 2 })),
  { noNullPrototype: true },
);
const querystring = oneof(
  call('querystring.parse', query),
  call('querystring.parse', query, pick(';', '&', null), pick('=', 'b', null), record({ maxKeys: nat(3) })),
  call('querystring.stringify', queryObject, pick(';', null), pick(':', null)),
  call('querystring.escape', fc.string({ unit: 'binary' })),
  call('querystring.unescape', query),
);

const webUrl = fc.webUrl({ withQueryParameters: true, withFragments: true });
const address = oneof(
  webUrl,
  joined('http://', '//', '/', '../', 'a.com', 'u@', '?q=1', '#h', 'é', ' ', 'x'),
);
const flag = fc.boolean();
const urlParts = {
  protocol: pick('http', 'mailto:'),
  slashes: flag,
  auth: query,
  hostname: pick('a.com', '::1'),
  port: nat(90),
};
const url = oneof(
  call('url.parse', address, flag, flag),
  call('url.resolve', address, address),
  call('url.format', address),
  call(
    'url.format',
    record(
      {
        ...urlParts,
        pathname: posixPath,
        query: fc.dictionary(
          query.map((key) => `k${key}`),
          query,
        ),
        search: query,
        hash: query,
      },
      { requiredKeys: [] },
    ),
  ),
  call(
    'url.format',
    made('url', constant('https://u:p@xn--bcher-kva.example/a?b#c')),
    record({ auth: flag, fragment: flag, search: flag, unicode: flag }),
  ),
  call(named('url', 'domainToASCII domainToUnicode'), joined('bücher', '.', 'xn--bcher-kva', 'A', ' ')),
  call('steps.fileUrl', rooted('/', joined('a', '/', '..', '%', '#', '?', ' ', 'é', '\\', '\n'))),
  call('url.urlToHttpOptions', made('url', webUrl)),
);

const leaf = oneof(pick(0, 1, '1', 'a', '', true, null), absent, made('number', pick('NaN', '-0')));
const { value } = fc.letrec((again) => {
  const inner = again('value');
  const members = fc.dictionary(pick('a', 'b'), inner, { noNullPrototype: true });
  const few = array(inner, { maxLength: 2 });
  return {
    value: oneof(
      { maxDepth: 2 },
      leaf,
      few,
      members,
      made('set', few),
      made('map', array(tuple(inner, inner), { maxLength: 2 })),
      oneof(made('point', members), made('bare', members), made('symbolKey', leaf), made('sparse', nat(1))),
      oneof(
        made('date', nat(1)),
        made('regExp', pick('a', 'b')),
        made('boxed', pick(1, 'a')),
        made('error', pick('a', 'b')),
      ),
      oneof(
        ...['buffer', 'bytes', 'floats', 'arrayBuffer', 'view'].map((kind) =>
          made(kind, array(nat(1), { maxLength: 1 })),
        ),
      ),
    ),
  };
});
const pair = oneof(
  tuple(value, value),
  value.map((one) => [one, one]),
  made('cycle', record({ a: leaf })).map((one) => [one, one]),
);
const COMPARISONS = [
  'equal',
  'notEqual',
  'strictEqual',
  'notStrictEqual',
  'deepEqual',
  'notDeepEqual',
  'deepStrictEqual',
  'notDeepStrictEqual',
];
const equality = oneof(
  tuple(pick(...COMPARISONS), pair).map(([name, values]) => ['steps.passes', name, ...values]),
  pair.map((values) => ['util.isDeepStrictEqual', ...values]),
);
const data = oneof(
  leaf,
  fc.string(),
  fc.jsonValue({ maxDepth: 2 }).map((json) => JSON.parse(JSON.stringify(json).replaceAll('$', ''))),
);
const longList = nat(20).map((changed) => Array.from({ length: 20 }, (_, at) => (at === changed ? -1 : at)));
const assertions = oneof(
  call(verb('assert.', COMPARISONS), data, data),
  call('assert.deepStrictEqual', longList, longList),
  call(verb('assert.', COMPARISONS), data, data, constant('mine')),
);

const TYPE_TESTS =
  'isDate isRegExp isMap isSet isWeakMap isNativeError isBoxedPrimitive isNumberObject isStringObject isTypedArray ' +
  'isUint8Array isFloat64Array isDataView isArrayBuffer isAnyArrayBuffer isArrayBufferView isPromise isMapIterator ' +
  'isGeneratorObject isAsyncFunction isGeneratorFunction';
const option = record({ type: pick('string', 'boolean'), multiple: flag });
const util = oneof(
  call(
    named('types', TYPE_TESTS),
    oneof(value, ...['weakMap', 'iterator', 'generator', 'asyncFunction'].map((kind) => made(kind))),
  ),
  call(
    'util.stripVTControlCharacters',
    joined('\x1b[', '\x9b', '31', ';', 'm', 'K', 'text ', '\x1b]8;;a.com\x07'),
  ),
  call(
    'util.styleText',
    array(pick('red', 'bgBlueBright', 'bold', 'grey', 'underline'), { maxLength: 1, minLength: 1 }),
    fc.string(),
    constant({ validateStream: false }),
  ),
  call('util.toUSVString', text),
  call(
    'util.parseArgs',
    record({
      args: array(pick('-a', '-ab', '--all', '--big', '--big=1', 'file', '--', '--other'), { maxLength: 4 }),
      options: record({
        all: option.map((each) => ({ ...each, short: 'a' })),
        big: option.map((each) => ({ ...each, short: 'b' })),
      }),
      strict: flag,
      allowPositionals: flag,
      tokens: flag,
    }),
  ),
);

const eventName = pick('a', 'b', 'newListener', 'removeListener');
const eventStep = oneof(
  tuple(pick('on', 'once', 'prependListener', 'prependOnceListener', 'off'), eventName, nat(2)),
  tuple(pick('emit', 'listeners', 'rawListeners', 'listenerCount'), eventName, constant(null)),
  tuple(constant('removeAllListeners'), pick('a', 'b', 'newListener'), constant(null)),
);
const events = call('steps.events', array(eventStep, { maxLength: 20, size: 'max' }));

export const GENERATED = { buffer, decoder, path, querystring, url, equality, assertions, util, events };

const STREAM_STEPS = 'write write write read flow end wait wait pause resume cork uncork destroy fail'.split(
  ' ',
);

/** For `peers/node/stream-steps.js`. */
export const STREAM_PLAY = record({
  options: record({ highWaterMark: pick(1, 3, 100), objectMode: flag }),
  delay: pick('none', 'tick', 'immediate'),
  steps: array(pick(...STREAM_STEPS)),
});
