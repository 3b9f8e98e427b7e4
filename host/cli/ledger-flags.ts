/**
 * The flags that name a ledger and its keys, and those that choose receipts in it.
 * @module
 */
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { PeerwardError } from '../../shared/errors.js';
import { aString } from '../../shared/options.js';
import { isInside } from '../support/paths.js';
import { CONFIG_NAMES, type Config } from '../config/types.js';
import { RECORD_MODES, type RecordMode } from '../core/seams/journal.js';
import type { KeySource, Ledger, ReceiptFilter } from '../receipts/index.js';
import { configFlag, tagFlag, textParser, wordParser } from './flags.js';
import { printNote } from './output.js';

export interface WriterFlags {
  ledger?: string;
  ledgerKey?: string;
  record?: RecordMode;
}

export interface ReaderFlags {
  ledger?: string;
  config?: string;
}

function ledgerFlag(description: string): Option {
  return new Option('--ledger <dir>', description).argParser(textParser(aString));
}

export function addWriterFlags(command: Command): Command {
  return command
    .addOption(ledgerFlag('save a signed receipt of each call in this folder'))
    .option('--ledger-key <file>', "the ledger's signing key (default: <dir>.key, created if missing)")
    .option(
      '--record <calls>',
      'which calls to record for "peerward replay": all, failures or none',
      wordParser(RECORD_MODES),
    );
}

export function addReaderFlags(command: Command): Command {
  return command.addOption(ledgerFlag("the ledger's folder (default: the config's)")).addOption(configFlag());
}

/** The key is kept outside the ledger's folder, so that someone with a copy of the folder cannot sign. */
function defaultKeyFile(folder: string): string {
  return `${resolve(folder)}.key`;
}

async function keyFileFor(folder: string): Promise<string> {
  const file = defaultKeyFile(folder);
  if (existsSync(file)) return file;
  const { Layout } = await import('../receipts/store/layout.js');
  const { segments, head } = new Layout(folder);
  if (existsSync(segments) || existsSync(head) || isInside(folder, file)) {
    throw new PeerwardError('ERR_OPTIONS', `there is no ${file}; name the ledger's key with --ledger-key`);
  }
  const { createSigningKeyFiles } = await import('../receipts/keys.js');
  await createSigningKeyFiles(file);
  printNote(`made the ledger's signing key, ${file}; keep it secret, and verify with ${file}.pub`);
  return file;
}

export async function openLedgerByFlags({ ledger, ledgerKey }: WriterFlags): Promise<Ledger | undefined> {
  if (ledger === undefined && ledgerKey === undefined) return undefined;
  if (ledger === undefined) throw new PeerwardError('ERR_OPTIONS', '--ledger-key needs --ledger');
  const { openLedger } = await import('../receipts/ledger.js');
  return openLedger(ledger, { key: ledgerKey ?? (await keyFileFor(ledger)) });
}

async function configWithLedger(path: string | undefined): Promise<Config> {
  if (path !== undefined || CONFIG_NAMES.some((name) => existsSync(name))) {
    const { readConfig } = await import('../config/read-config.js');
    const config = await readConfig(path);
    if (config.ledger) return config;
  }
  throw new PeerwardError('ERR_OPTIONS', "name the ledger's folder with --ledger, or in the config");
}

export async function ledgerFolderOf({ ledger, config }: ReaderFlags): Promise<string> {
  return ledger ?? (await configWithLedger(config)).ledger!.dir;
}

/** Finds the signing key where the ledger's writer would look for it. */
export async function signingKeyOf({ ledger, config }: ReaderFlags): Promise<KeySource> {
  if (ledger === undefined) {
    const { ledgerKeyOf } = await import('../config/configured-ledger.js');
    return ledgerKeyOf(await configWithLedger(config));
  }
  if (existsSync(defaultKeyFile(ledger))) return defaultKeyFile(ledger);
  throw new PeerwardError('ERR_OPTIONS', "this needs the ledger's signing key; name it with --ledger-key");
}

export interface FilterFlags extends Omit<ReceiptFilter, 'tags'> {
  tag?: Record<string, string>;
}

const UNIT_MS: Record<string, number> = { S: 1000, M: 60_000, H: 3_600_000, D: 86_400_000, W: 604_800_000 };

const AGE = /^(\d{1,6}) ?([SMHDW])$/;
const MOMENT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/;

/** Receipts are in UTC, so a time with no zone is too. */
export function parseTime(typed: string): Date {
  const text = typed.trim().toUpperCase();
  const [, count, unit = ''] = AGE.exec(text) ?? [];
  if (count !== undefined) return new Date(Date.now() - Number(count) * UNIT_MS[unit]!);
  const [, day = '', time = '00:00', zone = 'Z'] = MOMENT.exec(text) ?? [];
  const date = new Date(`${day}T${time}${zone}`);
  // `Date` takes February 30 for a day in March.
  if (day !== '' && !Number.isNaN(date.getTime()) && new Date(day).toJSON().startsWith(day)) return date;
  throw new InvalidArgumentError(
    'It must be a time such as 2026-01-31 or 2026-01-31T09:00, or an age such as 90m or 7d.',
  );
}

export function addFilterFlags(command: Command): Command {
  return command
    .option('--peer <peer>', 'only calls to this peer, by name or by the start of its digest')
    .option('--operation <name>', 'only calls to this operation')
    .option(
      '--status <status>',
      'only calls that "succeeded" or "failed"',
      wordParser(['succeeded', 'failed']),
    )
    .option(
      '--since <time>',
      'only calls since this date or time (UTC by default), or age such as 7d',
      parseTime,
    )
    .option('--until <time>', 'only calls before this date, time or age', parseTime)
    .addOption(tagFlag('only calls with this tag'));
}

export function filterOf({ peer, operation, status, since, until, tag }: FilterFlags): ReceiptFilter {
  return { peer, operation, status, since, until, tags: tag };
}
