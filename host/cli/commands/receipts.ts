/**
 * `peerward receipts`: the commands that read a ledger. They are in `../receipts/`.
 * @module
 */
import type { Command } from 'commander';
import { defineExporting } from '../receipts/export.js';
import { defineListing } from '../receipts/list.js';
import { defineVerifying } from '../receipts/verify.js';

export function defineReceipts(program: Command): void {
  const receipts = program
    .command('receipts')
    .description('list, show, verify and export the receipts in a ledger');
  defineListing(receipts);
  defineVerifying(receipts);
  defineExporting(receipts);
}
