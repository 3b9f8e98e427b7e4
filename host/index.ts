/**
 * The `peerward` entry: puts the host together from its core, the pools and the bundler.
 * @module
 */
import { createStackMapper } from './bundle/stack.js';
import { wrapScript } from './bundle/stored.js';
import { HostCore, type HostParts } from './core/api/host.js';
import type { Host, HostOptions } from './core/api/types.js';
import { createLocalPool } from './pools/local-pool.js';
import { guardsNow } from './pools/process/guards.js';
import { buildScript, resolveSource } from './sources.js';
import { startLibuvThreads } from './support/start-failure.js';

startLibuvThreads();

const PARTS: HostParts = {
  createPool: createLocalPool,
  guards: guardsNow,
  resolve: resolveSource,
  wrapScript,
  buildScript,
  createStackMapper,
};

/**
 * Creates a host, which loads untrusted code and runs it in sandboxed workers. It returns immediately, starts
 * workers when they are needed, and does not keep Node alive while it is idle. `Context` is the type of each
 * call's `context` option.
 *
 * ```js
 * const host = createHost({ limits: { timeoutMs: 1000 } });
 * const peer = await host.load({ source: 'export const double = (n) => n * 2' });
 * const { value } = await peer.call('double', 21);
 * await host.close();
 * ```
 */
export function createHost<Context = unknown>(options: HostOptions<Context> = {}): Host<Context> {
  return new HostCore(PARTS, options as HostOptions) as unknown as Host<Context>;
}

export { buildPeer } from './sources.js';
export { PeerwardError, type ErrorCode, type ErrorFault, type ProtocolErrorKind } from '../shared/errors.js';
export type { Limits } from '../shared/limits.js';
export type { GrantUse, Isolation, LogEntry, ProfileName, Receipt } from '../shared/receipt.js';
export type { RecordMode } from './core/seams/journal.js';
export type { BuildOptions, BuiltPeer, PeerSource } from './bundle/types.js';
export type {
  AcceptOptions,
  Admission,
  CallOptions,
  CallResult,
  CallStream,
  CallTrace,
  Grant,
  GrantContext,
  Grants,
  Guards,
  Host,
  HostOptions,
  HostStats,
  LoadOptions,
  LoadSource,
  Peer,
  RunOptions,
  Session,
} from './core/api/types.js';
