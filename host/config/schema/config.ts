/**
 * The whole config file. A section has its schema in this folder, its type in `../types.ts`, and a line here.
 * @module
 */
import { z } from 'zod';
import { MAX_LITERALS, MAX_PATTERN_LENGTH } from '../../support/redaction/redactor.js';
import { HOST_RULES } from '../../core/api/option-rules.js';
import type { Config, LedgerConfig } from '../types.js';
import { aCount, aPath, aRecordMode, aSecret, someLimits, someText } from './fields.js';
import { gatewaySection } from './gateway.js';
import { jobsSection } from './jobs.js';
import { mcpServersSection } from './mcp-servers.js';
import { natsSection } from './nats.js';
import { peersSection, scriptsSection } from './peers.js';

export const CONFIG_VERSION = 1;

export type ConfigFields = Omit<Config, 'file' | 'lineOf' | 'locate'>;

function ledgerSection(folder: string): z.ZodType<LedgerConfig> {
  return z
    .strictObject({
      dir: aPath(folder, "The ledger's folder."),
      key: aSecret(folder, 'Where the key is that "peerward keygen --signing" made.'),
      record: aRecordMode('Which calls are recorded for replay, payloads and all. Default: none.'),
      awaitFlush: z.boolean().describe('false answers a call before its receipt is on disk.').optional(),
    })
    .describe('Keeps a signed receipt of every call.');
}

/** The schema's output has absolute paths, resolved from `folder`. */
export function configSchema(folder: string): z.ZodType<ConfigFields> {
  const admit = z.strictObject({ module: aPath(folder, 'A JavaScript file of yours that exports admit.') });
  const redact = z.strictObject({
    secrets: z.array(aSecret(folder, 'Where a value to remove is.')).max(MAX_LITERALS).optional(),
    patterns: z
      .array(someText.max(MAX_PATTERN_LENGTH).describe('Plain text to remove.'))
      .max(MAX_LITERALS)
      .optional(),
  });
  return z
    .strictObject({
      peers: peersSection(folder).default({}),
      gateway: gatewaySection(folder).optional(),
      scripts: scriptsSection(folder).optional(),
      mcpServers: mcpServersSection(folder).optional(),
      ledger: ledgerSection(folder).optional(),
      jobs: jobsSection(folder).optional(),
      registry: aPath(folder, 'The folder of the registry in which content ids are resolved.').optional(),
      nats: natsSection(folder).optional(),
      limits: someLimits('Limits for each call of every peer and script.'),
      admit: admit.describe('Asked before each call. Anything but true refuses it.').optional(),
      redact: redact.describe('What to remove from logs, errors, previews and output.').optional(),
      workers: aCount(HOST_RULES.workers, 'Most workers. Default: one for each core, from 2 to 8.'),
      snapshotMb: aCount(
        HOST_RULES.snapshotMb,
        "Memory for peers' snapshots. Default: a quarter of the machine's.",
      ),
      maxQueue: aCount(HOST_RULES.maxQueue, 'Calls that may wait to start. Default 100000.'),
      version: z
        .literal(CONFIG_VERSION, { error: `must be the number ${CONFIG_VERSION}` })
        .describe('The version of this format.')
        .optional(),
      $schema: z.string().describe('Where an editor finds this schema.').optional(),
    })
    .meta({ title: 'peerward config', description: 'The peers to load, and who may call them.' });
}
