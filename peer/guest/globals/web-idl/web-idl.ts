/**
 * What the web's classes have in common: how they check arguments, and how they look in a log.
 * Each lazy module that imports this gets its own copy, so it holds no state.
 * @module
 */

export const INSPECT = Symbol.for('nodejs.util.inspect.custom');

/** An error with one of Node's codes. */
export function coded<Thrown extends Error>(error: Thrown, code: string): Thrown {
  return Object.assign(error, { code });
}

export function wrongType(subject: string, wanted: string): TypeError {
  return coded(new TypeError(`The "${subject}" argument must be ${wanted}`), 'ERR_INVALID_ARG_TYPE');
}

export function illegalConstructor(): TypeError {
  return coded(new TypeError('Illegal constructor'), 'ERR_ILLEGAL_CONSTRUCTOR');
}

export function requireArguments(count: number, ...names: string[]): void {
  if (count >= names.length) return;
  const subject = `${names.map((name) => `"${name}"`).join(' and ')} argument${names.length > 1 ? 's' : ''}`;
  throw coded(new TypeError(`The ${subject} must be specified`), 'ERR_MISSING_ARGS');
}

export function isObject(value: unknown): value is object {
  return (typeof value === 'object' && value !== null) || typeof value === 'function';
}

/** An argument that holds options, any of which may be absent. */
export function optionsOf<Options extends object>(given: Options | null | undefined): Partial<Options> {
  if (given === undefined || given === null) return {};
  if (!isObject(given)) throw wrongType('options', 'of type object');
  return given;
}

/** Unlike `String`, this refuses a symbol. */
export function toText(value: unknown): string {
  return `${value as string}`;
}

/** As text, with U+FFFD for each lone surrogate. */
export function toWellFormed(value: unknown): string {
  return (toText(value) as string & { toWellFormed(): string }).toWellFormed();
}

/** The name by which an object's class is known without loading that class. */
export function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice('[object '.length, -1);
}

/** The bytes of a buffer or a view, not copied. Gives nothing for any other value. */
export function bytesOf(value: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(value)) {
    // The buffer may be detached, and then no view can be made of it.
    if (value.byteLength === 0) return new Uint8Array(0);
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  }
  const tag = tagOf(value);
  return tag === 'ArrayBuffer' || tag === 'SharedArrayBuffer'
    ? new Uint8Array(value as ArrayBuffer)
    : undefined;
}

export function joinBytes(parts: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const joined = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    joined.set(part, offset);
    offset += part.length;
  }
  return joined;
}

/** Has an object logged as its class's name and these fields. */
export function showInLogs<Owner extends object>(
  Class: { prototype: Owner },
  fieldsOf: (owner: Owner) => object,
): void {
  Object.defineProperty(Class.prototype, INSPECT, {
    configurable: true,
    writable: true,
    value(
      this: Owner,
      depth: number | null,
      options: object,
      inspect: (value: object, options: object) => string,
    ) {
      const { name } = this.constructor;
      if (depth !== null && depth < 0) return `[${name}]`;
      return `${name} ${inspect(fieldsOf(this), { ...options, depth })}`;
    },
  });
}

/**
 * Gives a class the look of a web interface: a tag, and members that `for…in` lists.
 * A log shows the members that `shown` names.
 */
export function defineInterface(Class: { name: string; prototype: object }, shown?: string[]): void {
  const { name, prototype } = Class;
  for (const key of Object.getOwnPropertyNames(prototype)) {
    if (key !== 'constructor') Object.defineProperty(prototype, key, { enumerable: true });
  }
  Object.defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });
  if (!shown) return;
  showInLogs(Class, (owner) => Object.fromEntries(shown.map((key) => [key, Reflect.get(owner, key)])));
}

/** Puts constants on a class and on its instances. */
export function defineConstants(Class: { prototype: object }, constants: Record<string, number>): void {
  for (const [name, value] of Object.entries(constants)) {
    for (const owner of [Class, Class.prototype])
      Object.defineProperty(owner, name, { value, enumerable: true });
  }
}

/**
 * Gives a class of name and value pairs its `entries`, `keys`, `values`, `forEach` and iterator.
 * `pairsOf` is asked again at each step, so a loop sees the changes that it makes.
 */
export function definePairIteration<Owner extends object>(
  Class: { name: string; prototype: Owner },
  pairsOf: (owner: Owner) => readonly (readonly [string, unknown])[],
): void {
  const builtInIterator = Object.getPrototypeOf(Object.getPrototypeOf([].values())) as object;
  const tag = { value: `${Class.name} Iterator`, configurable: true };

  class PairIterator {
    readonly #owner: Owner;
    readonly #side: 0 | 1 | undefined;
    #index = 0;

    constructor(owner: Owner, side?: 0 | 1) {
      this.#owner = owner;
      this.#side = side;
    }

    next(): IteratorResult<unknown> {
      const pair = pairsOf(this.#owner)[this.#index];
      if (!pair) return { value: undefined, done: true };
      this.#index++;
      return { value: this.#side === undefined ? [pair[0], pair[1]] : pair[this.#side], done: false };
    }
  }
  Object.setPrototypeOf(PairIterator.prototype, builtInIterator);
  Object.defineProperty(PairIterator.prototype, Symbol.toStringTag, tag);

  const methods = {
    entries(this: Owner): object {
      return new PairIterator(this);
    },
    keys(this: Owner): object {
      return new PairIterator(this, 0);
    },
    values(this: Owner): object {
      return new PairIterator(this, 1);
    },
    forEach(
      this: Owner,
      callback: (value: unknown, name: string, owner: Owner) => void,
      thisArg?: unknown,
    ): void {
      if (typeof callback !== 'function') throw wrongType('callback', 'of type function');
      for (let index = 0, pair; (pair = pairsOf(this)[index]); index++)
        callback.call(thisArg, pair[1], pair[0], this);
    },
  };
  Object.assign(Class.prototype, methods);
  const value = Reflect.get(methods, 'entries') as unknown;
  Object.defineProperty(Class.prototype, Symbol.iterator, { value, writable: true, configurable: true });
}

/** Puts `pair` in place of the first with its name and drops the rest, or else adds it at the end. */
export function withPairSet<Pair extends readonly [string, unknown]>(pairs: Pair[], pair: Pair): Pair[] {
  const first = pairs.findIndex(([name]) => name === pair[0]);
  const others = pairs.filter(([name]) => name !== pair[0]);
  others.splice(first < 0 ? others.length : first, 0, pair);
  return others;
}
