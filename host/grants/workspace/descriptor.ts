/**
 * The workspace grant in a config, on the command line, over MCP and in the capability graph.
 * @module
 */
import { resolve } from 'node:path';
import { PeerwardError } from '../../../shared/errors.js';
import type { Reach } from '../../core/seams/grant-traits.js';
import type { AllowFlags, GrantDescriptor } from '../descriptor.js';
import { DEFAULT_LIMITS, WORKSPACE_OPTIONS, type Limits, type WorkspaceGrantOptions } from './options.js';

function describePatch({ folders }: Reach): string {
  const use = 'takes { patch, dry_run }, where patch is a unified diff or a "*** Begin Patch" text';
  const mayWrite = folders.some(({ write }) => write);
  return `${use}. ${mayWrite ? 'All of it applies, or none' : 'Only dry runs are allowed'}.`;
}

/** The one folder that `--allow-read` and `--allow-write` name, if any. Commands run in it too. */
export function folderFromFlags({
  allowRead = [],
  allowWrite,
}: AllowFlags): WorkspaceGrantOptions | undefined {
  const folders = [...allowRead, ...(allowWrite ?? [])];
  // An unset shell variable would otherwise grant the working directory.
  if (folders.includes('')) throw new PeerwardError('ERR_OPTIONS', 'the folder to allow is empty; name one');
  const [root, another] = new Set(folders.map((each) => resolve(each)));
  if (root === undefined) return undefined;
  if (another === undefined) return { root, write: allowWrite !== undefined };
  const message = '--allow-read and --allow-write share one folder; name a folder that contains both';
  throw new PeerwardError('ERR_OPTIONS', message);
}

export const WORKSPACE_GRANT: GrantDescriptor<
  WorkspaceGrantOptions,
  WorkspaceGrantOptions & { root: string }
> = {
  name: 'workspace',
  description: 'Gives the code host.workspace.',
  options: WORKSPACE_OPTIONS,
  functions: {
    'workspace.read': () => "takes { path }, relative to the workspace, and gives the file's text.",
    'workspace.list': () => "takes { path, recursive }, both optional, and gives a folder's entries.",
    'workspace.patch': describePatch,
  },
  flags: [
    { usage: '--allow-read <folder>', description: 'let host.workspace read this folder' },
    { usage: '--allow-write <folder>', description: 'let host.workspace read and patch this folder' },
  ],
  create: async (options) => (await import('../index.js')).workspaceGrant(options),
  optionsFromConfig: (section) => section,
  optionsFromFlags: folderFromFlags,

  addToGraph({ root, write, limits }, facts, functionName) {
    facts.folderEdge(write && functionName === 'workspace.patch' ? 'writes' : 'reads', root, ['root']);
    for (const name of Object.keys(DEFAULT_LIMITS) as (keyof Limits)[]) {
      const field = limits[name] === undefined ? ['limits'] : ['limits', name];
      facts.permit('limit', name, [String(limits[name] ?? DEFAULT_LIMITS[name])], field);
    }
  },
};
