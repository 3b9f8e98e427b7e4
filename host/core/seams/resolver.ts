/**
 * The seam between the host and whatever turns a content id into verified code.
 * @module
 */
import type { PeerSpec } from '../../../shared/worker-messages.js';
import type { OperationTable } from '../loading/operations.js';

/** What was found true of a bundle. It outranks whatever the top level says at a later load. */
export interface Verified {
  /** Fields for the worker, which the core passes on unread. */
  spec: Partial<PeerSpec>;
  /** Gives the operations, in place of what the top level has listed. */
  readOperations: (listed: unknown[]) => OperationTable;
}

export interface Bundled {
  bundle: string;
  digest: string;
  verified?: Verified | undefined;
}

export interface Resolver {
  /** Rejects unless the entry passes every check now. */
  resolve(cid: string): Promise<Bundled>;
}

const resolvers = new WeakMap<object, Resolver>();

/** Makes `owner` a value that `host.load` can resolve a content id with, and shows its user nothing of the seam. */
export function withResolver<Owner extends object>(owner: Owner, resolver: Resolver): Owner {
  resolvers.set(owner, resolver);
  return owner;
}

export function resolverOf(owner: unknown): Resolver | undefined {
  return resolvers.get(owner as object);
}
