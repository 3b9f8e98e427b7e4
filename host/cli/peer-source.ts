/**
 * Finds the source of the peers that a command names, by path or in the config. It runs none of the config's modules.
 * @module
 */
import { overlay, quote, suggest } from '../../shared/options.js';
import { findRoot, readEntry } from '../bundle/build.js';
import { versionOf } from '../bundle/layout.js';
import type { Config, PeerConfig } from '../config/types.js';
import { BUILT_IN_PEERS, isContentId } from '../sources.js';
import { isConfiguredName } from './configured-peer.js';
import type { SourceFlags } from './flags.js';

export interface PeerFlags extends SourceFlags {
  config?: string;
}

export async function configFor({ config }: PeerFlags): Promise<Config> {
  const { readConfig } = await import('../config/read-config.js');
  return readConfig(config);
}

/** The settings of the peer that an argument names, under the flags. */
export async function settingsOf(peer: string, flags: PeerFlags, given?: Config): Promise<PeerConfig> {
  const overrides = { root: flags.root, modules: flags.module };
  if (!given && flags.config === undefined && !(await isConfiguredName(peer)))
    return { from: peer, ...overrides };
  const config = given ?? (await configFor(flags));
  if (Object.hasOwn(config.peers, peer)) return overlay(config.peers[peer]!, overrides);
  const { configError } = await import('../config/config-error.js');
  const problem = `there is no peer ${quote(peer)}; ${suggest(peer, Object.keys(config.peers))}`;
  throw configError(config, ['peers'], problem);
}

export function isFile({ from }: PeerConfig): boolean {
  return !isContentId(from) && !BUILT_IN_PEERS.includes(from);
}

/** The real paths of a peer's main file and its root, or `undefined` if the peer is already built. */
export async function sourceOf(settings: PeerConfig): Promise<{ entry: string; root: string } | undefined> {
  if (!isFile(settings)) return undefined;
  const { folder, path, text } = await readEntry(settings.from);
  if (versionOf(text) !== undefined) return undefined;
  return { entry: path, root: await findRoot(settings.root ?? folder) };
}
