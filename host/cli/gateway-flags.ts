/**
 * Connects `peerward call` to a gateway. The address, client and key come from flags, or else from the config.
 * @module
 */
import { PeerwardError } from '../../shared/errors.js';
import { quote, suggest } from '../../shared/options.js';
import { listenOf } from '../config/gateway-options.js';
import { readConfig } from '../config/read-config.js';
import { readKey } from '../config/secrets.js';
import type { Config } from '../config/types.js';
import { connect } from '../serve/gateway/client/connect.js';
import type { Client } from '../serve/gateway/types.js';
import { readKeyFile } from '../support/files/key-file.js';

export interface GatewayFlags {
  address?: string;
  client?: string;
  key?: string;
  config?: string;
}

function onlyClientOf({ gateway }: Config): string {
  const names = Object.keys(gateway?.clients ?? {});
  if (names.length === 1 && names[0] !== undefined) return names[0];
  const message =
    names.length === 0
      ? 'the config has no client; add one under gateway.clients, or pass --client and --key'
      : `the config has several clients; pass --client with one of ${names.join(', ')}`;
  throw new PeerwardError('ERR_OPTIONS', message);
}

function keyInConfig(config: Config, name: string): Promise<Uint8Array> {
  const clients = new Map(Object.entries(config.gateway?.clients ?? {}));
  const client = clients.get(name);
  if (client) return readKey(config, ['gateway', 'clients', name, 'key'], client.key);
  const advice = suggest(name, [...clients.keys()]);
  throw new PeerwardError('ERR_OPTIONS', `the config has no client ${quote(name)}; ${advice}`);
}

export async function connectByFlags(flags: GatewayFlags): Promise<Client> {
  let reading: Promise<Config> | undefined;
  const config = (): Promise<Config> => (reading ??= readConfig(flags.config));

  const address = flags.address ?? listenOf(await config());
  if (typeof address === 'object' && 'port' in address && address.port === 0) {
    throw new PeerwardError(
      'ERR_OPTIONS',
      'the config lets the system choose the port; pass it with --address',
    );
  }
  const client = flags.client ?? onlyClientOf(await config());
  const key = await (flags.key === undefined ? keyInConfig(await config(), client) : readKeyFile(flags.key));
  return connect(address, { client, key });
}
