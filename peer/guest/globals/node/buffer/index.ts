import * as buffer from 'buffer/index.js';
import type { Install } from '../../../lazy-modules/scope.js';

export const install: Install = () => ({ Buffer: buffer.Buffer, 'node:buffer': { ...buffer } });
