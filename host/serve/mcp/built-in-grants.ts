/**
 * Tells a model how to use the built-in grants, so that no config has to.
 * @module
 */
import type { GrantTraits } from '../../core/seams/grant-traits.js';

function describePatch({ reach }: GrantTraits): string {
  const use = 'takes { patch, dry_run }, where patch is a unified diff or a "*** Begin Patch" text';
  const mayWrite = reach.folders.some(({ write }) => write);
  return `${use}. ${mayWrite ? 'All of it applies, or none' : 'Only dry runs are allowed'}.`;
}

function describeRun({ reach }: GrantTraits): string {
  const result = 'gives { exit_code, signal, timed_out, stdout, stderr, truncated }';
  const commands = `The commands are ${reach.commands.join(', ')}`;
  return `takes { command, args, cwd, timeout_ms }, and ${result}. There is no shell. ${commands}.`;
}

/** `name` is the grant's full name. A member of a group is known by its last part. */
export function describeBuiltIn(name: string, traits: GrantTraits): string | undefined {
  if (traits.global === 'fetch') return `reaches only ${traits.reach.hosts.join(', ')}.`;
  switch (name.split('.').at(-1)) {
    case 'read':
      return "takes { path }, relative to the workspace, and gives the file's text.";
    case 'list':
      return "takes { path, recursive }, both optional, and gives a folder's entries.";
    case 'patch':
      return describePatch(traits);
    case 'run':
      return describeRun(traits);
    default:
      return undefined;
  }
}
