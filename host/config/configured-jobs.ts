/**
 * Reaches the job store that a config names.
 * @module
 */
import { createRequire } from 'node:module';
import type pg from 'pg';
import { messageOf, PeerwardError } from '../../shared/errors.js';
import { atField } from './config-error.js';
import { readKey, readSecret } from './secrets.js';
import type { Config, SecretReference } from './types.js';

/** Without it, `pg` waits for ever for a server that does not answer. */
const CONNECT_TIMEOUT_MS = 30_000;

const NOT_A_URL =
  'the secret must be a URL such as postgres://user:password@host/database, with any / ? # or % in the password percent-encoded';

/** Looks where an import in the config's folder would. */
function loadPg({ file }: Config): typeof pg {
  try {
    return createRequire(file)('pg') as typeof pg;
  } catch (cause) {
    const [reason] = messageOf(cause).split('\n');
    const message = `cannot load the package pg from the config's folder (${reason}); run "npm install pg" there`;
    throw new PeerwardError('ERR_OPTIONS', message, { cause });
  }
}

/** No error has a cause, which might hold the URL. */
function checkUrl({ Client }: typeof pg, url: string): void {
  // `pg` takes any other text for a database's name on a host called "base".
  if (!/^postgres(ql)?:\/\//i.test(url)) throw new PeerwardError('ERR_OPTIONS', NOT_A_URL);
  try {
    // This reads the URL and the certificates that it names, and does not connect.
    new Client(url);
  } catch (error) {
    const isAboutFile = (error as NodeJS.ErrnoException).syscall !== undefined;
    throw new PeerwardError('ERR_OPTIONS', isAboutFile ? messageOf(error) : NOT_A_URL);
  }
}

export async function postgresPoolOf(config: Config, reference: SecretReference): Promise<pg.Pool> {
  const path = ['jobs', 'store', 'postgres'];
  const connectionString = await readSecret(config, path, reference);
  return atField(config, path, () => {
    const client = loadPg(config);
    checkUrl(client, connectionString);
    return new client.Pool({ connectionString, connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
  });
}

export async function jobsKeyOf(config: Config): Promise<Uint8Array | undefined> {
  const reference = config.jobs?.key;
  return reference && readKey(config, ['jobs', 'key'], reference);
}
