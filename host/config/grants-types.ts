/**
 * Grants as a config or the command line states them: the options of each, with secrets only named.
 * @module
 */
import type { FetchGrantOptions } from '../grants/fetch/options.js';
import type { ProcessGrantOptions } from '../grants/command/options.js';
import type { WorkspaceGrantOptions } from '../grants/workspace/options.js';
import type { SecretReference } from './types.js';

export interface FetchConfig extends Omit<FetchGrantOptions, 'headers' | 'lookup'> {
  headers?: { origin: string; name: string; secret: SecretReference; prefix?: string }[];
}

export interface WorkspaceConfig extends WorkspaceGrantOptions {
  root: string;
}

export interface ProcessConfig extends Omit<ProcessGrantOptions, 'secrets'> {
  root: string;
  secrets?: Record<string, SecretReference>;
}

/** What the user says that a grant of their own reaches. Nothing enforces it. */
export interface ReachConfig {
  hosts?: string[] | undefined;
  folders?: string[] | undefined;
  commands?: string[] | undefined;
  secrets?: SecretReference[] | undefined;
}

export interface GrantsConfig {
  /** A module of the user's, whose named exports are grants. */
  module?: string | undefined;
  /** By the name of a grant or group in `module`. Only the capability graph reads it. */
  reach?: Record<string, ReachConfig> | undefined;
  fetch?: FetchConfig | undefined;
  workspace?: WorkspaceConfig | undefined;
  process?: ProcessConfig | undefined;
}
