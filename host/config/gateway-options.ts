/**
 * Turns a config into what a gateway takes: its address, its clients with their keys, and its peers.
 * @module
 */
import { dirname, join } from 'node:path';
import { quote } from '../../shared/options.js';
import type { Address } from '../serve/gateway/address.js';
import type { GatewayClient, ServeOptions } from '../serve/gateway/types.js';
import { EVERY_OPERATION } from './client-operations.js';
import { configError } from './config-error.js';
import { readKey } from './secrets.js';
import type { Config, ConfiguredHost } from './types.js';

/** The default is a socket beside the config. */
export function listenOf(config: Config): Address {
  return config.gateway?.listen ?? { socket: join(dirname(config.file), 'peerward.sock') };
}

/** Reads the keys, which is quick, so that a mistake in them is found before any peer is loaded. */
export async function readClients(config: Config): Promise<Map<string, GatewayClient>> {
  if (!config.gateway) {
    const advice = 'add "clients" under it, each with a key from "peerward keygen" and its operations';
    throw configError(config, ['gateway'], `this section is missing; ${advice}`);
  }
  const clients = new Map<string, GatewayClient>();
  const owners = new Map<string, string>();
  for (const [name, { key: reference, operations }] of Object.entries(config.gateway.clients)) {
    const path = ['gateway', 'clients', name, 'key'];
    const key = await readKey(config, path, reference);
    const owner = owners.get(key.join());
    if (owner !== undefined) {
      throw configError(config, path, `${quote(owner)} has the same key; make one with "peerward keygen"`);
    }
    owners.set(key.join(), name);
    clients.set(name, { key, operations });
  }
  return clients;
}

/** In a config, `<peer>.*` stands for what the peer exposes, and not for all that it has. */
export function gatewayOptions(
  { config, peers }: ConfiguredHost,
  clients: ReadonlyMap<string, GatewayClient>,
): Pick<ServeOptions, 'peers' | 'clients' | 'limits'> {
  const wildcards = new Map<string, string[]>();
  for (const [name, { exposed }] of peers) {
    // An operation that is itself named "*" would stand for them all.
    const named = exposed.filter((operation) => operation !== EVERY_OPERATION);
    wildcards.set(
      `${name}.${EVERY_OPERATION}`,
      named.map((operation) => `${name}.${operation}`),
    );
  }
  const bound = [...clients].map(([name, { key, operations }]): [string, GatewayClient] => [
    name,
    { key, operations: operations.flatMap((pattern) => wildcards.get(pattern) ?? pattern) },
  ]);
  return {
    peers: Object.fromEntries([...peers].map(([name, { peer }]) => [name, peer])),
    clients: Object.fromEntries(bound),
    limits: config.gateway?.limits ?? {},
  };
}
