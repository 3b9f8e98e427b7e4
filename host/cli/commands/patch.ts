/**
 * `peerward patch`: applies a patch to a folder, all or nothing.
 * @module
 */
import type { Command } from 'commander';
import { PeerwardError } from '../../../shared/errors.js';
import type { TouchedFile } from '../../grants/index.js';
import { EXIT } from '../exit-codes.js';
import { readTextInput } from '../input.js';
import { print, tell } from '../output.js';
import { reportFailure } from '../report.js';

interface PatchFlags {
  root?: string;
  dryRun?: boolean;
  json?: boolean;
}

function describe({ operation, path, from }: TouchedFile): string {
  return `${operation.padEnd(6)} ${from === undefined ? '' : `${from} -> `}${path}`.replaceAll('\n', '\\n');
}

async function patch(file: string, { root = '.', dryRun = false, json = false }: PatchFlags): Promise<void> {
  const { applyPatch } = await import('../../grants/index.js');
  const { realRoot } = await import('../../grants/confined-path.js');
  const [folder, text] = [await realRoot(root), await readTextInput(file)];
  try {
    const result = await applyPatch(folder, { patch: text, dry_run: dryRun });
    print(json ? JSON.stringify(result) : result.files_touched.map(describe).join('\n'));
    if (dryRun && !json) tell('dry run: nothing was written');
  } catch (error) {
    if (!(error instanceof PeerwardError)) throw error;
    process.exitCode = EXIT.failed;
    reportFailure(error, { json });
  }
}

export function definePatch(program: Command): void {
  program
    .command('patch')
    .description('apply a unified diff or a "*** Begin Patch" text to a folder, all or nothing')
    .argument('<file>', 'the patch, or - for standard input')
    .option('--root <folder>', 'the folder that its paths start at (default: this one)')
    .option('--dry-run', 'check it, and write nothing')
    .option('--json', "print each file's hashes and sizes, and a redacted preview")
    .action(patch);
}
