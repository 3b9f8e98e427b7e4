import type { Install } from '../../quickjs-scripts.js';
import { structuredClone } from '../structured-clone.js';

export const install: Install = () => ({ structuredClone });
