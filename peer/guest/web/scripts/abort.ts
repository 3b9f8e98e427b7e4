import type { Install } from '../../quickjs-scripts.js';
import { abortGlobals } from '../abort.js';

export const install: Install = abortGlobals;
