/**
 * Tells a model how to use the built-in grants, so that no config has to.
 * @module
 */
import type { GrantTraits } from '../../core/seams/grant-traits.js';
import { BUILT_IN_GRANTS } from '../../grants/built-in.js';

/** `name` is the grant's full name. A group may be granted under any name, so only the last part counts. */
export function describeBuiltIn(name: string, { global, reach }: GrantTraits): string | undefined {
  const member = `.${name.split('.').at(-1)}`;
  for (const [known, describe] of BUILT_IN_GRANTS.flatMap(({ functions }) => Object.entries(functions))) {
    if (global ? known === global : known.endsWith(member)) return describe(reach);
  }
  return undefined;
}
