/**
 * Opens a peer from the config for `peerward run`. Flags override the config's settings.
 * @module
 */
import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { overlay } from '../../shared/options.js';
import { CONFIG_NAMES, type ConfiguredHost, type PeerConfig } from '../config/types.js';
import type { Grants } from '../core/api/types.js';
import { openLedgerByFlags, type WriterFlags } from './ledger-flags.js';

interface Overrides extends Partial<PeerConfig> {
  workers: number | undefined;
  /** Each takes the place of the config's grant of that name. */
  allowed: Grants;
  ledgerFlags: WriterFlags;
}

/** Whether the argument means a peer in the config: it is a plain word, names no file, and this folder has a config. */
export async function isConfiguredName(peer: string): Promise<boolean> {
  if (!/^[\w-]+$/.test(peer) || !CONFIG_NAMES.some((name) => existsSync(name))) return false;
  return !(await stat(peer).catch(() => undefined))?.isFile();
}

export async function openConfiguredPeer(
  path: string | undefined,
  name: string,
  { workers, allowed, ledgerFlags, ...overrides }: Overrides,
): Promise<ConfiguredHost> {
  const { readConfig } = await import('../config/read-config.js');
  const { openConfig } = await import('../config/open-config.js');
  const config = overlay(await readConfig(path), { workers });
  if (Object.hasOwn(config.peers, name)) {
    const peer = config.peers[name]!;
    const kept = Object.entries(peer.grants ?? {}).filter(([grant]) => !Object.hasOwn(allowed, grant));
    config.peers[name] = overlay(peer, {
      ...overrides,
      grants: overlay(Object.fromEntries(kept), overrides.grants),
      limits: overlay(peer.limits ?? {}, overrides.limits),
    });
  }
  const keepsKey = config.ledger && ledgerFlags.ledgerKey === undefined;
  const dir = ledgerFlags.ledger ?? config.ledger?.dir;
  if (keepsKey) config.ledger!.dir = resolve(dir!);
  const ledger = keepsKey ? undefined : await openLedgerByFlags({ ...ledgerFlags, ledger: dir });
  return openConfig(config, { only: [name], grants: allowed, ledger });
}
