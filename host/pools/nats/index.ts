/**
 * `peerward/nats`: runs a host's calls on `peerward worker` processes, on any machines that reach one NATS broker.
 * @module
 */
import { NatsPool } from './nats-pool.js';
import { readOptions, type NatsPoolOptions } from './options.js';

export type { NatsPoolOptions };

/**
 * Returns a pool that sends a host's calls to `peerward worker` processes through a NATS broker.
 * A pool serves one host, which connects it and closes it.
 *
 * @example
 * const host = createHost({ pool: natsPool({ servers: 'nats://127.0.0.1:4222', key }) });
 */
export function natsPool(options: NatsPoolOptions): object {
  return new NatsPool(readOptions(options, 'natsPool'));
}
