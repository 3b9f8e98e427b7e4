/**
 * The peers that one worker has been told of, and the bundles that it may ask for.
 * @module
 */
import type { Isolation } from '../../../shared/receipt.js';
import type { PeerSpec } from '../../../shared/worker-messages.js';
import type { Origin } from '../../core/seams/pool.js';

export class DefinedPeers {
  readonly #peers = new Map<number, { digest: string; isolation: Isolation; hasLoaded: boolean }>();
  readonly #bundles = new Map<string, { bundle: string; users: number }>();

  /** Whether the worker has been told how the peer's top level went. */
  hasLoaded(peer: number): boolean {
    return this.#peers.get(peer)?.hasLoaded ?? false;
  }

  isolationOf(peer: number): Isolation | undefined {
    return this.#peers.get(peer)?.isolation;
  }

  bundleOf(digest: string): string | undefined {
    return this.#bundles.get(digest)?.bundle;
  }

  set({ id, digest }: PeerSpec, { bundle, isolation }: Origin, hasLoaded: boolean): void {
    const users = this.#bundles.get(digest)?.users ?? 0;
    if (!this.#peers.has(id)) this.#bundles.set(digest, { bundle, users: users + 1 });
    this.#peers.set(id, { digest, isolation, hasLoaded });
  }

  /** Says whether the worker knew of it. */
  delete(peer: number): boolean {
    const digest = this.#peers.get(peer)?.digest;
    if (digest === undefined) return false;
    if (--this.#bundles.get(digest)!.users === 0) this.#bundles.delete(digest);
    return this.#peers.delete(peer);
  }
}
