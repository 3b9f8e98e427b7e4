/**
 * `node:events`: `EventEmitter`, with the functions of the module as its members.
 * @module
 */
import type { Install } from '../../../lazy-modules/scope.js';
import type { listenersOf } from '../../dom-events/event-target.js';
import { checkType, invalidType, unavailable } from '../errors.js';
import {
  captureRejectionSymbol,
  CAPTURES,
  checkLimit,
  defaults,
  errorMonitor,
  EventEmitter,
  prototype,
  useModules,
  type Emitter,
  type EventName,
} from './emitter.js';
import { addAbortListener, on, once } from './waiting.js';

/** Node keeps a limit for an `EventTarget` only to warn of leaks. Here it is only stored. */
const targetLimits = new WeakMap<object, number>();

function isEmitter(target: unknown, name: string): target is Emitter {
  if (typeof (target as Emitter | undefined)?.listeners === 'function') return true;
  if (typeof (target as EventTarget | undefined)?.addEventListener === 'function') return false;
  throw invalidType(name, 'an instance of EventEmitter or EventTarget', target);
}

function setMaxListeners(limit: unknown = defaults.maxListeners, ...targets: object[]): void {
  checkLimit(limit, 'setMaxListeners');
  if (targets.length === 0) defaults.maxListeners = limit;
  for (const target of targets) {
    if (isEmitter(target, 'eventTargets')) target.setMaxListeners(limit);
    else targetLimits.set(target, limit);
  }
}

function getMaxListeners(target: object): number {
  if (isEmitter(target, 'emitter')) return target.getMaxListeners();
  return targetLimits.get(target) ?? defaults.maxListeners;
}

const SETTINGS = {
  get defaultMaxListeners() {
    return defaults.maxListeners;
  },
  set defaultMaxListeners(limit) {
    checkLimit(limit, 'defaultMaxListeners');
    defaults.maxListeners = limit;
  },
  get captureRejections() {
    return prototype[CAPTURES];
  },
  set captureRejections(captures) {
    checkType(captures, 'EventEmitter.captureRejections', 'boolean');
    prototype[CAPTURES] = captures;
  },
};

export const install: Install = (scope) => {
  function getEventListeners(target: object, name: EventName): unknown[] {
    if (isEmitter(target, 'emitter')) return target.listeners(name);
    return (scope.load('dom-events').listenersOf as typeof listenersOf)(target as never, String(name));
  }

  useModules(scope);
  Object.defineProperties(EventEmitter, Object.getOwnPropertyDescriptors(SETTINGS));
  Object.assign(EventEmitter, {
    ...unavailable('events', ['EventEmitterAsyncResource']),
    EventEmitter,
    usingDomains: false,
    errorMonitor,
    captureRejectionSymbol,
    once,
    on,
    addAbortListener,
    setMaxListeners,
    getMaxListeners,
    getEventListeners,
    listenerCount: (emitter: Emitter, name: EventName) => emitter.listenerCount(name),
  });
  return { 'node:events': EventEmitter };
};
