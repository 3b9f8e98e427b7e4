/**
 * The seam between the host and whatever turns a content id into verified code.
 * @module
 */
import type { ProvedOperation } from '../../../shared/contract-texts.js';

/** With no contract it may use no grant. */
export interface VerifiedOperation {
  name: string;
  contract?: { grants: readonly string[] } | undefined;
}

/** What was found true of a bundle. It outranks whatever the top level says at a later load. */
export interface Verified {
  operations: readonly VerifiedOperation[];
  proved: ProvedOperation[];
}

export interface Resolved extends Verified {
  bundle: string;
  digest: string;
}

export interface Resolver {
  /** Rejects unless the entry passes every check now. */
  resolve(cid: string): Promise<Resolved>;
}

const resolvers = new WeakMap<object, Resolver>();

/** Makes `registry` a value for the `registry` option, and shows its user nothing of the seam. */
export function withResolver<Registry extends object>(registry: Registry, resolver: Resolver): Registry {
  resolvers.set(registry, resolver);
  return registry;
}

export function resolverOf(registry: unknown): Resolver | undefined {
  return resolvers.get(registry as object);
}
