/**
 * The flags of `peerward run` that give built-in grants.
 * @module
 */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Option, type Command } from 'commander';
import { PeerwardError } from '../../shared/errors.js';
import { MAX_DURATION_MS } from '../core/api/option-rules.js';
import type { Grants } from '../core/api/types.js';

export interface AllowFlags {
  allowNet?: string[];
  allowRead?: string[];
  allowWrite?: string[];
  allowRun?: string[];
}

function listFlag(flags: string, description: string): Option {
  const flag = new Option(flags, `${description}; repeat it, or use commas`);
  return flag.argParser((list, items: string[] = []) => [
    ...items,
    ...list.split(',').map((item) => item.trim()),
  ]);
}

/** Collected, so that a second folder is refused and does not replace the first. */
function folderFlag(flags: string, description: string): Option {
  return new Option(flags, description).argParser((folder, folders: string[] = []) => [...folders, folder]);
}

export function addAllowFlags(command: Command): Command {
  return command
    .addOption(listFlag('--allow-net <origins>', 'let fetch reach these origins, hosts or URL prefixes'))
    .addOption(folderFlag('--allow-read <folder>', 'let host.workspace read this folder'))
    .addOption(folderFlag('--allow-write <folder>', 'let host.workspace read and patch this folder'))
    .addOption(listFlag('--allow-run <commands>', 'let host.process run these programs, in that folder'));
}

function folderOf({ allowRead = [], allowWrite = [] }: AllowFlags): string | undefined {
  const folders = [...allowRead, ...allowWrite];
  // An unset shell variable would otherwise grant the working directory.
  if (folders.includes('')) throw new PeerwardError('ERR_OPTIONS', 'the folder to allow is empty; name one');
  const [folder, another] = new Set(folders.map((each) => resolve(each)));
  if (another === undefined) return folder;
  const message = '--allow-read and --allow-write take one folder between them; name one that holds both';
  throw new PeerwardError('ERR_OPTIONS', message);
}

function emptyFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'peerward-run-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function allowedGrants(flags: AllowFlags): Promise<Grants> {
  const { allowNet, allowRun } = flags;
  const root = folderOf(flags);
  if (!allowNet && !allowRun && root === undefined) return {};
  const { fetchGrant, processGrant, workspaceGrant } = await import('../grants/index.js');
  // The call's own timeout ends them.
  const timeoutMs = MAX_DURATION_MS;
  const write = flags.allowWrite !== undefined;
  return {
    ...(allowNet && { fetch: fetchGrant({ allow: allowNet, timeoutMs }) }),
    ...(root !== undefined && { workspace: workspaceGrant({ root, write }) }),
    ...(allowRun && {
      process: processGrant({ allow: allowRun, root: root ?? emptyFolder(), write, timeoutMs }),
    }),
  };
}
