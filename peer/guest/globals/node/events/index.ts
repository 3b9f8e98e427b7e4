import EventEmitter from 'events/events.js';
import type { Install } from '../../../lazy-modules/scope.js';

export const install: Install = () => ({ 'node:events': EventEmitter });
