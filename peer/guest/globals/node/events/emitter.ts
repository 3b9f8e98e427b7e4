/**
 * `EventEmitter`. Its listeners are kept as Node keeps them, since packages read `_events` directly: under each
 * name is one function, or a list of several.
 * @module
 */
import type { ModuleScope } from '../../../lazy-modules/scope.js';
import { checkType, coded, outOfRange, type AnyFunction } from '../errors.js';

export const errorMonitor = Symbol('events.errorMonitor');
export const captureRejectionSymbol = Symbol.for('nodejs.rejection');
export const CAPTURES = Symbol('kCapture');

export const defaults = { maxListeners: 10 };

export type EventName = string | symbol;

/** The wrapper that `once` adds has the peer's own function as its `listener`. */
type Listener = AnyFunction & { listener?: AnyFunction };
type Listeners = Partial<Record<EventName, Listener | (Listener[] & { warned?: boolean })>>;

export interface Emitter extends NodeJS.EventEmitter {
  _events: Listeners | undefined;
  _eventsCount: number;
  _maxListeners: number | undefined;
  [CAPTURES]: boolean;
}

let load: ModuleScope['load'];

export function useModules(scope: ModuleScope): void {
  ({ load } = scope);
}

function peerProcess(): NodeJS.Process {
  return load('process').process as NodeJS.Process;
}

export function checkLimit(limit: unknown, name: string): asserts limit is number {
  checkType(limit, name, 'number');
  if (!((limit as number) >= 0)) throw outOfRange(name, '>= 0', limit);
}

function forgetAll(emitter: Emitter): Listeners {
  emitter._eventsCount = 0;
  return (emitter._events = Object.create(null) as Listeners);
}

/** A function and not a class, because older packages inherit from it with `EventEmitter.call(this)`. */
export function EventEmitter(this: Emitter, options?: object): void {
  EventEmitter.init.call(this, options);
}

EventEmitter.init = function init(this: Emitter, options?: { captureRejections?: unknown }): void {
  if (!this._events || this._events === (Object.getPrototypeOf(this) as Emitter)._events) forgetAll(this);
  this._maxListeners ||= undefined;
  if (options?.captureRejections)
    checkType(options.captureRejections, 'options.captureRejections', 'boolean');
  this[CAPTURES] = Boolean(options?.captureRejections) || prototype[CAPTURES];
};

export const prototype = EventEmitter.prototype as Emitter;

function rawListeners(this: Emitter, name: EventName): Listener[] {
  const found = this._events?.[name];
  return typeof found === 'function' ? [found] : [...(found ?? [])];
}

function warnOfLeak(emitter: Emitter, type: EventName, count: number, limit: number): void {
  const warning = new Error(
    `Possible EventEmitter memory leak detected. ${count} ${String(type)} listeners added to ` +
      `[${emitter.constructor.name}]. MaxListeners is ${limit}. Use emitter.setMaxListeners() to increase limit`,
  );
  peerProcess().emitWarning(
    Object.assign(warning, { name: 'MaxListenersExceededWarning', emitter, type, count }),
  );
}

function add(emitter: Emitter, name: EventName, listener: Listener, isFirst: boolean): Emitter {
  checkType(listener, 'listener', 'function');
  if (emitter._events?.newListener) emitter.emit('newListener', name, listener.listener ?? listener);
  const events = emitter._events ?? forgetAll(emitter);
  const found = events[name];
  if (found === undefined) {
    events[name] = listener;
    emitter._eventsCount++;
    return emitter;
  }
  const list: Listener[] & { warned?: boolean } = (events[name] =
    typeof found === 'function' ? [found] : found);
  if (isFirst) list.unshift(listener);
  else list.push(listener);
  const limit = emitter._maxListeners ?? defaults.maxListeners;
  if (limit > 0 && list.length > limit && !list.warned) {
    list.warned = true;
    warnOfLeak(emitter, name, list.length, limit);
  }
  return emitter;
}

function addListener(this: Emitter, name: EventName, listener: Listener): Emitter {
  return add(this, name, listener, false);
}

function removeListener(this: Emitter, name: EventName, listener: Listener): Emitter {
  checkType(listener, 'listener', 'function');
  const events = this._events;
  const found = events?.[name];
  if (!events || !found) return this;
  const list = typeof found === 'function' ? [found] : found;
  let index = list.length - 1;
  while (index >= 0 && list[index] !== listener && list[index]?.listener !== listener) index--;
  if (index < 0) return this;
  const [removed] = list.splice(index, 1);
  if (list.length === 1) events[name] = list[0];
  if (list.length === 0) {
    delete events[name];
    this._eventsCount--;
  }
  if (events.removeListener) this.emit('removeListener', name, removed?.listener ?? listener);
  return this;
}

function removeAllListeners(this: Emitter, ...names: EventName[]): Emitter {
  const events = this._events;
  if (!events) return this;
  const [name] = names as [EventName];
  if (names.length === 0) {
    if (events.removeListener) {
      for (const each of Reflect.ownKeys(events))
        if (each !== 'removeListener') this.removeAllListeners(each);
      this.removeAllListeners('removeListener');
    }
    forgetAll(this);
  } else if (events.removeListener) {
    for (const listener of rawListeners.call(this, name).reverse()) this.removeListener(name, listener);
  } else if (events[name]) {
    delete events[name];
    this._eventsCount--;
  }
  return this;
}

function firingOnce(emitter: Emitter, name: EventName, listener: Listener): Listener {
  checkType(listener, 'listener', 'function');
  let hasFired = false;
  function onceWrapper(...inputs: unknown[]): unknown {
    if (hasFired) return undefined;
    emitter.removeListener(name, onceWrapper);
    hasFired = true;
    return listener.apply(emitter, inputs);
  }
  onceWrapper.listener = listener;
  return onceWrapper;
}

function unhandled(context: unknown): unknown {
  if (context instanceof Error) return context;
  const shown = (load('format').inspect as (value: unknown) => string)(context);
  return Object.assign(coded(Error, 'ERR_UNHANDLED_ERROR', `Unhandled error. (${shown})`), { context });
}

function reportRejection(emitter: Emitter, error: unknown, name: EventName, inputs: unknown[]): void {
  const handler: unknown = Reflect.get(emitter, captureRejectionSymbol);
  if (typeof handler === 'function') return void handler.call(emitter, error, name, ...inputs);
  // A rejection from a listener for `error` must not come back to it.
  const captures = emitter[CAPTURES];
  emitter[CAPTURES] = false;
  try {
    emitter.emit('error', error);
  } finally {
    emitter[CAPTURES] = captures;
  }
}

function capture(emitter: Emitter, result: object, name: EventName, inputs: unknown[]): void {
  const { then } = result as { then?: unknown };
  if (typeof then !== 'function') return;
  then.call(result, undefined, (error: unknown) =>
    peerProcess().nextTick(reportRejection, emitter, error, name, inputs),
  );
}

function emit(this: Emitter, name: EventName, ...inputs: unknown[]): boolean {
  if (name === 'error' && this._events?.[errorMonitor]) this.emit(errorMonitor, ...inputs);
  const found = this._events?.[name];
  if (found === undefined) {
    if (name === 'error') throw unhandled(inputs[0]);
    return false;
  }
  const listeners = typeof found === 'function' ? [found] : found.slice();
  for (let index = 0; index < listeners.length; index++) {
    const result = (listeners[index] as Listener).apply(this, inputs);
    if (result && this[CAPTURES]) capture(this, result, name, inputs);
  }
  return true;
}

const METHODS: ThisType<Emitter> & object = {
  _events: undefined,
  _eventsCount: 0,
  _maxListeners: undefined,
  setMaxListeners(limit: unknown) {
    checkLimit(limit, 'setMaxListeners');
    this._maxListeners = limit;
    return this;
  },
  getMaxListeners() {
    return this._maxListeners ?? defaults.maxListeners;
  },
  emit,
  addListener,
  on: addListener,
  prependListener(name: EventName, listener: Listener) {
    return add(this, name, listener, true);
  },
  once(name: EventName, listener: Listener) {
    this.on(name, firingOnce(this, name, listener));
    return this;
  },
  prependOnceListener(name: EventName, listener: Listener) {
    this.prependListener(name, firingOnce(this, name, listener));
    return this;
  },
  removeListener,
  off: removeListener,
  removeAllListeners,
  listeners(name: EventName) {
    return rawListeners.call(this, name).map((each) => each.listener ?? each);
  },
  rawListeners,
  listenerCount(name: EventName, listener?: Listener) {
    if (listener) {
      return rawListeners.call(this, name).filter((each) => each === listener || each.listener === listener)
        .length;
    }
    const found = this._events?.[name];
    return typeof found === 'function' ? 1 : (found?.length ?? 0);
  },
  eventNames() {
    return Reflect.ownKeys(this._events ?? {});
  },
};

Object.assign(prototype, METHODS);
Object.defineProperty(prototype, CAPTURES, { value: false, writable: true });
