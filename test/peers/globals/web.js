// Each export is run both in a peer and on plain Node.

function attempt(work) {
  try {
    return work();
  } catch (error) {
    return `threw ${error.name}`;
  }
}

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const bytes = (...values) => new Uint8Array(values);

export function urls() {
  const parts = ['href', 'origin', 'username', 'host', 'port', 'pathname', 'search', 'hash'];
  const parsed = [
    ['https://user:pw@Example.COM:443/a/../b c?x=1 2#top'],
    ['https://bücher.example/straße?q=é'],
    ['../up?x', 'https://example.com/a/b/c'],
    ['http://[2001:DB8:0:0::1]:8080/'],
    ['http://0xc0.0.2.1/'],
    ['mailto:someone@example.com'],
    ['file:///C:/a/../b'],
    ['data:text/plain,a%20b'],
    ['not a url'],
    ['https://exa mple.com'],
    ['https://example.com:99999'],
  ].map((inputs) => attempt(() => parts.map((part) => new URL(...inputs)[part])));
  const url = new URL('https://example.com/?a=1');
  url.searchParams.append('b', 'x y&z');
  url.pathname = '/é';
  url.port = '8443';
  return [parsed, JSON.stringify({ url }), url instanceof URL, URL.canParse('/a'), URL.name];
}

export function searchParams() {
  const params = new URLSearchParams('?b=2&a=1&a=%E2%82%AC+x&empty&bad=%zz');
  params.sort();
  params.delete('a', '1');
  const others = [{ q: 'a b', n: 1 }, [['k', 'v']], params].map((from) => `${new URLSearchParams(from)}`);
  return [[...params], params.size, params.get('none'), params.has('b', '3'), others];
}

export function encodings() {
  const streaming = new TextDecoder();
  return [
    [...new TextEncoder().encode('aé€😀\ud800')],
    new TextEncoder().encodeInto('a😀é', new Uint8Array(6)),
    new TextDecoder().decode(bytes(0xef, 0xbb, 0xbf, 65, 0xff, 0xe2, 0x82)),
    new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes(0xef, 0xbb, 0xbf, 65)),
    new TextDecoder('UTF-16LE').decode(bytes(65, 0, 0xac, 0x20)),
    new TextDecoder().decode(new DataView(bytes(65, 66, 67).buffer, 1)),
    streaming.decode(bytes(0xe2, 0x82), { stream: true }) + streaming.decode(bytes(0xac)),
    attempt(() => new TextDecoder('utf-8', { fatal: true }).decode(bytes(0xff))),
    attempt(() => new TextDecoder('no such encoding')),
  ];
}

export function base64() {
  return [btoa('aé\0'), atob(' Y Q== '), atob('YQ'), attempt(() => atob('*')), attempt(() => btoa('€'))];
}

export function clones() {
  const buffer = new ArrayBuffer(8);
  const original = {
    views: [new Uint16Array(buffer, 2, 2), new DataView(buffer), buffer],
    map: new Map([[{ key: 1 }, new Set([2n])]]),
    boxed: [Object(3), Object('ab')],
    holes: Object.assign(new Array(3), { 1: 'one', note: 'kept' }),
    odd: JSON.parse('{"__proto__":{"a":1}}'),
    error: new RangeError('far', { cause: { code: 7 } }),
    leaves: [new Date(5), /a/gi],
    instance: new (class Point {
      x = 1;
    })(),
  };
  original.self = original;
  const copy = structuredClone(original);
  const [[key, set]] = copy.map;
  return [
    [copy !== original, copy.self === copy, copy.views[2] !== buffer],
    [
      copy.views[0].buffer === copy.views[2],
      copy.views[1].buffer === copy.views[2],
      copy.views[0].byteOffset,
    ],
    [key, set.has(2n), typeof copy.boxed[0], copy.boxed.join()],
    [copy.holes.length, Object.keys(copy.holes), Object.keys(copy.odd)],
    [copy.error instanceof RangeError, copy.error.message, copy.error.cause, Object.keys(copy.error)],
    [copy.leaves[0].getTime(), `${copy.leaves[1]}`, copy.instance.constructor.name, copy.instance.x],
    [structuredClone(buffer, { transfer: [buffer] }).byteLength, buffer.byteLength],
    [() => 1, Symbol(), new WeakMap(), Promise.resolve()].map((value) =>
      attempt(() => structuredClone(value)),
    ),
  ];
}

export async function aborts() {
  const seen = [];
  const controller = new AbortController();
  const { signal } = controller;
  const either = AbortSignal.any([signal, new AbortController().signal]);
  const removed = () => seen.push('removed');
  signal.addEventListener('abort', (event) => seen.push(event.type, event.target === signal), { once: true });
  signal.addEventListener('abort', { handleEvent: () => seen.push('object') });
  signal.addEventListener('abort', removed);
  signal.removeEventListener('abort', removed);
  signal.onabort = () => seen.push('onabort');
  seen.push(signal.aborted, signal instanceof AbortSignal);
  controller.abort();
  controller.abort('again');
  const timeout = AbortSignal.timeout(1);
  seen.push(timeout.aborted);
  await sleep(30);
  return [
    seen,
    [signal.reason.name, signal.reason.message, either.reason === signal.reason],
    [timeout.reason.name, AbortSignal.abort('why').reason],
    [attempt(() => signal.throwIfAborted()), attempt(() => new AbortSignal())],
  ];
}

export function randomChecks() {
  const whole = new Uint8Array(40);
  const middle = whole.subarray(4, 36);
  return [
    crypto.getRandomValues(middle) === middle,
    [middle.some(Boolean), [...whole.subarray(0, 4), ...whole.subarray(36)].some(Boolean)],
    [new BigUint64Array(2), new Uint8Array(65_536), new Uint32Array(16_385), new Float32Array(1), [1]].map(
      (array) => attempt(() => crypto.getRandomValues(array).length),
    ),
    /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(crypto.randomUUID()),
  ];
}

export async function timerOrder() {
  const order = [];
  const startedAt = performance.now();
  setTimeout((...inputs) => order.push(inputs), 20, 'late', 2);
  setTimeout(() => {
    order.push('first');
    queueMicrotask(() => order.push('microtask of first'));
  }, 1);
  setTimeout(() => order.push('second'), 1);
  clearTimeout(setTimeout(() => order.push('cleared'), 1));
  queueMicrotask(() => order.push('microtask'));
  order.push('now');
  await sleep(40);
  let ticks = 0;
  await new Promise((resolve) => {
    const interval = setInterval(() => ++ticks === 3 && resolve(clearInterval(interval)), 1);
  });
  await sleep(10);
  return [order, ticks, performance.now() - startedAt >= 40];
}
