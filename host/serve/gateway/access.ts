/**
 * Who may call what: the user's peers and clients, checked once and copied.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { checkOptions, quote, type Rules, suggest } from '../../../shared/options.js';
import { aKey } from '../../../shared/wire/arguments.js';
import { isId } from '../../../shared/wire/fields.js';
import type { LoadedPeer } from '../../core/loading/loaded-peer.js';
import { PeerHandle } from '../../core/api/peer-handle.js';
import type { Route } from './handshake/messages.js';
import type { GatewayAccess, GatewayClient } from './types.js';

interface Permissions {
  key: Buffer;
  /** The operations of each peer. */
  operations: Map<string, Set<string>>;
}

const CLIENT_RULES: Rules<GatewayClient> = {
  key: aKey,
  operations: {
    accepts: (value) => Array.isArray(value) && value.every((name) => typeof name === 'string'),
    expected: 'an array of "<peer>.<operation>" or "<peer>.*"',
  },
};

/** Throws `ERR_OPTIONS` unless `options` meets `rules` and has each field that is `required`. */
export function checkComplete<Options extends object>(
  options: Options,
  rules: Rules<Options>,
  required: readonly (keyof Options & string)[],
  subject: string,
): void {
  checkOptions(options, rules, subject);
  const missing = required.find((field) => options[field] === undefined);
  if (missing) throw refusal(subject, `${missing} is missing; it must be ${rules[missing].expected}`);
}

function refusal(subject: string, problem: string): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', `${subject}: ${problem}`);
}

export class Access {
  readonly #peers = new Map<string, LoadedPeer>();
  readonly #clients = new Map<string, Permissions>();

  /** `subject` names the user's call in messages. */
  constructor({ peers, clients }: GatewayAccess, subject: string) {
    for (const [name, peer] of Object.entries(peers)) {
      const loaded = PeerHandle.loadedOf(peer);
      if (!loaded) throw refusal(subject, `the peer ${quote(name)} must be one that host.load() returned`);
      if (!isId(name) || name.includes('.')) {
        throw refusal(subject, `a peer's name must have 1 to 256 bytes and no dot, but got ${quote(name)}`);
      }
      this.#peers.set(name, loaded);
    }
    const owners = new Map<string, string>();
    for (const [name, client] of Object.entries(clients)) {
      const where = `${subject}: client ${quote(name)}`;
      if (!isId(name)) throw refusal(where, 'the name must have 1 to 256 bytes and no control character');
      checkComplete(client, CLIENT_RULES, ['key', 'operations'], where);
      const key = Buffer.from(client.key);
      const owner = owners.get(key.toString('hex'));
      if (owner !== undefined)
        throw refusal(where, `it has the key of ${quote(owner)}; each client needs its own key`);
      owners.set(key.toString('hex'), name);
      this.#clients.set(name, { key, operations: this.#expand(client.operations, where) });
    }
  }

  keyOf(client: string): Buffer | undefined {
    return this.#clients.get(client)?.key;
  }

  /** The peer that serves `route`, if its client may call it. */
  peerFor({ client, peer, operation }: Route): LoadedPeer | undefined {
    const isAllowed = this.#clients.get(client)?.operations.get(peer)?.has(operation);
    return isAllowed ? this.#peers.get(peer) : undefined;
  }

  /** Only a client that may call all of a peer's operations is told that one does not exist. */
  mayCallAll({ client, peer }: Route): boolean {
    const allowed = this.#clients.get(client)?.operations.get(peer);
    return allowed !== undefined && allowed.size === this.#peers.get(peer)?.policy.operations.length;
  }

  #expand(patterns: readonly string[], where: string): Permissions['operations'] {
    const allowed: Permissions['operations'] = new Map();
    for (const pattern of patterns) {
      const [name = '', ...rest] = pattern.split('.');
      const operation = rest.join('.');
      if (!operation) throw refusal(where, `${quote(pattern)} must be "<peer>.<operation>" or "<peer>.*"`);
      const offered = this.#peers.get(name)?.policy.operations;
      if (!offered) {
        throw refusal(where, `there is no peer ${quote(name)}; ${suggest(name, [...this.#peers.keys()])}`);
      }
      if (operation !== '*' && !offered.includes(operation)) {
        throw refusal(where, `there is no operation ${quote(pattern)}; ${suggest(operation, offered)}`);
      }
      const operations = allowed.get(name) ?? new Set();
      for (const each of operation === '*' ? offered : [operation]) operations.add(each);
      allowed.set(name, operations);
    }
    return allowed;
  }
}
