/**
 * The members of `util` that wrap a function or link two classes.
 * @module
 */
import { checkType, coded, invalidType, type AnyFunction } from '../errors.js';

const CUSTOM = Symbol.for('nodejs.util.promisify.custom');

function markPromisified(promisified: AnyFunction): AnyFunction {
  return Object.defineProperty(promisified, CUSTOM, { value: promisified, configurable: true });
}

export function promisify(original: AnyFunction): AnyFunction {
  checkType(original, 'original', 'function');
  const custom = Reflect.get(original, CUSTOM) as AnyFunction | undefined;
  if (custom) {
    checkType(custom, 'util.promisify.custom', 'function');
    return markPromisified(custom);
  }
  function promisified(this: unknown, ...inputs: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      original.call(this, ...inputs, (error: Error | null, value: unknown) =>
        error ? reject(error) : resolve(value),
      );
    });
  }
  Object.setPrototypeOf(promisified, Object.getPrototypeOf(original) as object);
  return Object.defineProperties(markPromisified(promisified), Object.getOwnPropertyDescriptors(original));
}
promisify.custom = CUSTOM;

function asFailure(reason: unknown): unknown {
  if (reason) return reason;
  return Object.assign(coded(Error, 'ERR_FALSY_VALUE_REJECTION', 'Promise was rejected with falsy value'), {
    reason,
  });
}

export function callbackify(original: AnyFunction, peerProcess: () => NodeJS.Process): AnyFunction {
  checkType(original, 'original', 'function');
  function callbackified(this: unknown, ...inputs: unknown[]): void {
    const last = inputs.pop();
    checkType(last, 'last argument', 'function');
    const callback = (last as AnyFunction).bind(this);
    (original.apply(this, inputs) as Promise<unknown>).then(
      (value) => peerProcess().nextTick(callback, null, value),
      (reason) => peerProcess().nextTick(callback, asFailure(reason)),
    );
  }
  return Object.defineProperties(callbackified, {
    ...Object.getOwnPropertyDescriptors(original),
    name: { value: `${original.name}Callbackified` },
    length: { value: original.length + 1 },
  });
}

const warnedCodes = new Set<string>();

export function deprecate(
  original: AnyFunction,
  message: string,
  code: string | undefined,
  peerProcess: () => NodeJS.Process,
): AnyFunction {
  if (code !== undefined) checkType(code, 'code', 'string');
  let hasWarned = false;
  function deprecated(this: unknown, ...inputs: unknown[]): unknown {
    if (!hasWarned && !warnedCodes.has(code as string))
      peerProcess().emitWarning(message, 'DeprecationWarning', code);
    hasWarned = true;
    if (code !== undefined) warnedCodes.add(code);
    return new.target ? Reflect.construct(original, inputs, new.target) : original.apply(this, inputs);
  }
  Object.setPrototypeOf(deprecated, original);
  if (original.prototype) deprecated.prototype = original.prototype as object;
  return Object.defineProperty(deprecated, 'length', { value: original.length });
}

export function inherits(child?: AnyFunction | null, parent?: AnyFunction | null): void {
  if (!child) throw invalidType('ctor', 'of type function', child);
  if (!parent) throw invalidType('superCtor', 'of type function', parent);
  if (parent.prototype === undefined) throw invalidType('superCtor.prototype', 'of type object', undefined);
  Object.defineProperty(child, 'super_', { value: parent, writable: true, configurable: true });
  Object.setPrototypeOf(child.prototype, parent.prototype as object);
}
