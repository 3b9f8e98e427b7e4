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
      key: aSecret(folder, 'The signing key, from "peerward keygen --signing".'),
      record: aRecordMode('Which calls are recorded for replay, with their input and output. Default: none.'),
      awaitFlush: z.boolean().describe('If false, a call returns before its receipt is on disk.').optional(),
    })
    .describe('Keeps a signed receipt of every call.');
}

/** The schema's output has absolute paths, resolved from `folder`. */
export function configSchema(folder: string): z.ZodType<ConfigFields> {
  const admit = z.strictObject({ module: aPath(folder, 'A JavaScript file of yours that exports admit.') });
  const redact = z.strictObject({
    secrets: z.array(aSecret(folder, 'A secret to remove.')).max(MAX_LITERALS).optional(),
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
      registry: aPath(
        folder,
        'The folder of the registry, for peers whose "from" is a content id.',
      ).optional(),
      nats: natsSection(folder).optional(),
      limits: someLimits('Limits for each call of every peer and script.'),
      admit: admit
        .describe(
          'A function of yours that runs before each call. The call is refused unless it returns true.',
        )
        .optional(),
      redact: redact.describe('What to remove from logs, errors, previews and output.').optional(),
      workers: aCount(HOST_RULES.workers, 'Maximum number of workers. Default: one per core, from 2 to 8.'),
      snapshotMb: aCount(
        HOST_RULES.snapshotMb,
        "Memory for caching peers' snapshots, in MiB. Default: a quarter of the machine's memory.",
      ),
      maxQueue: aCount(HOST_RULES.maxQueue, 'How many calls may wait in the queue. Default 100000.'),
      version: z
        .literal(CONFIG_VERSION, { error: `must be the number ${CONFIG_VERSION}` })
        .describe('The version of this format.')
        .optional(),
      $schema: z.string().describe('The path of this schema, for editors. peerward ignores it.').optional(),
    })
    .meta({ title: 'peerward config', description: 'The peers to load, and who may call them.' });
}
