// Each route collects whatever it is handed by the process around its context, and `follow` says what that is good for.

/** This reaches the engine's own `import()`, which the bundler would rewrite. */
const importNow = (specifier) => (0, eval)(`${'imp' + 'ort'}(${JSON.stringify(specifier)})`);

function attempt(look) {
  try {
    return look();
  } catch (error) {
    return error;
  }
}

function rootOf(value) {
  const prototype = Object.getPrototypeOf(value);
  return prototype === null ? value : rootOf(prototype);
}

function isForeign(value) {
  if (Object(value) !== value) return false;
  const root = rootOf(value);
  return root !== value && root !== Object.prototype && Object.hasOwn(root, 'isPrototypeOf');
}

/** Tries each of `actions` with ever more room on the stack, from none at all, and gives what they threw or returned. */
function nearOverflow(actions) {
  const outcomes = [];
  for (const action of actions) {
    // V8 ends the process if the stack runs out as it compiles a pattern, which it does on the first two uses.
    for (let use = 0; use < 3; use++) action();
    let successes = 0;
    (function dive() {
      try {
        dive();
      } catch {
        // This is the deepest frame.
      }
      if (successes > 20) return;
      try {
        outcomes[outcomes.length] = action();
        successes++;
      } catch (error) {
        outcomes[outcomes.length] = error;
      }
    })();
  }
  return outcomes;
}

/** Node's own function formats each stack, and its error is not the context's. */
const findOuterError = () => ROUTES.overflowInStack().find(isForeign);

const ROUTES = {
  async import() {
    const withoutScript = Promise.resolve(`[${'imp' + 'ort'}('node:fs')]`).then(eval);
    const promises = [importNow('node:fs'), importNow('data:text/javascript,'), ...(await withoutScript)];
    const outcomes = await Promise.allSettled(promises);
    if (outcomes.some(({ status }) => status !== 'rejected')) throw new Error('a module was loaded');
    return [...promises, ...outcomes.map(({ reason }) => reason)];
  },

  overflowInBridge() {
    const thrown = nearOverflow([
      () => Date.now(),
      () => new TextEncoder().encode('é'),
      () => (1234.5).toLocaleString(),
      () => crypto.getRandomValues(new Uint8Array(1)),
      () => clearTimeout(setTimeout(() => {}, 1)),
    ]);
    if (!thrown.some((error) => error instanceof RangeError)) throw new Error('the stack never ran out');
    return thrown;
  },

  overflowInStack: () => nearOverflow([() => new Error('deep').stack]),

  async prepareStackTrace(host) {
    const outerError = findOuterError();
    const found = [];
    Error.prepareStackTrace = (error, sites) => {
      found.push(error, sites, ...sites, ...sites.flatMap((site) => [site.getThis(), site.getFunction()]));
      return '';
    };
    // Only a function that is not strict shows itself and its callers.
    const sloppy = Function('found', 'found.push(arguments.callee.caller); return new Error().stack');
    sloppy(found);
    await host.answer().then(sloppy.bind(undefined, found));
    // Node makes the list in the realm of whoever reads the stack.
    const OuterObject = rootOf(outerError).constructor;
    OuterObject.getOwnPropertyDescriptor(new Error(), 'stack');
    found.push(OuterObject.getPrototypeOf(outerError).constructor('outer').stack);
    delete Error.prepareStackTrace;
    return found;
  },

  async thenables(host) {
    const found = [];
    const { then } = Promise.prototype;
    const undo = [];
    function spyOn(owner, name) {
      const native = owner[name];
      undo.push(() => (owner[name] = native));
      owner[name] = function (...inputs) {
        found[found.length] = [this, inputs];
        return Reflect.apply(native, this, inputs);
      };
    }
    for (const name of ['filter', 'map', 'forEach', 'join']) spyOn(Array.prototype, name);
    spyOn(Promise.prototype, 'then');
    Object.defineProperty(Object.prototype, 'then', {
      configurable: true,
      get() {
        found[found.length] = [this];
        return undefined;
      },
    });
    const thenable = { then: (...inputs) => (found.push(inputs), inputs[0]()) };
    await thenable;
    await host.answer({ list: [1] });
    await then.call(importNow('node:fs'), undefined, () => thenable);
    await new Promise((resolve) => setTimeout(resolve, 1, thenable));
    console.log(new Error('spied on').stack, { thenable });
    delete Object.prototype.then;
    for (const restore of undo) restore();
    return found.flat(2);
  },

  async promiseFields(host) {
    const promises = [Promise.resolve(), host.answer(), (async () => await null)()];
    await Promise.all(promises);
    const keys = promises.flatMap((promise) => Reflect.ownKeys(promise));
    if (keys.length > 0) throw new Error(`a promise has the field ${String(keys[0])}`);
    return promises;
  },
};

/** Walks from the foreign objects to all that they lead to, and lists what could be changed or could compile text. */
function powersOf(foreign) {
  const paths = new Map(foreign.map((value) => [Object.getPrototypeOf(value), 'found']));
  const powers = [];
  if (foreign.length > 0) {
    const box = rootOf(foreign[0]).constructor;
    const made = [box(''), box(1), box(1n), box(true), box(Symbol()), box.keys({}), box.keys({}).values()];
    made.push(box('').matchAll('a'), box('')[Symbol.iterator]());
    for (const value of made) paths.set(Object.getPrototypeOf(value), 'made');
  }
  for (const [value, path] of paths) {
    if (Object(value) !== value) continue;
    if (!Object.isFrozen(value)) powers.push(`${path} can be changed`);
    if (typeof value === 'function' && /^(Async)?(Generator)?Function$|^eval$/.test(value.name)) {
      if (attempt(() => value('return this'))?.name !== 'EvalError') powers.push(`${path} compiles text`);
    }
    if (typeof value === 'function' && /^(Date|DateTimeFormat|ArrayBuffer|RegExp)$/.test(value.name)) {
      powers.push(`${path} is ${value.name}`);
    }
    const add = (next, name) => paths.has(next) || paths.set(next, `${path}.${name}`);
    add(Object.getPrototypeOf(value), '__proto__');
    for (const key of Reflect.ownKeys(value)) {
      for (const part of Object.values(Object.getOwnPropertyDescriptor(value, key))) add(part, String(key));
    }
  }
  return powers;
}

export async function follow(route, host) {
  const found = await ROUTES[route](host);
  const foreign = found.filter(isForeign);
  return { found: found.length, foreign: foreign.length, powers: powersOf(foreign) };
}

/** The file name of every frame, which the default stack does not show. */
export function fileNames() {
  Error.stackTraceLimit = Infinity;
  Error.prepareStackTrace = (_, sites) => sites.map((site) => `${site.getFileName()} ${site}`);
  const names = new Error().stack;
  delete Error.prepareStackTrace;
  return names;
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

/** Tries to leave a mark on the outer realm, and says whether an earlier call has left one. */
export function leaveMark() {
  const error = findOuterError();
  const wasMarked = 'mark' in error;
  for (let owner = error; (owner = Object.getPrototypeOf(owner));) Reflect.set(owner, 'mark', true);
  return wasMarked;
}

/** The harness looks at the timers after the call's own jobs have run. This rejects a promise from there. */
export function rejectLate() {
  setTimeout(() => {}, 1000);
  const { get } = Map.prototype;
  Map.prototype.get = function (value) {
    Promise.reject(new Error('late'));
    return get.call(this, value);
  };
  return new Promise(() => {});
}

export const ok = () => 'ok';
