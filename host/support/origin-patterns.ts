/**
 * Which patterns include an origin. The fetch grant and the capability graph must agree on that.
 * @module
 */

/** Stands for any scheme, name and port, at a public address. */
export const PUBLIC = 'public';

const ORIGIN_PARTS = /^(https?:\/\/)([^:]+)(:\d+)?$/;

/** A name with no empty label, or a wildcard above one. */
const NAME_OR_WILDCARD = /^(?:\*\.)?[\w-]+(?:\.[\w-]+)*$/;

/** DNS has no longer name. */
const LONGEST_NAME = 253;

export function isPublicKeyword(written: string): boolean {
  return written.trim().toLowerCase() === PUBLIC;
}

/**
 * The wildcards that include an origin or another wildcard, the narrowest first. For `https://a.b.example:8443` they
 * are `https://*.b.example:8443` and `https://*.example:8443`. `origin` is as the URL parser writes it.
 */
export function wildcardsAround(origin: string): string[] {
  const [, scheme = '', name = '', port = ''] = ORIGIN_PARTS.exec(origin) ?? [];
  if (name.length > LONGEST_NAME || !NAME_OR_WILDCARD.test(name)) return [];
  const labels = name.split('.');
  const wildcards = labels.slice(1).map((_, at) => `${scheme}*.${labels.slice(at + 1).join('.')}${port}`);
  return wildcards.filter((wildcard) => wildcard !== origin);
}

/** The origin itself, and then every pattern that includes it, the narrowest first. */
export function patternsAround(origin: string): string[] {
  return [origin, ...wildcardsAround(origin), PUBLIC];
}

/** A bare host means https. */
export function withScheme(typed: string): string {
  return typed.includes('://') ? typed : `https://${typed.trim()}`;
}

/** `example.com.` is another spelling of `example.com`. */
export function withoutFinalDot(url: URL): URL {
  const plain = new URL(url);
  plain.hostname = url.hostname.replace(/(?<=[^.])\.$/, '');
  return plain;
}

/** The origin of a URL whose host is `*.` and a name, in the spelling of `wildcardsAround`. */
export function wildcardOf(url: URL): string | undefined {
  const { hostname, origin } = withoutFinalDot(url);
  return hostname.startsWith('*.') && NAME_OR_WILDCARD.test(hostname) ? origin : undefined;
}
