/**
 * The seam for a feature that loads and calls peers in its own way, on a host that the application gave it.
 * @module
 */
import type { Limits } from '../../../shared/limits.js';
import type { PeerSpec } from '../../../shared/worker-messages.js';
import type { LoadOptions, LoadSource, RunOptions } from '../api/types.js';
import type { HostState, LoadedPeer, PeerSettings } from '../loading/loaded-peer.js';
import type { OperationTable } from '../loading/operations.js';
import type { Bundled } from './resolver.js';

export type WrappedScript = Bundled & { needsBuild: boolean };

export interface HostAccess {
  readonly state: HostState;
  /** What `createHost` was given. */
  readonly limits: Limits;
  /** The host calls each of these when it begins to close, and waits for it. */
  readonly dependents: Set<() => Promise<void>>;
  /** Fires when the host's deadline for closing has passed. */
  readonly overdue: AbortSignal;
  checkIsOpen(): void;
  /** Throws if the host is closed. */
  settingsFor(options: LoadOptions, subject: string): Omit<PeerSettings, 'name' | 'profile'>;
  resolve(from: LoadSource, options: LoadOptions): Promise<Bundled & { name: string }>;
  wrapScript(script: string): WrappedScript;
  /** A peer whose top level has not run. The feature closes each peer that it gets. */
  peerOf(bundled: Bundled, settings: PeerSettings): LoadedPeer;
  open(bundled: Bundled, settings: PeerSettings): Promise<LoadedPeer>;
  /** A peer that has been loaded before, perhaps by another process. Its top level runs again only on workers. */
  restore(
    bundled: Bundled,
    settings: PeerSettings,
    spec: Omit<PeerSpec, 'id' | 'code'>,
    operations: OperationTable,
  ): Promise<LoadedPeer>;
  openScript(
    script: string,
    wrapped: WrappedScript,
    settings: PeerSettings,
    options: Pick<RunOptions, 'modules' | 'provide'>,
  ): Promise<LoadedPeer>;
}
