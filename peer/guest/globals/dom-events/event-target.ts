/**
 * `EventTarget`. As in Node, targets form no tree, so an event neither captures nor bubbles.
 * @module
 */
import { reportUncaught } from '../web-idl/neighbours.js';
import {
  coded,
  defineInterface,
  isObject,
  optionsOf,
  requireArguments,
  toText,
  wrongType,
} from '../web-idl/web-idl.js';
import { stateOf, type DispatchState, type Event } from './event.js';

type Handler = (event: Event) => unknown;
export type Callback = Handler | { handleEvent?: Handler };

interface Listener {
  callback: Callback;
  isCapturing: boolean;
  isOnce: boolean;
  isPassive: boolean;
  isRemoved: boolean;
}

let listenersIn: (target: EventTarget) => Map<string, Listener[]>;

function flagsOf(options: AddEventListenerOptions | boolean | null | undefined): AddEventListenerOptions {
  return typeof options === 'boolean' ? { capture: options } : optionsOf(options);
}

function find(listeners: Listener[], callback: unknown, capture: unknown): Listener | undefined {
  return listeners.find((each) => each.callback === callback && each.isCapturing === Boolean(capture));
}

function remove(target: EventTarget, type: string, listener: Listener): void {
  if (listener.isRemoved) return;
  listener.isRemoved = true;
  const listeners = listenersIn(target).get(type) as Listener[];
  listeners.splice(listeners.indexOf(listener), 1);
  if (listeners.length === 0) listenersIn(target).delete(type);
}

function notify({ callback }: Listener, target: EventTarget, event: Event): void {
  try {
    if (typeof callback === 'function') callback.call(target, event);
    else callback.handleEvent?.(event);
  } catch (error) {
    reportUncaught(error);
  }
}

function dispatch(target: EventTarget, event: Event, state: DispatchState): void {
  const { type } = event;
  const listeners = [...(listenersIn(target).get(type) ?? [])];
  state.target = target;
  state.isDispatching = true;
  for (const listener of listeners) {
    if (state.isStopped) break;
    if (listener.isRemoved) continue;
    if (listener.isOnce) remove(target, type, listener);
    state.isInPassiveListener = listener.isPassive;
    notify(listener, target, event);
  }
  state.isDispatching = state.isInPassiveListener = false;
}

export class EventTarget {
  #listeners: Map<string, Listener[]> | undefined;

  static {
    listenersIn = (target) => (target.#listeners ??= new Map<string, Listener[]>());
  }

  addEventListener(
    type: string,
    callback: Callback | null,
    options?: AddEventListenerOptions | boolean,
  ): void {
    requireArguments(arguments.length, 'type', 'listener');
    const { capture, once, passive, signal } = flagsOf(options);
    if (signal !== undefined && !(isObject(signal) && 'aborted' in signal)) {
      throw wrongType('options.signal', 'an instance of AbortSignal');
    }
    if (callback === undefined || callback === null) return;
    if (!isObject(callback)) throw wrongType('listener', 'an instance of EventListener');
    const name = toText(type);
    const listeners = listenersIn(this).get(name) ?? [];
    if (signal?.aborted || find(listeners, callback, capture)) return;
    const listener = {
      callback,
      isCapturing: Boolean(capture),
      isOnce: Boolean(once),
      isPassive: Boolean(passive),
      isRemoved: false,
    };
    listeners.push(listener);
    listenersIn(this).set(name, listeners);
    signal?.addEventListener('abort', () => remove(this, name, listener), { once: true });
  }

  removeEventListener(
    type: string,
    callback: Callback | null,
    options?: EventListenerOptions | boolean,
  ): void {
    requireArguments(arguments.length, 'type', 'listener');
    const name = toText(type);
    const listener = find(listenersIn(this).get(name) ?? [], callback, flagsOf(options).capture);
    if (listener) remove(this, name, listener);
  }

  dispatchEvent(event: Event): boolean {
    requireArguments(arguments.length, 'event');
    const state = isObject(event) ? stateOf(event) : undefined;
    if (!state) throw wrongType('event', 'an instance of Event');
    if (state.isDispatching) {
      throw coded(new Error(`The event "${event.type}" is already being dispatched`), 'ERR_EVENT_RECURSION');
    }
    dispatch(this, event, state);
    return !event.defaultPrevented;
  }
}

defineInterface(EventTarget, []);

/** Dispatches an event that the platform made. */
export function fireEvent(target: EventTarget, event: Event): void {
  const state = stateOf(event) as DispatchState;
  state.isTrusted = true;
  dispatch(target, event, state);
}

export function listenersOf(target: EventTarget, type: string): Callback[] {
  return (listenersIn(target).get(type) ?? []).map(({ callback }) => callback);
}

/** Adds a property such as `onabort`. Its handler keeps the place among the listeners that it first took. */
export function defineEventHandler(Class: { prototype: EventTarget }, type: string): void {
  const handlers = new WeakMap<EventTarget, unknown>();
  function callHandler(this: EventTarget, event: Event): void {
    const handler = handlers.get(this);
    if (typeof handler === 'function') handler.call(this, event);
  }
  Object.defineProperty(Class.prototype, `on${type}`, {
    enumerable: true,
    configurable: true,
    get(this: EventTarget) {
      return handlers.get(this) ?? null;
    },
    set(this: EventTarget, handler: unknown) {
      handlers.set(this, handler);
      if (typeof handler === 'function') this.addEventListener(type, callHandler);
    },
  });
}
