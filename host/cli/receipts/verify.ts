/**
 * `peerward receipts verify` and `checkpoint`.
 * @module
 */
import { statSync } from 'node:fs';
import type { Command } from 'commander';
import { count } from '../../support/count.js';
import { PeerwardError } from '../../../shared/errors.js';
import { aString } from '../../../shared/options.js';
import type { Verification } from '../../receipts/index.js';
import { EXIT } from '../exit-codes.js';
import { textParser } from '../flags.js';
import { addReaderFlags, ledgerFolderOf, type ReaderFlags } from '../ledger-flags.js';
import { canShowStatus, clearStatus, print, showStatus, warn } from '../output.js';

interface VerifyFlags extends ReaderFlags {
  key?: string;
  checkpoint?: string;
  json?: boolean;
}

async function verifyEnvelope(file: string, { key, json }: VerifyFlags): Promise<void> {
  if (key === undefined) {
    throw new PeerwardError(
      'ERR_OPTIONS',
      'an envelope needs --key <public key>; for a ledger, use --ledger <dir>',
    );
  }
  const { openEnvelope } = await import('../../receipts/attestation.js');
  const { readPublicKey } = await import('../../receipts/keys.js');
  const statement = await openEnvelope(file, await readPublicKey(key));
  const problem = 'the envelope was changed, or is signed by another key';
  if (!statement) process.exitCode = EXIT.failed;
  if (json) print(JSON.stringify(statement ? { ok: true, ...statement } : { ok: false, problem }));
  else print(statement ? `ok: the key signed the receipt ${statement.receipt.id}` : `FAILED: ${problem}`);
}

function describe(outcome: Verification): string[] {
  if (!outcome.ok) return [`FAILED: ${outcome.problem}`];
  const { receipts, recordings, prunedRecordings, tornBytes, tornFiles, checkpoint } = outcome;
  const lines = [`ok: ${count(receipts, 'receipt')}, last signed at ${checkpoint.time}`];
  if (recordings + prunedRecordings > 0)
    lines.push(`${count(recordings, 'recording')}, and ${prunedRecordings} pruned`);
  if (tornBytes > 0)
    lines.push(`a torn tail of ${tornBytes} bytes follows: a write that was cut off or is under way`);
  return [...lines, ...tornFiles.map((name) => `a torn tail was set aside as torn/${name}`)];
}

async function verify(envelope: string | undefined, flags: VerifyFlags): Promise<void> {
  const isFolder = envelope !== undefined && statSync(envelope, { throwIfNoEntry: false })?.isDirectory();
  if (envelope !== undefined && !isFolder) return verifyEnvelope(envelope, flags);
  const { readCheckpoint } = await import('../../receipts/json-file.js');
  const { verifyLedger } = await import('../../receipts/verify.js');
  const outcome = await verifyLedger(envelope ?? (await ledgerFolderOf(flags)), {
    key: flags.key,
    checkpoint: flags.checkpoint === undefined ? undefined : await readCheckpoint(flags.checkpoint),
    onProgress: canShowStatus() ? (checked) => showStatus(`${count(checked, 'receipt')} checked`) : undefined,
  }).finally(clearStatus);
  if (!outcome.ok) process.exitCode = EXIT.failed;
  print(flags.json ? JSON.stringify(outcome) : describe(outcome).join('\n'));
  if (outcome.ok && outcome.heldTo === 'itself') {
    warn(
      'the ledger was checked against the key stored in it, which a forger could replace; add --key <public key>',
    );
  }
}

async function checkpoint(flags: ReaderFlags): Promise<void> {
  const { readerOf } = await import('../../receipts/query.js');
  const { segment } = await readerOf(await ledgerFolderOf(flags)).last();
  print(JSON.stringify(segment.checkpoint));
}

export function defineVerifyAndCheckpoint(receipts: Command): void {
  addReaderFlags(receipts.command('verify'))
    .description('check a ledger, or an exported receipt')
    .argument('[envelope]', 'a file from "receipts export", to check in place of a ledger')
    .option('--key <file>', 'the public key', textParser(aString))
    .option('--checkpoint <file>', 'a saved checkpoint, to detect a rollback', textParser(aString))
    .option('--json', 'print the findings as JSON')
    .action(verify);
  addReaderFlags(receipts.command('checkpoint'))
    .description("print the ledger's last signed state, to keep elsewhere")
    .option('--json', 'has no effect, because the output is always JSON')
    .action(checkpoint);
}
