import { aPlace, type Rules } from '../../shared/options.js';
import { packageNames } from '../support/package-names.js';
import type { BuildOptions } from './types.js';

export const BUILD_RULES: Rules<BuildOptions> = { root: aPlace, modules: packageNames };
