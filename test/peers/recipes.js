// Builds values from recipes, in the many shapes that an engine stores them in. Tests run it on Node too.

const STEPS = {
  as: (value) => value,
  nothing: () => undefined,
  half: (number) => number / 2,
  joined: (left, right) => left.repeat(300) + right.repeat(300) + left,
  sliced: (text) => text.repeat(3000).slice(3, -2),
  list: (...items) => items.map(build),
  pushed(...items) {
    const list = [];
    for (const item of items) list.push(build(item));
    return list;
  },
  holey: (item) => Object.assign(new Array(3), { 1: build(item) }),
  lengthened: (item) => Object.assign([build(item)], { length: 3 }),
  listWithToJson: (item) => Object.assign([1], { toJSON: () => build(item) }),
  frozen: (item) => Object.freeze([build(item)]),
  record: (...entries) => Object.fromEntries(entries.map(([key, item]) => [key, build(item)])),
  pruned(item) {
    const record = { first: 1, second: build(item), third: 3, [Symbol('s')]: 4, [Symbol.for('s')]: 5 };
    delete record.first;
    return Object.defineProperty(record, 'hidden', { value: 6 });
  },
  getter: (item) => Object.defineProperty({}, 'got', { get: () => build(item), enumerable: true }),
  hiddenToJson: (item) => Object.defineProperty({ a: 1 }, 'toJSON', { value: () => build(item) }),
  inherited: (item) => Object.create({ toJSON: () => build(item) }),
  proxy: (item) => new Proxy({ inner: build(item) }, {}),
};

export function build([step, ...inputs]) {
  return STEPS[step](...inputs);
}

export function withPatchedPrototype(name) {
  globalThis[name].prototype.toJSON = () => 'patched';
  return [{}];
}
