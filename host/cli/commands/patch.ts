/**
 * `peerward patch`: applies a patch to a folder, all or nothing.
 * @module
 */
import { Option, type Command } from 'commander';
import { PeerwardError } from '../../../shared/errors.js';
import type { UndoneFile } from '../../grants/workspace/journal.js';
import { EXIT } from '../exit-codes.js';
import { readTextInput } from '../input.js';
import { print, printNote } from '../output.js';
import { reportFailure } from '../report.js';

interface PatchFlags {
  root?: string;
  dryRun?: boolean;
  recover?: boolean;
  json?: boolean;
}

function describe({ operation, path, from }: { operation: string; path: string; from?: string }): string {
  return `${operation.padEnd(6)} ${from === undefined ? '' : `${from} -> `}${path}`.replaceAll('\n', '\\n');
}

/** Standard output is kept for the result of the patch, if one follows. */
function reportRecovery(undone: UndoneFile[], json: boolean, hasPatch: boolean): void {
  if (json && !hasPatch) return print(JSON.stringify({ recovered: undone }));
  if (undone.length === 0) return printNote('there was nothing to undo');
  const show = hasPatch ? printNote : print;
  show(undone.map(describe).join('\n'));
}

async function patch(file: string | undefined, flags: PatchFlags): Promise<void> {
  const { root = '.', dryRun = false, recover = false, json = false } = flags;
  if (file === undefined && !recover) {
    throw new PeerwardError('ERR_OPTIONS', 'the patch is missing; name its file, or - for standard input');
  }
  const { applyPatch, recoverRoot } = await import('../../grants/workspace/apply-patch.js');
  const { realRoot } = await import('../../grants/confined-path.js');
  const folder = await realRoot(root);
  const text = file === undefined ? undefined : await readTextInput(file);
  try {
    if (recover) reportRecovery(await recoverRoot(folder), json, text !== undefined);
    if (text === undefined) return;
    const result = await applyPatch(folder, { patch: text, dry_run: dryRun });
    print(json ? JSON.stringify(result) : result.files_touched.map(describe).join('\n'));
    if (dryRun && !json) printNote('dry run: nothing was written');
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
    .argument('[file]', 'the patch, or - for standard input; it may be left out with --recover')
    .option(
      '--root <folder>',
      'the folder that paths in the patch are relative to (default: the working directory)',
    )
    .option('--dry-run', 'check the patch without writing anything')
    .addOption(
      new Option(
        '--recover',
        'first roll back an unfinished patch, even if its journal was copied from elsewhere',
      ).conflicts('dryRun'),
    )
    .option('--json', "print each file's hashes and sizes, and a redacted preview")
    .action(patch);
}
