/**
 * Loads the peers of jobs: a new job's from its source, and a stored job's from its log and its bundle. A peer is kept
 * for a moment after its job has stopped, since the next answer or the next job of the same script often follows soon.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { isRecord } from '../../../shared/options.js';
import { grantTableOf, type GrantTable } from '../../core/loading/grant-table.js';
import type { LoadedPeer, PeerSettings } from '../../core/loading/loaded-peer.js';
import type { OperationTable } from '../../core/loading/operations.js';
import type { HostAccess } from '../../core/seams/host-access.js';
import type { JobHeader, StoredPeer } from '../log/entries.js';
import type { JobLog } from '../log/job-log.js';
import type { JobIdentity, JobsOptions } from '../types.js';
import { GONE_GRANT } from './divergence.js';

const MAX_IDLE_PEERS = 8;
const IDLE_MS = 2000;

interface Loaded {
  peer: LoadedPeer;
  keys: string[];
  users: number;
  timer?: NodeJS.Timeout;
}

function tableOf(grants: unknown): GrantTable {
  if (grants !== undefined && !isRecord(grants))
    throw new PeerwardError('ERR_OPTIONS', 'openJobs: the grants function must return an object');
  return grantTableOf(grants);
}

/** Each load has a seed of its own. The peer is restored with only its job's operation. */
function keyOf({ peer, operation }: JobHeader): string {
  return `${peer.spec.topLevel.seed} ${operation}`;
}

export function storedPeerOf(peer: LoadedPeer, settings: PeerSettings, operation: string): StoredPeer {
  const { name, isolation, limits, secrets } = settings;
  const declared = peer.policy.operationTable.get(operation);
  return {
    name,
    isolation,
    limits,
    profile: limits.valueMb === undefined ? peer.policy.profileOf(operation) : undefined,
    secrets,
    isVerified: peer.code.verified !== undefined,
    declaredGrants: declared && [...declared],
    spec: { ...peer.spec, id: undefined, code: undefined } as StoredPeer['spec'],
  };
}

export class JobPeers {
  readonly #host: HostAccess;
  readonly #grants: JobsOptions['grants'];
  /** Present if all jobs have the same grants. Only then can a peer serve twice. */
  readonly #fixedGrants: GrantTable | undefined;
  readonly #loaded = new Map<LoadedPeer, Loaded>();
  readonly #byKey = new Map<string, Loaded>();
  /** Least recently used first. */
  readonly #idle = new Set<Loaded>();

  constructor(host: HostAccess, grants: JobsOptions['grants']) {
    this.#host = host;
    this.#grants = grants;
    if (typeof grants !== 'function') this.#fixedGrants = tableOf(grants);
  }

  async grantsFor(job: JobIdentity): Promise<GrantTable> {
    if (typeof this.#grants !== 'function') return this.#fixedGrants as GrantTable;
    try {
      return tableOf(await this.#grants(job));
    } catch (cause) {
      if (cause instanceof PeerwardError) throw cause;
      throw new PeerwardError('ERR_OPTIONS', 'the grants function of openJobs threw for this job', { cause });
    }
  }

  /** Gives the peer that is kept under `key`, or opens one. It must be given back with `release`. */
  async take(key: string | undefined, open: () => Promise<LoadedPeer>): Promise<LoadedPeer> {
    const loaded = (key === undefined ? undefined : this.#byKey.get(key)) ?? {
      peer: await open(),
      keys: [],
      users: 0,
    };
    this.#loaded.set(loaded.peer, loaded);
    if (key !== undefined) this.#addKey(loaded, key);
    loaded.users++;
    clearTimeout(loaded.timer);
    this.#idle.delete(loaded);
    return loaded.peer;
  }

  /** Lets a new job's resumes find the peer that started it. */
  keepFor(header: JobHeader, peer: LoadedPeer): void {
    this.#addKey(this.#loaded.get(peer) as Loaded, keyOf(header));
  }

  restore(log: JobLog, grants: GrantTable): Promise<LoadedPeer> {
    return this.take(keyOf(log.state.header), async () =>
      this.#restore(log.state.header, await log.readBundle(), grants),
    );
  }

  release(peer: LoadedPeer): void {
    const loaded = this.#loaded.get(peer) as Loaded;
    if (--loaded.users > 0) return;
    if (loaded.keys.length === 0) return void this.#free(loaded);
    loaded.timer = setTimeout(() => void this.#free(loaded), IDLE_MS).unref();
    this.#idle.add(loaded);
    const [oldest] = this.#idle;
    if (oldest && this.#idle.size > MAX_IDLE_PEERS) void this.#free(oldest);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#idle].map((loaded) => this.#free(loaded)));
  }

  #addKey(loaded: Loaded, key: string): void {
    if (!this.#fixedGrants || this.#byKey.has(key)) return;
    this.#byKey.set(key, loaded);
    loaded.keys.push(key);
  }

  #free(loaded: Loaded): Promise<void> {
    clearTimeout(loaded.timer);
    this.#idle.delete(loaded);
    this.#loaded.delete(loaded.peer);
    for (const key of loaded.keys) this.#byKey.delete(key);
    return loaded.peer.close();
  }

  /** The peer sees the grants that it started with, whatever has been added or removed since. */
  async #restore(
    { peer: stored, operation }: JobHeader,
    bundle: string,
    current: GrantTable,
  ): Promise<LoadedPeer> {
    const { name, isolation, limits, profile, secrets, declaredGrants, spec } = stored;
    const grants = new Map(spec.grants.map((grant) => [grant, current.get(grant) ?? GONE_GRANT]));
    const settings: PeerSettings = {
      ...this.#host.settingsFor({ isolation, secrets, record: 'none' }, 'jobs'),
      values: spec.structured ? 'structured' : 'json',
      name,
      limits,
      profile,
      grants,
      isDurable: true,
    };
    const operations: OperationTable = new Map([[operation, declaredGrants && new Set(declaredGrants)]]);
    const verified = stored.isVerified ? { spec: {}, readOperations: () => operations } : undefined;
    return await this.#host.restore({ bundle, digest: spec.digest, verified }, settings, spec, operations);
  }
}
