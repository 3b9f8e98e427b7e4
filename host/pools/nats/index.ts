/**
 * `peerward/nats`: runs a host's calls on `peerward worker` processes, on any machines that reach one NATS broker.
 * @module
 */
import { NatsPool } from './nats-pool.js';
import { readOptions, type NatsPoolOptions } from './options.js';

export type { NatsPoolOptions };

/** A value for the `pool` option of one host, which connects it and closes it. */
export function natsPool(options: NatsPoolOptions): object {
  return new NatsPool(readOptions(options, 'natsPool'));
}
