/**
 * What the host knows of a built-in grant beyond its functions. It is kept beside the grant, where no
 * user's object can claim it.
 * @module
 */

/** What a grant lets a peer reach, as plain data. */
export interface Reach {
  /** Origins, or for a command the hosts that it was granted. */
  hosts: string[];
  folders: { path: string; write: boolean }[];
  commands: string[];
  /** Names, never values. */
  secrets: string[];
}

export interface GrantTraits {
  reach: Reach;
  /** Awaited at each load, which fails if the grant cannot be applied. */
  prepare?(): Promise<void>;
  /** Values that must not show in logs or errors. */
  secretValues?: readonly string[];
  /** Its functions that change nothing. The peer may catch a refusal of their results, since a retry is harmless. */
  readers?: readonly object[];
  /** The peer gets a global of this name, which uses the grant. */
  global?: string;
}

const traitsByFunction = new WeakMap<object, GrantTraits>();

/** Marks a grant, or each member of a group, so that the mark survives taking the group apart. */
export function withTraits<Grant extends object>(grant: Grant, traits: GrantTraits): Grant {
  for (const member of [grant, ...(Object.values(grant) as object[])]) traitsByFunction.set(member, traits);
  return grant;
}

const originals = new WeakMap<object, object>();

/** Marks `wrapper` as standing for `grant`, and as safe to run again with the same `useId`. */
export function markIdempotent(wrapper: object, grant: object): void {
  originals.set(wrapper, grant);
}

/** The grant that was marked, if this is its wrapper. */
export function idempotentGrantIn(wrapper: object): object | undefined {
  return originals.get(wrapper);
}

export function traitsOf(grant: object): GrantTraits | undefined {
  return traitsByFunction.get(grant);
}
