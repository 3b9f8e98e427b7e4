/**
 * `peerward receipts list` and `show`.
 * @module
 */
import type { Command } from 'commander';
import { existsSync } from 'node:fs';
import type { Receipt } from '../../../shared/receipt.js';
import type { Layout } from '../../receipts/store/layout.js';
import {
  addFilterFlags,
  addReaderFlags,
  filterOf,
  ledgerFolderOf,
  type FilterFlags,
  type ReaderFlags,
} from '../ledger-flags.js';
import { flush, print, printExactly, printNote } from '../output.js';
import { tableWriter } from '../table.js';

/** Enough to tell any two of a million apart. */
const SHOWN_ID_LENGTH = 13;

/** Columns are as wide as these first rows need, so that a long ledger still streams. */
const ROWS_AT_ONCE = 1000;

const HEADINGS = ['ID', 'STARTED', 'PEER', 'OPERATION', 'STATUS', 'MS', 'RECORDED', 'TAGS'];

const UNKNOWN_OUTCOME =
  'the outcome of this call is unknown: it was cut off, and may have used more grants than the one listed';

export function shortId(id: string): string {
  return id.slice(0, SHOWN_ID_LENGTH);
}

function recordedOf(receipt: Receipt, layout: Layout): string {
  if (!receipt.recordingDigest) return 'no';
  return existsSync(layout.recording(receipt)) ? 'yes' : 'pruned';
}

function cellsOf(receipt: Receipt, layout: Layout): string[] {
  const { id, startedAt, name, operation, errorCode, status, outcome, runMs, tags } = receipt;
  const pairs = Object.entries(tags).map((pair) => pair.join('='));
  return [
    shortId(id),
    startedAt,
    name,
    operation,
    outcome ? 'outcome unknown' : (errorCode ?? status),
    outcome ? '-' : runMs.toFixed(1),
    recordedOf(receipt, layout),
    pairs.join(' '),
  ];
}

/** Gives a function that lays out one batch of receipts after another. */
function receiptTable(layout: Layout): (receipts: Receipt[]) => string[] {
  const table = tableWriter(HEADINGS);
  return (receipts) => table(receipts.map((each) => cellsOf(each, layout)));
}

async function list(flags: ReaderFlags & FilterFlags & { json?: boolean }): Promise<void> {
  const { readerOf, readReceipts } = await import('../../receipts/query.js');
  const folder = await ledgerFolderOf(flags);
  const linesOf = flags.json
    ? (receipts: Receipt[]) => receipts.map((each) => JSON.stringify(each))
    : receiptTable(readerOf(folder).layout);
  const batch: Receipt[] = [];
  let count = 0;
  try {
    for await (const receipt of readReceipts(folder, filterOf(flags))) {
      count++;
      if (batch.push(receipt) < ROWS_AT_ONCE) continue;
      print(linesOf(batch.splice(0)).join('\n'));
      await flush();
    }
  } finally {
    if (batch.length > 0) print(linesOf(batch).join('\n'));
  }
  if (count === 0 && !flags.json) printNote('no receipt matches');
}

async function show(id: string, flags: ReaderFlags & { code?: boolean; json?: boolean }): Promise<void> {
  const { findReceipt, readerOf, readStoredBundle } = await import('../../receipts/query.js');
  const reader = readerOf(await ledgerFolderOf(flags));
  const { receipt } = await findReceipt(reader, id);
  if (receipt.outcome && !flags.code && !flags.json) printNote(UNKNOWN_OUTCOME);
  if (!flags.code) return print(JSON.stringify(receipt, null, flags.json ? undefined : 2));
  const bundle = await readStoredBundle(reader.layout, receipt.peer);
  if (flags.json) print(JSON.stringify({ digest: receipt.peer, bundle }));
  else printExactly(bundle);
}

export const ID_HELP = "a receipt's id, or a unique prefix of it";

export function defineListAndShow(receipts: Command): void {
  addFilterFlags(addReaderFlags(receipts.command('list')))
    .description('list receipts, oldest first')
    .option('--json', 'print each receipt as one line of JSON')
    .action(list);
  addReaderFlags(receipts.command('show'))
    .description('print one receipt')
    .argument('<id>', ID_HELP)
    .option('--code', 'print the bundle that ran instead')
    .option('--json', 'print the receipt as one line of JSON')
    .action(show);
}
