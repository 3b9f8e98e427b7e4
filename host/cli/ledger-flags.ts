/**
 * The flags that name a ledger and its keys.
 * @module
 */
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { Option, type Command } from 'commander';
import { PeerwardError } from '../../shared/errors.js';
import { aString } from '../../shared/options.js';
import { RECORD_MODES, type RecordMode } from '../core/seams/journal.js';
import { isInside } from '../bundle/paths.js';
import { CONFIG_NAMES, type Config } from '../config/types.js';
import type { KeySource, Ledger } from '../receipts/index.js';
import { configFlag, textParser, wordParser } from './flags.js';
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
    .addOption(ledgerFlag('keep signed receipts in this folder'))
    .option('--ledger-key <file>', "the ledger's signing key (default: <dir>.key, made if need be)")
    .option('--record <calls>', 'record all calls, failures or none, for replay', wordParser(RECORD_MODES));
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
