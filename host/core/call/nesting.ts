/**
 * Knows when the application's code is running on behalf of a call, inside one of its grants. A call made
 * from there is *nested*: its parent waits for it, so it is let past the parking budget and a closing host.
 * @module
 */
import { AsyncLocalStorage } from 'node:async_hooks';
import { PeerwardError } from '../../../shared/errors.js';
import type { GrantContext } from '../api/module-types.js';

/** Ends a peer and a grant that call each other for ever, which no one call's limits would. */
const MAX_NESTING = 100;

/** Small, since whatever a grant starts keeps its context, and so this, for as long as it lives. */
export interface Parent {
  readonly depth: number;
  /** The peers of this call and of those that it is nested in. */
  readonly peers: readonly object[];
  hasEnded: boolean;
}

const uses = new AsyncLocalStorage<{ parent: Parent; context: GrantContext }>();

export function runAsGrantOf<Result>(parent: Parent, context: GrantContext, grant: () => Result): Result {
  return uses.run({ parent, context }, grant);
}

/** Of the innermost use of a grant that the running code belongs to. */
export function currentGrantContext(): GrantContext | undefined {
  return uses.getStore()?.context;
}

/** How many unfinished calls the running code is nested in. */
export function nestingDepth(): number {
  const parent = uses.getStore()?.parent;
  return parent && !parent.hasEnded ? parent.depth + 1 : 0;
}

/** The peers of the unfinished calls that the running code is nested in. */
export function nestingPeers(): readonly object[] {
  const parent = uses.getStore()?.parent;
  return parent && !parent.hasEnded ? parent.peers : [];
}

export function checkNesting(depth: number): void {
  if (depth <= MAX_NESTING) return;
  const message = `calls made from grants are nested more than ${MAX_NESTING} deep; look for endless recursion`;
  throw new PeerwardError('ERR_LIMIT', message);
}
