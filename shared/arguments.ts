/**
 * How the arguments of a method cross: as one value.
 * @module
 */

/** Spreading many more than this would overflow the application's stack. */
export const MAX_ARGUMENTS = 10_000;

/** JSON would turn `undefined` in a list into `null`, and a default parameter would then not apply. */
export function packJsonArguments(inputs: unknown[]): object {
  return inputs.includes(undefined) ? { ...inputs, length: inputs.length } : inputs;
}

/** Gives nothing unless `packed` is a list, or what `packJsonArguments` makes of one. */
export function unpackArguments(packed: unknown): unknown[] | undefined {
  const { length } = Object(packed) as { length?: unknown };
  if (typeof packed !== 'object' || typeof length !== 'number' || length > MAX_ARGUMENTS) return undefined;
  return Array.from(packed as ArrayLike<unknown>);
}
