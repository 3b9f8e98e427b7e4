/**
 * The lazy module for the web's events and abort signals.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';
import { reportUncaught, setScope } from '../web-idl/neighbours.js';
import { requireArguments } from '../web-idl/web-idl.js';
import { AbortController, AbortSignal } from './abort.js';
import { defineEventHandler, EventTarget, fireEvent, listenersOf } from './event-target.js';
import { CustomEvent, Event } from './event.js';

function reportError(error: unknown): void {
  requireArguments(arguments.length, 'error');
  reportUncaught(error);
}

const provided = {
  Event,
  CustomEvent,
  EventTarget,
  AbortController,
  AbortSignal,
  reportError,
  defineEventHandler,
  fireEvent,
  listenersOf,
};

declare module '../web-idl/neighbours.js' {
  interface Neighbours {
    'dom-events': typeof provided;
  }
}

export const install: Install = (scope) => {
  setScope(scope);
  return provided;
};
