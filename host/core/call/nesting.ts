/**
 * Knows when the application's code is running on behalf of a call, inside one of its grants. A call made
 * from there is *nested*: its parent waits for it, so it is let past the parking budget and a closing host.
 * @module
 */
import { AsyncLocalStorage } from 'node:async_hooks';
import { PeerwardError } from '../../../shared/errors.js';

/** Ends a peer and a grant that call each other for ever, which no one call's limits would. */
const MAX_NESTING = 100;

/** Small, since whatever a grant starts keeps its context, and so this, for as long as it lives. */
export interface Parent {
  readonly depth: number;
  /** The peers of this call and of those that it is nested in. */
  readonly peers: readonly object[];
  hasEnded: boolean;
}

const parents = new AsyncLocalStorage<Parent>();

export function runAsGrantOf<Result>(parent: Parent, grant: () => Result): Result {
  return parents.run(parent, grant);
}

/** How many unfinished calls the running code is nested in. */
export function nestingDepth(): number {
  const parent = parents.getStore();
  return parent && !parent.hasEnded ? parent.depth + 1 : 0;
}

/** The peers of the unfinished calls that the running code is nested in. */
export function nestingPeers(): readonly object[] {
  const parent = parents.getStore();
  return parent && !parent.hasEnded ? parent.peers : [];
}

export function checkNesting(depth: number): void {
  if (depth <= MAX_NESTING) return;
  const message = `calls made from grants are nested more than ${MAX_NESTING} deep; look for endless recursion`;
  throw new PeerwardError('ERR_LIMIT', message);
}
