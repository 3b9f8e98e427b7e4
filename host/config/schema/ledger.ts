/**
 * The `ledger` section.
 * @module
 */
import { z } from 'zod';
import { RECORD_MODES, type RecordMode } from '../../core/seams/journal.js';
import { inAnyCase } from '../../support/documents/schemas.js';
import type { LedgerConfig } from '../types.js';
import { aPath, aSecret } from './fields.js';

export function aRecordMode(description: string): z.ZodOptional<z.ZodType<RecordMode>> {
  return inAnyCase(z.enum(RECORD_MODES).describe(description)).optional();
}

export function ledgerSection(folder: string): z.ZodType<LedgerConfig> {
  return z
    .strictObject({
      dir: aPath(folder, "The ledger's folder."),
      key: aSecret(folder, 'Where the key is that "peerward keygen --signing" made.'),
      record: aRecordMode('Which calls are recorded for replay, payloads and all. Default: none.'),
      awaitFlush: z.boolean().describe('false answers a call before its receipt is on disk.').optional(),
    })
    .describe('Keeps a signed receipt of every call.');
}
