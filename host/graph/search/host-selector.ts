/**
 * Hosts have several spellings: `pay.example`, `pay.example:8443` and `https://pay.example`. A selector matches
 * each that could be the same place, so only what both state must agree.
 * @module
 */
import { matcherOf } from '../../support/wildcard.js';

const PARTS = /^(?:([^:/]*):\/\/)?(\[[^\]]*\]|[^:/]*)(?::([^/]*))?/;

const DEFAULT_PORTS = new Map([
  ['http', '80'],
  ['https', '443'],
]);

/** Scheme, name and port. A path is left out, since the graph keeps none. */
function partsOf(host: string): (string | undefined)[] {
  const [, scheme, name = '', port] = PARTS.exec(host.toLowerCase())!;
  return [scheme, name.replace(/\.$/, ''), port ?? DEFAULT_PORTS.get(scheme ?? '')];
}

/** Without scheme, port and path. */
export function hostNameOf(host: string): string {
  return partsOf(host)[1]!;
}

/** Both are what follows `asset:host/`. */
export function hostMatcherOf(pattern: string): (host: string) => boolean {
  const matchers = partsOf(pattern).map((part) => matcherOf(part ?? '*'));
  return (host) => partsOf(host).every((part, at) => part === undefined || matchers[at]!(part));
}
