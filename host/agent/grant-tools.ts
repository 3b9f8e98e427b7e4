/**
 * Lets grants serve as tools. Unlike a plain function, a grant takes one argument and gets its context from the host.
 * @module
 */
import { grantTableOf, type GrantFunction } from '../core/loading/grant-table.js';
import type { GrantTraits } from '../core/seams/grant-traits.js';
import { BUILT_IN_GRANTS } from '../grants/built-in.js';
import { nest } from './tools/groups.js';
import type { Tools } from './types.js';

/** `name` is the grant's full name. A group may be granted under any name, so only the last part counts. */
function describeBuiltIn(name: string, { global, reach }: GrantTraits): string | undefined {
  const member = `.${name.split('.').at(-1)}`;
  for (const [known, describe] of BUILT_IN_GRANTS.flatMap(({ functions }) => Object.entries(functions))) {
    if (global ? known === global : known.endsWith(member)) return `It ${describe(reach)}`;
  }
  return undefined;
}

export class GrantTool {
  readonly description: string;

  /** A built-in grant describes itself, and `words` are added to that. */
  constructor(
    name: string,
    readonly grant: GrantFunction,
    words?: string,
  ) {
    const builtIn = grant.traits && describeBuiltIn(name, grant.traits);
    this.description = [builtIn, words?.trim()].filter(Boolean).join(' ');
  }
}

/** `describe` says what each grant does, by its full name. */
export function grantsAsTools(grants: object | undefined, describe: ReadonlyMap<string, string>): Tools {
  const entries = [...grantTableOf(grants)].map(
    ([name, grant]) => [name.split('.'), new GrantTool(name, grant, describe.get(name))] as const,
  );
  return nest(entries);
}
