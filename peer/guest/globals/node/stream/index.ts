import Stream from 'readable-stream/lib/stream.js';
import type { Install } from '../../../lazy-modules/scope.js';

export const install: Install = () => ({ 'node:stream': Stream, 'node:stream/promises': Stream.promises });
