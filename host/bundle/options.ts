import type { Rule, Rules } from '../../shared/options.js';
import { packageNameOf } from './paths.js';
import type { BuildOptions } from './types.js';

export function isPlace(value: unknown): value is string | URL {
  return value instanceof URL || (typeof value === 'string' && value !== '');
}

export const aPlace: Rule = { accepts: isPlace, expected: 'a path or a file URL' };

export const packageNames: Rule = {
  accepts: (value) =>
    Array.isArray(value) && value.every((name) => typeof name === 'string' && packageNameOf(name) === name),
  expected: 'a list of package names, such as ["zod"]; a name also allows its subpaths',
};

export const BUILD_RULES: Rules<BuildOptions> = { root: aPlace, modules: packageNames };
