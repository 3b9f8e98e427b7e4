/**
 * Opens a connection with the official client, which is an optional dependency.
 * @module
 */
import { access, constants } from 'node:fs/promises';
import type * as Nats from '@nats-io/transport-node';
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import { overlay } from '../../../shared/options.js';
import { loadPackage } from '../../support/lazy-load.js';
import { isShortage } from '../../support/start-failure.js';
import type { ClusterOptions } from './options.js';
import { tlsOptionsOf } from './tls.js';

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
    return await loadPackage<typeof Nats>('@nats-io/transport-node');
  } catch (cause) {
    if (isShortage(cause)) throw new Error(messageOf(cause), { cause });
    const message = 'the NATS client is not installed; run "npm install @nats-io/transport-node"';
    throw new PeerwardError('ERR_OPTIONS', message, { cause });
  }
}

function credsAuthenticator(client: typeof Nats, creds: string): Nats.Authenticator {
  // The client reads only line feeds, and needs one after the last line.
  const authenticator = client.credsAuthenticator(Buffer.from(`${creds.replaceAll('\r\n', '\n')}\n`));
  try {
    authenticator('');
  } catch {
    const message = 'the NATS credentials cannot be read; they must be the text of a .creds file';
    throw new PeerwardError('ERR_OPTIONS', message);
  }
  return authenticator;
}

/** The client reads these at each try, and reports a missing one as a broker that cannot be reached. */
async function checkFiles({ tls }: ClusterOptions): Promise<void> {
  for (const file of [tls?.caFile, tls?.certFile, tls?.keyFile]) {
    if (file === undefined) continue;
    await access(file, constants.R_OK).catch((cause: unknown) => {
      throw new PeerwardError('ERR_OPTIONS', `a TLS file for NATS cannot be read: ${messageOf(cause)}`, {
        cause,
      });
    });
  }
}

async function connect(client: typeof Nats, options: ClusterOptions): Promise<Nats.NatsConnection> {
  const { user, pass, token, creds } = options;
  const authenticator = creds === undefined ? options.authenticator : credsAuthenticator(client, creds);
  const tls = tlsOptionsOf(options);
  const servers = [options.servers].flat();
  try {
    return await client.connect(
      overlay<object>(SETTINGS, { servers, user, pass, token, tls, authenticator }),
    );
  } catch (cause) {
    if (cause instanceof client.AuthorizationError) {
      throw new PeerwardError(
        'ERR_OPTIONS',
        `NATS refused the login (${cause.message}); check the credentials`,
      );
    }
    if (!(tls && cause instanceof client.TimeoutError)) throw cause;
    throw new Error('timeout; does it want a client certificate?', { cause });
  }
}

/** Rejects with a `PeerwardError` if waiting cannot help. */
export async function dial(options: ClusterOptions): Promise<Nats.NatsConnection> {
  const client = await importClient();
  await checkFiles(options);
  const connection = await connect(client, options);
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
