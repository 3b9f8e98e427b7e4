// Looks at the JavaScript that a peer has in a process.
const INSPECT = Symbol.for('nodejs.util.inspect.custom');
const WELL_KNOWN = Object.getOwnPropertyNames(Symbol).map((name) => Symbol[name]);

/** The peer's own, and free to change. */
const UNSHARED = /^(globalThis|self|console|(set|clear)(Timeout|Interval))$/;

function thrownBy(misuse) {
  try {
    misuse();
  } catch (error) {
    return error;
  }
}

function samples() {
  const url = new URL('https://example.com/?a=1');
  return [
    ...[url, url.searchParams, url.searchParams.entries(), new TextEncoder(), new TextDecoder()],
    ...[
      new TextEncoder().encode('a'),
      new AbortController(),
      AbortSignal.abort().reason,
      structuredClone(new Map()),
    ],
    ...[() => new URL('no'), () => atob('!'), () => btoa(), () => structuredClone(atob)].map(thrownBy),
    ...[() => new TextDecoder('no'), () => new TextDecoder().decode(1), () => url.searchParams.get()].map(
      thrownBy,
    ),
    thrownBy(() => url.searchParams.keys().next.call({})),
  ];
}

/** Walks all that the globals and their products lead to. */
export function survey() {
  const paths = new Map();
  const [open, foreign] = [[], []];
  function visit(value, path, isOwn = false) {
    if (Object(value) !== value || paths.has(value)) return;
    paths.set(value, path);
    if (!isOwn && !Object.isFrozen(value)) open.push(path);
    visit(Object.getPrototypeOf(value), `${path}.__proto__`);
    for (const key of Reflect.ownKeys(value)) {
      const name = `${path}.${String(key)}`;
      const isOdd = typeof key === 'symbol' && !WELL_KNOWN.includes(key) && key !== Symbol.for('harden');
      if (isOdd || key === 'allocUnsafe' || key === 'createObjectURL') foreign.push(name);
      for (const part of Object.values(Object.getOwnPropertyDescriptor(value, key))) visit(part, name, isOwn);
    }
  }
  for (const name of Object.getOwnPropertyNames(globalThis)) {
    if (!UNSHARED.test(name)) visit(globalThis[name], name, name === 'eval' || name === 'Function');
  }
  for (const [index, sample] of samples().entries()) visit(sample, `sample ${index}`, true);
  return { count: paths.size, open, foreign };
}

export function offerInspectHook() {
  let calls = 0;
  const bait = {
    __proto__: null,
    [INSPECT]: (depth, options, inspect) => void (calls += 'custom' in inspect),
  };
  thrownBy(() => new TextDecoder().decode(bait));
  thrownBy(() => new TextEncoder().encodeInto(bait, bait));
  thrownBy(() => new URLSearchParams().forEach(bait));
  thrownBy(() => structuredClone(1, { transfer: bait }));
  console.log(bait, '%o', [bait]);
  return calls;
}

/** V8 does not ask for a stack to be formatted while another is being. */
export function unformattedStack() {
  let inner;
  class Nosy extends Error {
    get name() {
      inner = new Error('inner').stack;
      return 'Nosy';
    }
  }
  return new Nosy().stack && inner;
}

export function constructors() {
  class Bytes extends Uint8Array {}
  class Moment extends Date {}
  const captured = {};
  Error.captureStackTrace(captured);
  return {
    names:
      [Error, RegExp, Date, Uint8Array, URL].map(({ name }) => name).join() ===
      'Error,RegExp,Date,Uint8Array,URL',
    identity: new Float32Array(1).constructor === Float32Array && new Date().constructor === Date,
    statics: Float64Array.BYTES_PER_ELEMENT === 8 && ArrayBuffer.isView(Uint8Array.from([1])),
    views: new Uint16Array(new ArrayBuffer(8), 2).length === 3,
    species: new Bytes(2).slice(1) instanceof Bytes,
    subclass: new Moment(5) instanceof Moment && +new Moment() === Date.now(),
    needsNew: thrownBy(() => Uint8Array(1)) instanceof TypeError,
    badLength: thrownBy(() => new Uint8Array(-1)) instanceof RangeError,
    captured: captured.stack.includes('peer.js:'),
  };
}

export const evaluate = (code) => (0, eval)(code);

export function deciles() {
  const counts = new Array(10).fill(0);
  for (let draw = 0; draw < 100_000; draw++) counts[Math.floor(Math.random() * 10)]++;
  return counts;
}
