/**
 * `MessageEvent`, `ErrorEvent` and `PromiseRejectionEvent`: events that only add a few read-only fields.
 * @module
 */
import type { Event } from '../dom-events/event.js';
import { load } from '../web-idl/neighbours.js';
import { defineInterface, isObject, optionsOf, toText, wrongType } from '../web-idl/web-idl.js';

type Init = EventInit & Record<string, unknown>;
export type EventClass = new (type: string, init?: Init) => Event;

/** For each field, how its value is read from what the constructor was given. */
type Readers = Record<string, (given: unknown) => unknown>;

const asText = (given: unknown = ''): string => toText(given);
const asCount = (given: unknown): number => Number(given) >>> 0;
const asIs = (given: unknown): unknown => given;
const orNull = (given: unknown): unknown => given ?? null;

function asPromise(given: unknown): object {
  if (!isObject(given)) throw wrongType('init.promise', 'of type object');
  return given;
}

function defineEventClass(className: string, readers: Readers): EventClass {
  class WithFields extends load('dom-events').Event {
    readonly #fields: Record<string, unknown> = {};

    constructor(...inputs: [type: string, init?: Init]) {
      super(...inputs);
      const init = optionsOf(inputs[1]);
      for (const [name, read] of Object.entries(readers)) this.#fields[name] = read(init[name]);
    }

    static {
      for (const name of Object.keys(readers)) {
        Object.defineProperty(this.prototype, name, {
          configurable: true,
          get(this: WithFields) {
            return this.#fields[name];
          },
        });
      }
    }
  }
  defineInterface(Object.defineProperty(WithFields, 'name', { value: className }));
  return WithFields;
}

export function defineEventClasses(): Record<
  'MessageEvent' | 'ErrorEvent' | 'PromiseRejectionEvent',
  EventClass
> {
  return {
    MessageEvent: defineEventClass('MessageEvent', {
      data: orNull,
      origin: asText,
      lastEventId: asText,
      source: orNull,
      ports: (given = []) => Object.freeze([...(given as Iterable<unknown>)]),
    }),
    ErrorEvent: defineEventClass('ErrorEvent', {
      message: asText,
      filename: asText,
      lineno: asCount,
      colno: asCount,
      error: asIs,
    }),
    PromiseRejectionEvent: defineEventClass('PromiseRejectionEvent', { promise: asPromise, reason: asIs }),
  };
}
