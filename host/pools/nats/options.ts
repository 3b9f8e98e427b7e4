/**
 * How hosts and workers reach the broker, and prove that they are of one cluster.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import {
  aBoolean,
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

/** TLS settings for the connection to the broker. */
export interface NatsTlsOptions {
  /** The path of the CA certificate that signed the broker's certificate. */
  caFile?: string | undefined;
  /** The path of the client certificate. */
  certFile?: string | undefined;
  /** The path of the client certificate's private key. */
  keyFile?: string | undefined;
  /** The CA certificate as PEM, instead of `caFile`. */
  ca?: string | Uint8Array | undefined;
  /** The client certificate as PEM, instead of `certFile`. */
  cert?: string | Uint8Array | undefined;
  /** The private key as PEM, instead of `keyFile`. */
  key?: string | Uint8Array | undefined;
  /** Starts TLS at once, for a broker configured with `handshake_first`. */
  handshakeFirst?: boolean | undefined;
  /** The name to expect in the broker's certificate. */
  servername?: string | undefined;
  /** The passphrase of the private key. */
  passphrase?: string | undefined;
  /** If `false`, the broker's certificate is not verified. */
  rejectUnauthorized?: boolean | undefined;
}

export interface ClusterOptions {
  /** The broker's URL, such as `nats://127.0.0.1:4222`, or a list of URLs. A `tls://` URL requires TLS. */
  servers: string | readonly string[];
  /** The 32-byte key that all hosts and workers share. To decode a key file, use `Buffer.from(text.trim(), 'hex')`. */
  key: Uint8Array;
  /** The user name for the broker. */
  user?: string | undefined;
  /** That user's password. */
  pass?: string | undefined;
  /** A token for the broker. */
  token?: string | undefined;
  /** An authenticator from the NATS client, for other kinds of login. */
  authenticator?: ((nonce?: string) => unknown) | undefined;
  /** TLS settings for the connection to the broker. */
  tls?: NatsTlsOptions | undefined;
  /** The text of a NATS `.creds` file. */
  creds?: string | undefined;
}

/** The options of `natsPool`. */
export interface NatsPoolOptions extends ClusterOptions {
  /** How long calls wait while no worker is connected, before they fail with `ERR_BUSY`. Default 10,000. */
  waitMs?: number | undefined;
}

const aList = aListOf(aString, 256);

/** The client drops any other scheme, and a user and password, without a word. */
const SERVER = /^(?:(?:nats|tls):\/\/)?[^\s@/,]+\/?$/i;

const someServers: Rule = {
  accepts(value) {
    const list = (typeof value === 'string' ? [value] : value) as string[];
    return aList.accepts(list) && list.length > 0 && list.every((server) => SERVER.test(server));
  },
  expected: 'a nats:// or tls:// URL with no user or password in it, or a list of them',
};

const aPem: Rule = {
  accepts: (value) => typeof value === 'string' || value instanceof Uint8Array,
  expected: 'PEM, as text or bytes',
};

const TLS_RULES: Rules<NatsTlsOptions> = {
  caFile: aString,
  certFile: aString,
  keyFile: aString,
  ca: aPem,
  cert: aPem,
  key: aPem,
  handshakeFirst: aBoolean,
  servername: aString,
  passphrase: aString,
  rejectUnauthorized: aBoolean,
};

export const NATS_POOL_RULES: Rules<NatsPoolOptions> = {
  servers: someServers,
  key: { ...aKey, expected: `${aKey.expected}; from a key file's text, Buffer.from(text.trim(), "hex")` },
  user: aString,
  pass: aString,
  token: aString,
  authenticator: aFunction,
  tls: { ...aRecord, expected: 'an object; to require TLS with default settings, use a tls:// URL' },
  creds: aString,
  waitMs: anInteger(1, 86_400_000),
};

/** Half of a pair would be ignored, or show only as a timeout. */
function missingHalf({ user, pass, tls = {} }: ClusterOptions): string | undefined {
  if (pass !== undefined && user === undefined) return 'a password needs a user';
  const hasCertificate = (tls.cert ?? tls.certFile) !== undefined;
  const hasKey = (tls.key ?? tls.keyFile) !== undefined;
  return hasCertificate === hasKey ? undefined : 'a TLS certificate and its key must be given together';
}

export function readOptions(options: NatsPoolOptions, subject: string): NatsPoolOptions {
  checkOptions(options, NATS_POOL_RULES, subject);
  for (const name of ['servers', 'key'] as const) {
    checkRequired(options[name], NATS_POOL_RULES[name], name, subject);
  }
  if (options.tls) checkOptions(options.tls, TLS_RULES, `${subject}: tls`);
  const mistake = missingHalf(options);
  if (mistake) throw new PeerwardError('ERR_OPTIONS', `${subject}: ${mistake}`);
  return { ...options, key: new Uint8Array(options.key) };
}
