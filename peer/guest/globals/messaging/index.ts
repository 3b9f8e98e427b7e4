/**
 * The lazy module for message channels and the less common events.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';
import { setScope } from '../web-idl/neighbours.js';
import { defineEventClasses } from './event-classes.js';
import { definePorts, type Ports } from './ports.js';

declare module '../web-idl/neighbours.js' {
  interface Neighbours {
    messaging: Ports;
  }
}

export const install: Install = (scope) => {
  setScope(scope);
  const events = defineEventClasses();
  return { ...events, ...definePorts(events.MessageEvent) };
};
