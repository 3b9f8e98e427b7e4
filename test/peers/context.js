// Looks at the JavaScript that a peer has in a process.

function thrownBy(misuse) {
  try {
    misuse();
  } catch (error) {
    return error;
  }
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
    subclass: new Moment(5) instanceof Moment && Date.now() - new Moment() < 1000,
    needsNew: thrownBy(() => Uint8Array(1)) instanceof TypeError,
    badLength: thrownBy(() => new Uint8Array(-1)) instanceof RangeError,
    tags: [new Date(), new WeakRef({}), new FinalizationRegistry(() => {}), new SharedArrayBuffer(1)].map(
      (value) => [Object.prototype.toString.call(value), value.constructor.name, value.constructor.length],
    ),
    badCallback: thrownBy(() => new FinalizationRegistry(1)).name,
    badTarget: thrownBy(() => new WeakRef(1)).name,
    captured: captured.stack.includes('constructors'),
  };
}

export function dynamicCode() {
  return {
    sloppy: Function('data', 'with (data) return name')({ name: 'found' }),
    direct: Function('local', 'return eval("local + 1")')(1),
    missing: thrownBy(Function('return mistyped')).message,
    comments: Function('return /<!--(.)-->/')().source,
    statics: /(y+)/.test('yyyy') && RegExp.$1,
  };
}

export function patchedBuiltIns() {
  Array.prototype.last = function () {
    return this.at(-1);
  };
  const last = [1, 2].last();
  delete Array.prototype.last;
  const shadowing = Object.assign({}, { constructor: 1, toString: 2 });
  return { last, names: Object.keys(shadowing), isFrozen: Object.isFrozen(Object.prototype) };
}

export const withoutFirstByte = (lists) => lists.map((bytes) => bytes.subarray(1));

export function clocks() {
  const format = new Intl.DateTimeFormat('en', { second: 'numeric', fractionalSecondDigits: 3 });
  const read = () => [Date.now(), +new Date(), performance.now(), format.format(), format.formatToParts()];
  const before = read();
  for (let round = 0; round < 20; round++) deciles();
  const names = ['WebAssembly', 'Atomics', 'Temporal', 'gc'].filter((name) => name in globalThis);
  return { before, after: read(), names };
}

export async function watchCollector() {
  let finalized = 0;
  const registry = new FinalizationRegistry(() => finalized++);
  const reference = new WeakRef({});
  registry.register({}, 'gone');
  for (let round = 0; round < 10; round++) {
    await new Promise((resolve) => setTimeout(resolve, 1));
    // This much outside the heap makes V8 collect all its garbage.
    new Uint8Array(80 * 2 ** 20);
  }
  return { isKept: reference.deref() !== undefined && registry !== undefined, finalized };
}

export function deciles() {
  const counts = new Array(10).fill(0);
  for (let draw = 0; draw < 100_000; draw++) counts[Math.floor(Math.random() * 10)]++;
  return counts;
}
