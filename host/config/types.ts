/**
 * The config file once it has been read: checked, with absolute paths, and with nothing run or revealed.
 * @module
 */
import type { ValueMode } from '../../shared/values/format.js';
import type { Limits } from '../../shared/limits.js';
import type { CodeLimits } from '../agent/types.js';
import type { RecordMode } from '../core/seams/journal.js';
import type { SourceLocation } from '../support/source-location.js';
import type { Host, HostOptions, LoadOptions, Peer } from '../core/api/types.js';
import type { FieldPath } from '../support/documents/problems.js';

export type { FieldPath };

/** The names of the config file, when `--config` does not give one. */
export const CONFIG_NAMES = ['peerward.yaml', 'peerward.yml', 'peerward.json'];

/** Where a secret is kept. The config never holds its value. */
export type SecretReference = { env: string } | { file: string };

/** What the user says that a grant of their own reaches. Nothing enforces it. */
export interface ReachConfig {
  hosts?: string[];
  folders?: string[];
  commands?: string[];
  secrets?: SecretReference[];
}

export interface GrantsConfig {
  /** A module of the user's, whose named exports are grants. */
  module?: string;
  /** By the name of a grant or group in `module`. Only the capability graph reads it. */
  reach?: Record<string, ReachConfig>;
  /** The section of each built-in grant, which that grant's descriptor reads. */
  [builtIn: string]: unknown;
}

type LoadSettings = Pick<
  LoadOptions,
  'digest' | 'limits' | 'isolation' | 'state' | 'locale' | 'timeZone' | 'profile' | 'record'
> & { values?: ValueMode | undefined };

export interface PeerConfig extends LoadSettings {
  /** An absolute path, a built-in peer's name, or a content id. */
  from: string;
  root?: string;
  modules?: string[];
  grants?: GrantsConfig;
  /** The operations that other programs may call. Default: all. */
  expose?: string[];
}

/** What scripts from a model get. */
export interface ScriptsConfig extends Pick<
  PeerConfig,
  'modules' | 'isolation' | 'locale' | 'timeZone' | 'grants' | 'record'
> {
  limits?: CodeLimits;
  /** What each grant does, by its full name, in words for the model. */
  describe?: Record<string, string>;
}

/** An MCP server as it is written: no variable is filled in, and so its paths are not absolute yet. */
export interface McpServerConfig {
  command?: string;
  args?: string[];
  env?: Record<string, string | SecretReference>;
  envFile?: string;
  cwd?: string;
  url?: string;
  serverUrl?: string;
  httpUrl?: string;
  headers?: Record<string, string | SecretReference>;
  type?: string;
  disabled?: boolean;
  enabled?: boolean;
  includeTools?: string[];
  tools?: string[];
  excludeTools?: string[];
  disabledTools?: string[];
  startTimeoutMs?: number;
  /** The fields of other clients, which are ignored or refused. */
  [other: string]: unknown;
}

interface ClientConfig {
  key: SecretReference;
  /** Each is `<peer>.<operation>` or `<peer>.*`. */
  operations: string[];
}

export interface GatewayConfig {
  /** An absolute path of a Unix socket, or a TCP port, on loopback unless `host` is given. */
  listen?: { socket: string } | { port: number; host?: string };
  clients: Record<string, ClientConfig>;
  /** The gateway's own limits, by name. */
  limits?: Record<string, number>;
}

export interface LedgerConfig {
  dir: string;
  key: SecretReference;
  record?: RecordMode;
  awaitFlush?: boolean;
}

export interface JobsConfig {
  /** A folder's absolute path, or where a database's URL is. */
  store: string | { postgres: SecretReference };
  key?: SecretReference;
}

export interface NatsConfig {
  servers: string | string[];
  key: SecretReference;
  user?: string;
  pass?: SecretReference;
  token?: SecretReference;
  creds?: SecretReference;
  tls?: { caFile?: string; certFile?: string; keyFile?: string; handshakeFirst?: boolean };
  waitMs?: number;
}

export interface Config {
  /** The absolute path of the file. */
  file: string;
  workers?: number;
  snapshotMb?: number;
  maxQueue?: number;
  limits?: Limits;
  /** A module of the user's that exports `admit`. */
  admit?: { module: string };
  redact?: { secrets?: SecretReference[]; patterns?: string[] };
  /** The folder in which content ids are resolved. */
  registry?: string;
  peers: Record<string, PeerConfig>;
  scripts?: ScriptsConfig;
  mcpServers?: Record<string, McpServerConfig>;
  gateway?: GatewayConfig;
  ledger?: LedgerConfig;
  jobs?: JobsConfig;
  nats?: NatsConfig;
  /** The line of a field, or of the nearest field around it that the file has. */
  lineOf(path: FieldPath): number;
  /** The same place, with the line's text. Its values are hidden, but for this field's if `showsValue`. */
  locate(path: FieldPath, showsValue?: boolean): SourceLocation;
}

export interface ConfiguredPeer {
  peer: Peer;
  exposed: readonly string[];
}

/** A host with a config's peers loaded. */
export interface ConfiguredHost extends AsyncDisposable {
  config: Config;
  host: Host;
  peers: ReadonlyMap<string, ConfiguredPeer>;
  /** What the host redacts. */
  redact: HostOptions['redact'];
  /** Lets calls finish, and then frees everything. */
  close(): Promise<void>;
}
