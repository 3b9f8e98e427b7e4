/**
 * Opens the ledger that a config names. A reload makes a new host before the old one has closed, and a ledger has
 * one writer, so the two share it.
 * @module
 */
import { existsSync } from 'node:fs';
import { openLedger, type Ledger } from '../receipts/ledger.js';
import { atField } from './config-error.js';
import { readSecret } from './secrets.js';
import type { Config } from './types.js';

const openByFolder = new Map<string, Ledger>();

/** As bytes, so that a secret that is not PEM is never taken for a path and quoted. */
export async function ledgerKeyOf(config: Config): Promise<Uint8Array> {
  return Buffer.from(await readSecret(config, ['ledger', 'key'], config.ledger!.key));
}

/** The config's `record` is not set here but on each load, so that a reload changes it. */
export async function ledgerOf(config: Config): Promise<Ledger | undefined> {
  if (!config.ledger) return undefined;
  const { dir, awaitFlush } = config.ledger;
  const open = openByFolder.get(dir);
  if (open && !open.isClosed && existsSync(dir)) return open;
  const key = await ledgerKeyOf(config);
  const ledger = await atField(config, ['ledger'], () => openLedger(dir, { key, awaitFlush }));
  openByFolder.set(dir, ledger);
  return ledger;
}
