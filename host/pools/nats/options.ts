/**
 * How hosts and workers reach the broker, and prove that they are of one cluster.
 * @module
 */
import {
  aFunction,
  aListOf,
  anInteger,
  aRecord,
  aString,
  checkOptions,
  type Rule,
  type Rules,
} from '../../../shared/options.js';
import { aKey, checkRequired } from '../../../shared/wire/arguments.js';

export interface ClusterOptions {
  /** Such as `nats://127.0.0.1:4222`. */
  servers: string | readonly string[];
  /** The cluster's 32 secret bytes. They are copied. */
  key: Uint8Array;
  /** These five go to the NATS client as they are. */
  user?: string | undefined;
  pass?: string | undefined;
  token?: string | undefined;
  authenticator?: ((nonce?: string) => unknown) | undefined;
  tls?: object | undefined;
  /** The text of a NATS `.creds` file. */
  creds?: string | undefined;
}

export interface NatsPoolOptions extends ClusterOptions {
  /** How long calls wait while there is no worker, before they get `ERR_BUSY`. Default 10,000. */
  waitMs?: number | undefined;
}

const aList = aListOf(aString, 256);

/** The client drops a user and password in a URL without a word. */
const someServers: Rule = {
  accepts(value) {
    const list: unknown = typeof value === 'string' ? [value] : value;
    return aList.accepts(list) && (list as string[]).length > 0 && !(list as string[]).join().includes('@');
  },
  expected: 'a URL such as "nats://127.0.0.1:4222" with no user or password in it, or a list of them',
};

export const NATS_POOL_RULES: Rules<NatsPoolOptions> = {
  servers: someServers,
  key: aKey,
  user: aString,
  pass: aString,
  token: aString,
  authenticator: aFunction,
  tls: aRecord,
  creds: aString,
  waitMs: anInteger(1, 86_400_000),
};

export function readOptions(options: NatsPoolOptions, subject: string): NatsPoolOptions {
  checkOptions(options, NATS_POOL_RULES, subject);
  checkRequired(options.servers, someServers, 'servers', subject);
  checkRequired(options.key, aKey, 'key', subject);
  return { ...options, key: new Uint8Array(options.key) };
}
