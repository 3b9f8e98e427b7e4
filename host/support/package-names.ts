/**
 * What counts as the name of an npm package.
 * @module
 */
import type { Rule } from '../../shared/options.js';

const PACKAGE_NAME = /^(?:@[\w~-][\w.~-]*\/)?[\w~-][\w.~-]*(?=\/|$)/;

/** `zod` for `zod/mini`, and `undefined` for what does not start with a package's name. */
export function packageNameOf(specifier: string): string | undefined {
  return PACKAGE_NAME.exec(specifier)?.[0];
}

export const packageNames: Rule = {
  accepts: (value) =>
    Array.isArray(value) && value.every((name) => typeof name === 'string' && packageNameOf(name) === name),
  expected: 'a list of package names, such as ["zod"]; a name also allows its subpaths',
};
