import { createFormat } from '../../console/format.js';
import type { Install } from '../../quickjs-scripts.js';

export const install: Install = ({ inspect }) => ({ format: createFormat(inspect) });
