/**
 * `peerward receipts export` and `prune`.
 * @module
 */
import { Option, type Command } from 'commander';
import { PeerwardError } from '../../../shared/errors.js';
import {
  addReaderFlags,
  ledgerFolderOf,
  parseTime,
  signingKeyOf,
  type ReaderFlags,
} from '../ledger-flags.js';
import { print, warn } from '../output.js';
import { ID_HELP } from './list.js';

interface ExportFlags extends ReaderFlags {
  ledgerKey?: string;
  key?: string;
  recording?: boolean;
  output?: string;
  json?: boolean;
}

/** Never replaces a file, so a mistyped path cannot destroy a key or a segment. */
async function save(
  file: string,
  content: string | Uint8Array,
  json?: boolean,
  mode?: number,
): Promise<void> {
  const { createFile } = await import('../../support/files/write-file.js');
  await createFile(file, content, mode);
  print(json ? JSON.stringify({ file }) : file);
}

async function exportRecording(id: string, flags: ExportFlags): Promise<void> {
  if (flags.output === undefined) throw new PeerwardError('ERR_OPTIONS', '--recording needs -o <file>');
  const { OWNER_ONLY } = await import('../../support/files/key-file.js');
  const { exportedRecording } = await import('../../receipts/replay/read-recording.js');
  await save(flags.output, await exportedRecording(await ledgerFolderOf(flags), id), flags.json, OWNER_ONLY);
  warn(
    "the file contains the peer's code, the input and everything that the grants returned, with nothing redacted",
  );
}

async function exportOne(id: string, flags: ExportFlags): Promise<void> {
  if (flags.recording) return exportRecording(id, flags);
  const { exportReceipt } = await import('../../receipts/attestation.js');
  const { readSigningKey } = await import('../../receipts/keys.js');
  const { findReceipt, readerOf } = await import('../../receipts/query.js');
  const folder = await ledgerFolderOf(flags);
  const key = await readSigningKey(flags.ledgerKey ?? flags.key ?? (await signingKeyOf(flags)));
  // The ledger is verified with this key, so that it never signs what someone else put in the folder.
  const envelope = JSON.stringify(exportReceipt(await findReceipt(readerOf(folder, key), id), key));
  if (flags.output === undefined) print(envelope);
  else await save(flags.output, `${envelope}\n`, flags.json);
}

async function prune(flags: ReaderFlags & { before: Date; json?: boolean }): Promise<void> {
  const { pruneRecordings } = await import('../../receipts/prune.js');
  const removed = await pruneRecordings(await ledgerFolderOf(flags), flags.before);
  print(flags.json ? JSON.stringify({ removed }) : `removed ${removed} recordings`);
}

export function defineExportAndPrune(receipts: Command): void {
  addReaderFlags(receipts.command('export'))
    .description('write a receipt as a signed in-toto statement, or its recording as one file')
    .argument('<id>', ID_HELP)
    .option('--ledger-key <file>', "the signing key (default: <dir>.key, or the config's)")
    .addOption(new Option('--key <file>', 'the same as --ledger-key').conflicts('ledgerKey'))
    .option('--recording', 'write the recording and its bundle, for "peerward replay <file>"')
    .option('-o, --output <file>', 'the file to create; an existing file is never overwritten')
    .option('--json', "with -o, print the file's path as JSON")
    .action(exportOne);
  addReaderFlags(receipts.command('prune'))
    .description('remove old recordings; receipts and bundles stay')
    .requiredOption('--before <time>', 'a date or time, or an age such as 30d', parseTime)
    .option('--json', 'print the count as JSON')
    .action(prune);
}
