import type { Install } from '../../quickjs-scripts.js';
import { createCrypto } from '../crypto.js';

export const install: Install = (scope) => ({ crypto: createCrypto(scope) });
