/**
 * Compares the permits of one grant in two snapshots.
 * @module
 */
import ipaddr from 'ipaddr.js';
import { patternsAround, PUBLIC } from '../../support/origin-patterns.js';
import { matcherOf } from '../../support/wildcard.js';
import { HIDDEN, type Permit } from '../model/types.js';
import { ANY } from '../model/ids.js';

function rangeOf(text: string): [ipaddr.IPv4 | ipaddr.IPv6, number] | undefined {
  if (ipaddr.isValidCIDR(text)) return ipaddr.parseCIDR(text);
  if (!ipaddr.isValid(text)) return undefined;
  const address = ipaddr.process(text);
  return [address, address.toByteArray().length * 8];
}

function holdsRange(outer: string, inner: string): boolean {
  const [wide, narrow] = [rangeOf(outer), rangeOf(inner)];
  if (!wide || !narrow || wide[0].kind() !== narrow[0].kind()) return false;
  return wide[1] <= narrow[1] && narrow[0].match(wide);
}

/** A pattern that matches another as plain text, stars and all, matches every argument that the other does. */
function holdsPattern(outer: string, inner: string): boolean {
  return inner.startsWith(HIDDEN) ? outer === inner || outer === ANY : matcherOf(outer)(inner);
}

/** Whether the scope `outer` allows all that `inner` does. */
function holds(kind: Permit['kind'], outer: string[], inner: string[]): boolean {
  const [wide = '', narrow = ''] = [outer[0], inner[0]];
  if (kind === 'command') return inner.every((pattern) => outer.some((each) => holdsPattern(each, pattern)));
  if (kind === 'address') return holdsRange(wide, narrow);
  return kind === 'limit' && Number(narrow) <= Number(wide);
}

function keyOf(kind: Permit['kind'], name: string, scope: readonly string[]): string {
  // The last digest of a path stands for the whole path.
  return JSON.stringify([kind, name, kind === 'request' ? scope.slice(-1) : scope]);
}

/** An origin that is an address, or is `localhost`, reaches what `public` does not. */
const MAY_BE_PRIVATE = /:\/\/(?:localhost|[\d.]+|\[.*\])(?::\d+)?$/;

/** The same request, and those with any method or a shorter path. With `byPattern`, also at a wider origin. */
function keysAround({ name, scope }: Permit, byPattern: boolean): string[] {
  const paths = [[], ...scope.map((digest) => [digest])];
  const [method = '', origin = ''] = name.split(' ');
  const wider = patternsAround(origin).filter((each) => each !== PUBLIC || !MAY_BE_PRIVATE.test(origin));
  const names = (byPattern ? wider : [origin]).flatMap((each) => [`${method} ${each}`, `${ANY} ${each}`]);
  return names.flatMap((each) => paths.map((path) => keyOf('request', each, path)));
}

/** Those of `after` that allow something which none of `before` did. `affords` is asked before each comparison. */
export function widerPermits(
  before: Permit[],
  after: Permit[],
  affords: (steps: number) => boolean,
): Permit[] {
  const keys = new Set(before.map(({ kind, name, scope }) => keyOf(kind, name, scope)));
  const scopes = new Map<string, string[][]>();
  for (const { kind, name, scope } of before) {
    const key = keyOf(kind, name, []);
    if (!scopes.has(key)) scopes.set(key, []);
    scopes.get(key)!.push(scope);
  }
  // An entry of its own can give an origin a secret header or a private address that a pattern did not.
  const byPattern = !after.some(({ kind }) => kind === 'header' || kind === 'address');
  const wasAllowed = (permit: Permit): boolean => {
    const { kind, name, scope } = permit;
    if (kind === 'request') return keysAround(permit, byPattern).some((key) => keys.has(key));
    if (keys.has(keyOf(kind, name, scope))) return true;
    const candidates = scopes.get(keyOf(kind, name, [])) ?? [];
    // Once the steps run out the diff fails as incomplete, so the rest is not reported as wider.
    return candidates.some((old) => !affords(1 + old.length * scope.length) || holds(kind, old, scope));
  };
  return after.filter((permit) => !wasAllowed(permit));
}

export function describePermit({ kind, name, scope }: Permit): string {
  switch (kind) {
    case 'request':
      return `allows ${name.replace(/^\* /, 'every method at ')}, on ${scope.length === 0 ? 'every path' : 'more paths'}`;
    case 'command':
      return `runs ${name} with ${scope.includes(ANY) ? 'any arguments' : `the arguments ${JSON.stringify(scope)}`}`;
    case 'address':
      return `connects to the private address ${scope.join()}`;
    case 'header':
      return `attaches ${scope.join()} as the header ${name}`;
    case 'egress':
      return `lets a command ask for ${name}`;
    case 'variable':
      return `gives commands a new value in the variable ${name}`;
    case 'limit':
      return `raises ${name} to ${scope.join()}`;
  }
}
