const heading = (error) => error.stack.split('\n    at ')[0];
const firstFrame = (error) => /\n {4}at (\S+(?: \w+)?) \(/.exec(error.stack)?.[1].replace(/^\w+\./, '');

function caught(action) {
  try {
    return action();
  } catch (error) {
    return error;
  }
}

class Named extends Error {
  name = 'Named';
}

function OldStyle(message) {
  this.message = message;
  Error.captureStackTrace(this, OldStyle);
}
OldStyle.prototype = Object.create(Error.prototype, { name: { value: 'OldStyle' } });

export function stacks() {
  const makers = [
    function plain() {
      return new Error('m');
    },
    function empty() {
      return TypeError();
    },
    function subclass() {
      return new Named('two\nlines');
    },
    function oldStyle() {
      return new OldStyle('m');
    },
    function aggregate() {
      return new AggregateError([], 'm');
    },
    function changed() {
      return Object.assign(new Error('first'), { message: 'second' });
    },
    function frozen() {
      return Object.freeze(new RangeError('m'));
    },
    function byEngine(nothing) {
      return nothing.field;
    },
    function lookalike() {
      return new TypeError('not a function');
    },
    function Builder() {
      const holder = {};
      Error.captureStackTrace(holder);
      return holder;
    },
    function endless() {
      return endless() + 1;
    },
  ];
  const assigned = Object.assign(new Error('m'), { stack: 'mine' });
  return [
    ...makers.map(caught).map((error) => [heading(error), firstFrame(error), Object.hasOwn(error, 'stack')]),
    [assigned.stack, JSON.stringify(assigned), 'stack' in Error.prototype],
    heading(new DOMException('m', 'AbortError')),
  ];
}

export function limits() {
  const nest = (depth) => (depth === 0 ? new Error('m') : [nest(depth - 1)][0]);
  const counts = [0, 1, 3, 25, 10].map((limit) => {
    Error.stackTraceLimit = limit;
    return nest(30).stack.split('\n').length;
  });
  return [counts, Error.stackTraceLimit];
}

/** As depd and callsites do. */
export function callSites() {
  function inner() {
    const before = Error.prepareStackTrace;
    const holder = {};
    Error.prepareStackTrace = (_, sites) => sites;
    Error.captureStackTrace(holder);
    const sites = holder.stack.slice(0, 2);
    Error.prepareStackTrace = before;
    return sites;
  }
  function Outer() {
    this.sites = inner();
  }
  const facts = new Outer().sites.map((site) => [
    [site.getFunctionName(), site.isConstructor(), site.isEval(), site.isNative(), site.getMethodName()],
    [
      typeof site.getFileName(),
      typeof site.getLineNumber(),
      typeof site.getThis(),
      String(site).split(' (')[0],
    ],
  ]);
  return [facts, heading(new Error('afterwards'))];
}

export function messages() {
  const order = { lines: {}, self: () => order };
  const key = 'totl';
  let nothing;
  const actions = [
    () => order.totl(),
    () => order.lines.totl(key, 1),
    () => order.self().totl((line) => line.price()),
    () => order[key](),
    () => nothing(),
    () => new order.Totl(key),
    () => new order.Totl(),
    () => [...order.lines],
    () => {
      for (const line of nothing) order.self(line);
    },
    () => nothing.price,
    () => (nothing.price = 1),
    () => [early, (nothing = 1)],
    () => 1n + order.self.length,
    () => new Array(-1),
    () => new Date(NaN).toISOString(),
    () => [].reduce(Math.max),
    () => decodeURIComponent('%'),
    () => JSON.stringify(1n),
    () => `${Object.create(null)}`,
    () => (1).toFixed(101),
  ];
  const found = actions.map((action) => String(caught(action)));
  const early = 1;
  return [found, early];
}

export function nameless() {
  const order = Object.freeze({ self: () => order });
  const actions = [
    () => order.totl(order.self()),
    () => new Map(order),
    () => (order.totl = 1),
    () => {
      order.self();
      const { price } = order.totl;
      return price;
    },
    () => {
      order.self();
      const [first] = order;
      return first;
    },
    ({ count }) => count,
  ];
  return actions.map((action) => caught(action).message);
}

export function logError() {
  const error = Object.assign(new Error('logged'), { code: 'E_X' });
  console.error(error);
  console.log({ error });
  console.log(error.stack);
}

export function throwLong() {
  throw new Error('long'.repeat(50_000));
}
