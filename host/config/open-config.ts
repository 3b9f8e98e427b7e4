/**
 * Makes a host from a config. From here on the user's own modules run, so the config must be trusted.
 * @module
 */
import { isDigest } from '../../shared/digest.js';
import { quote, suggest } from '../../shared/options.js';
import { PeerHandle } from '../core/api/peer-handle.js';
import type { Grants, Host, HostOptions } from '../core/api/types.js';
import { createHost } from '../index.js';
import { natsPool } from '../pools/nats/index.js';
import { clientOperationsOf, EVERY_OPERATION } from './client-operations.js';
import { atField, configError, NOTHING_TO_RUN } from './config-error.js';
import { grantsOf } from './configured-grants.js';
import { ledgerOf } from './configured-ledger.js';
import { loadAdmit } from './grants-module.js';
import { readKey, readSecret } from './secrets.js';
import type { Config, ConfiguredHost, ConfiguredPeer } from './types.js';

interface OpenOptions extends Pick<HostOptions, 'onReceipt' | 'ledger'> {
  /** The peers to load. Default: all. */
  only?: readonly string[] | undefined;
  /** Added to each peer's grants, replacing any of the same name. */
  grants?: Grants | undefined;
  /** Values to redact, beside those of the config's `redact`. */
  secrets?: readonly string[] | undefined;
}

async function loadPeer(
  config: Config,
  host: Host,
  name: string,
  extra?: Grants,
): Promise<[string, ConfiguredPeer]> {
  const path = ['peers', name];
  const {
    from,
    expose,
    grants: grantsConfig,
    record = config.ledger?.record,
    ...options
  } = config.peers[name]!;
  const grants = { ...(await grantsOf(config, [...path, 'grants'], grantsConfig)), ...extra };
  const registry = isDigest(from) ? config.registry : undefined;
  const peer = await atField(config, path, () =>
    host.load(from, { ...options, name, grants, record, registry }),
  );
  PeerHandle.loadedOf(peer)!.hasJsonCallers = true;
  for (const [index, operation] of (expose ?? []).entries()) {
    if (peer.operations.includes(operation)) continue;
    const problem = `${quote(name)} has no operation ${quote(operation)}; ${suggest(operation, peer.operations)}`;
    throw configError(config, [...path, 'expose', index], problem);
  }
  return [name, { peer, exposed: [...new Set(expose ?? peer.operations)] }];
}

/** If several peers fail, it reports the one that is first in the file, so the error does not depend on timing. */
async function loadPeers(
  config: Config,
  host: Host,
  names: readonly string[],
  extra?: Grants,
): Promise<Map<string, ConfiguredPeer>> {
  const outcomes = await Promise.allSettled(names.map((name) => loadPeer(config, host, name, extra)));
  return new Map(
    outcomes.map((outcome) => {
      if (outcome.status === 'rejected') throw outcome.reason;
      return outcome.value;
    }),
  );
}

function checkClients(config: Config, peers: ReadonlyMap<string, ConfiguredPeer>): void {
  for (const { path, peer: name, operation } of clientOperationsOf(config.gateway)) {
    const loaded = peers.get(name);
    if (!loaded || operation === EVERY_OPERATION || loaded.exposed.includes(operation)) continue;
    const problem = loaded.peer.operations.includes(operation)
      ? `${quote(name)} does not expose ${quote(operation)}; add it to peers.${name}.expose`
      : `${quote(name)} has no operation ${quote(operation)}; ${suggest(operation, loaded.exposed)}`;
    throw configError(config, path, problem);
  }
}

function namesToLoad(config: Config, only: OpenOptions['only']): readonly string[] {
  const names = Object.keys(config.peers);
  // A config may have `jobs` alone.
  if (names.length === 0 && !config.scripts && !config.mcpServers)
    throw configError(config, ['peers'], NOTHING_TO_RUN);
  const unknown = only?.find((name) => !names.includes(name));
  if (unknown === undefined) return only ? [...new Set(only)] : names;
  throw configError(config, ['peers'], `there is no peer ${quote(unknown)}; ${suggest(unknown, names)}`);
}

async function redactionOf(config: Config, others: readonly string[]): Promise<HostOptions['redact']> {
  const { secrets = [], patterns } = config.redact ?? {};
  const values = secrets.map((secret, index) => readSecret(config, ['redact', 'secrets', index], secret));
  return { secrets: [...new Set([...(await Promise.all(values)), ...others])], patterns };
}

async function poolOf(config: Config): Promise<object | undefined> {
  const { nats } = config;
  if (!nats) return undefined;
  const secret = async (name: 'pass' | 'token' | 'creds'): Promise<string | undefined> =>
    nats[name] && readSecret(config, ['nats', name], nats[name]);
  const key = await readKey(config, ['nats', 'key'], nats.key);
  const login = { pass: await secret('pass'), token: await secret('token'), creds: await secret('creds') };
  return atField(config, ['nats'], () => natsPool({ ...nats, key, ...login }));
}

/** If anything fails, all that was loaded is freed first. */
export async function openConfig(
  config: Config,
  { onReceipt, only, grants, secrets = [], ledger: given }: OpenOptions = {},
): Promise<ConfiguredHost> {
  const { workers, snapshotMb, maxQueue, limits, admit: admitConfig } = config;
  const names = namesToLoad(config, only);
  const admit =
    admitConfig && (await atField(config, ['admit', 'module'], () => loadAdmit(admitConfig.module)));
  const redact = await redactionOf(config, secrets);
  const pool = await poolOf(config);
  const ledger = given ?? (await ledgerOf(config));
  const host = createHost({ workers, snapshotMb, maxQueue, limits, admit, redact, onReceipt, ledger, pool });
  const close = (): Promise<void> => host.close();
  try {
    const peers = await loadPeers(config, host, names, grants);
    checkClients(config, peers);
    return { config, host, peers, redact, close, [Symbol.asyncDispose]: close };
  } catch (error) {
    await close();
    throw error;
  }
}
