/**
 * The flags of `peerward run` that give built-in grants.
 * @module
 */
import type { Command } from 'commander';
import type { Grants } from '../core/api/types.js';
import { BUILT_IN_GRANTS } from '../grants/built-in.js';
import type { AllowFlags } from '../grants/descriptor.js';

export type { AllowFlags };

/** A repeated flag adds a value and replaces none, so a grant that takes only one can refuse the second. */
export function addAllowFlags(command: Command): Command {
  for (const { usage, description, takesCommas } of BUILT_IN_GRANTS.flatMap(({ flags }) => flags)) {
    const help = takesCommas ? `${description}; repeat it, or use commas` : description;
    command.option(usage, help, (text, earlier: string[] = []) => {
      const values = takesCommas ? text.split(',').map((item) => item.trim()) : [text];
      return [...earlier, ...values];
    });
  }
  return command;
}

export async function allowedGrants(flags: AllowFlags): Promise<Grants> {
  // Every flag is read first, so that a mistake in one is reported before any grant is made.
  const requested = BUILT_IN_GRANTS.map((grant) => ({ grant, options: grant.optionsFromFlags(flags) }));
  const grants: Record<string, Grants[string]> = {};
  for (const { grant, options } of requested) {
    if (options) grants[grant.name] = await grant.create(options);
  }
  return grants;
}
