/**
 * Members of a Node module that live in another lazy module, which is installed only when one is read.
 * @module
 */

/** Each member can be assigned to, like a plain property. */
export function withLazyMembers<Owner extends object>(
  owner: Owner,
  members: Record<string, () => unknown>,
): Owner {
  for (const [name, get] of Object.entries(members)) {
    Object.defineProperty(owner, name, {
      enumerable: true,
      configurable: true,
      get,
      set(this: object, value: unknown) {
        Object.defineProperty(this, name, { value, enumerable: true, writable: true, configurable: true });
      },
    });
  }
  return owner;
}

/** For members that are the globals of the same names. */
export function fromGlobals(...names: string[]): Record<string, () => unknown> {
  return Object.fromEntries(names.map((name) => [name, (): unknown => Reflect.get(globalThis, name)]));
}
