/**
 * Grants as a config or the command line states them: the options of each, with secrets only named.
 * @module
 */
import type { FetchGrantOptions } from '../grants/fetch/options.js';
import type { ProcessGrantOptions } from '../grants/process/options.js';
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

export interface GrantsConfig {
  /** A module of the user's, whose named exports are grants. */
  module?: string | undefined;
  fetch?: FetchConfig | undefined;
  workspace?: WorkspaceConfig | undefined;
  process?: ProcessConfig | undefined;
}
