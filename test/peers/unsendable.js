const cycle = { inner: {} };
cycle.inner.back = cycle;

/** Values that cannot cross, with the path at which each is refused. Tests use it on both sides. */
export const UNSENDABLE = {
  map: [{ a: [new Map()] }, '.a[0] is a Map'],
  set: [{ 'two words': new Set() }, '["two words"] is a Set'],
  floats: [[new Float32Array(1)], '[0] is a Float32Array'],
  buffer: [{ raw: new ArrayBuffer(1) }, '.raw is an ArrayBuffer'],
  nan: [{ total: NaN }, '.total is NaN'],
  infinity: [[1, -Infinity], '[1] is -Infinity'],
  method: [{ run() {} }, '.run is a function'],
  symbol: [{ tag: Symbol() }, '.tag is a symbol'],
  bigint: [{ id: 1n }, '.id is a bigint'],
  promise: [{ later: Promise.resolve() }, '.later is a Promise'],
  fromToJson: [{ at: { toJSON: () => ({ n: NaN }) } }, '.at.n is NaN'],
  cycle: [cycle, '.inner.back is a cycle'],
};

export function produce(name) {
  return UNSENDABLE[name][0];
}

export function pass(name, host) {
  return host.take(UNSENDABLE[name][0]);
}

export function receive(name, host) {
  return host.give(name);
}
