/**
 * The one writer of RFC 8785 JSON, for whatever is named by its hash.
 * @module
 */
import canonicalize from 'canonicalize';

/** Leaves out members that are `undefined`. Throws on a lone surrogate, a number that is not finite, and a cycle. */
export function canonicalJson(value: unknown): string {
  const text = canonicalize(value);
  if (text === undefined) throw new TypeError(`JSON has no ${typeof value}`);
  return text;
}
