/**
 * Opens a connection with the official client, which is an optional dependency.
 * @module
 */
import type * as Nats from '@nats-io/transport-node';
import { PeerwardError } from '../../../shared/errors.js';
import type { ClusterOptions } from './options.js';

const SETTINGS = {
  name: 'peerward',
  timeout: 3000,
  maxReconnectAttempts: -1,
  reconnectTimeWait: 250,
  reconnectJitterTLS: 100,
  // A link that has died in silence is given up after three of these.
  pingInterval: 2000,
} satisfies Nats.ConnectionOptions;

/** Below this, frames would be mostly overhead, and a greeting might not fit. */
const MIN_PAYLOAD_BYTES = 1024;

/** The client has no way to let Node exit while it is connected. */
interface Handles {
  protocol?: { transport?: { socket?: { unref(): void } }; heartbeats?: { timer?: { unref(): void } } };
}

async function importClient(): Promise<typeof Nats> {
  try {
    return await import('@nats-io/transport-node');
  } catch (cause) {
    const message = 'the NATS client is not installed; run "npm install @nats-io/transport-node"';
    throw new PeerwardError('ERR_OPTIONS', message, { cause });
  }
}

/** The client reads only line feeds, and needs one after the last line. */
function credsBytes(creds: string): Uint8Array {
  return Buffer.from(`${creds.replaceAll('\r\n', '\n')}\n`);
}

/** Rejects with a `PeerwardError` if trying again cannot help. */
export async function dial(options: ClusterOptions): Promise<Nats.NatsConnection> {
  const { connect, credsAuthenticator } = await importClient();
  const { user, pass, token, creds } = options;
  const servers = [options.servers].flat();
  const authenticator = creds === undefined ? options.authenticator : credsAuthenticator(credsBytes(creds));
  // The client ignores a URL's scheme, and would send the password in the clear.
  const tls = options.tls ?? (servers.some((server) => /^tls:/i.test(server)) ? {} : undefined);
  const given = Object.entries({ user, pass, token, tls, authenticator }).filter(
    ([, value]) => value !== undefined,
  );
  const connection = await connect({ ...SETTINGS, servers, ...Object.fromEntries(given) });
  if (connection.info!.max_payload >= MIN_PAYLOAD_BYTES) return connection;
  await connection.close();
  throw new PeerwardError('ERR_OPTIONS', `the broker's max_payload must be at least ${MIN_PAYLOAD_BYTES}`);
}

/** The client replaces its timer at each ping, so this has to be repeated. */
export function unref(connection: Nats.NatsConnection): void {
  const { protocol } = connection as Handles;
  protocol?.transport?.socket?.unref();
  protocol?.heartbeats?.timer?.unref();
}
