/**
 * The fetch grant in a config, on the command line, over MCP and in the capability graph.
 * @module
 */
import type { FieldPath, SecretReference } from '../../config/types.js';
import { MAX_DURATION_MS } from '../../core/api/option-rules.js';
import { ANY, hideText, HOST, originId } from '../../graph/model/ids.js';
import {
  isPublicKeyword,
  patternsAround,
  PUBLIC,
  wildcardOf,
  withScheme,
} from '../../support/origin-patterns.js';
import type { GrantDescriptor, GrantFacts } from '../descriptor.js';
import { FETCH_OPTIONS, type FetchAllowance, type FetchGrantOptions } from './options.js';

interface FetchSection extends Omit<FetchGrantOptions, 'headers' | 'lookup' | 'onRequest'> {
  headers?: { origin: string; name: string; secret: SecretReference; prefix?: string }[];
}

function originOf(written: string): string {
  if (isPublicKeyword(written)) return PUBLIC;
  const url = withScheme(written);
  const wildcard = URL.canParse(url) ? wildcardOf(new URL(url)) : undefined;
  return wildcard ?? originId(url).slice(HOST.length);
}

/** One digest for each segment of the path, which also covers those before it. An empty list is every path. */
function segmentsOf(url: string): string[] {
  const path = URL.canParse(url) ? new URL(url).pathname : '/';
  const digests: string[] = [];
  for (const segment of path.replace(/\/$/, '').split('/').slice(1)) {
    digests.push(hideText(`${digests.at(-1) ?? ''}/${segment}`));
  }
  return digests;
}

function addAllowance(facts: GrantFacts, entry: string | FetchAllowance, field: FieldPath): void {
  const isText = typeof entry === 'string';
  const origin = originOf(isText ? entry : entry.origin);
  const urls = isText ? [withScheme(entry)] : (entry.paths ?? ['/']).map((path) => withScheme(origin) + path);
  const methods = (isText ? undefined : entry.methods) ?? [ANY];
  facts.edge('connects', HOST + (origin === PUBLIC ? ANY : origin), field);
  for (const scope of urls.map(segmentsOf)) {
    if (!facts.affords(methods.length * (1 + scope.length))) return;
    for (const method of methods) facts.permit('request', `${method.toUpperCase()} ${origin}`, scope, field);
  }
}

/** A header whose origin has no entry of its own goes with the methods and paths of a wider entry. */
function placeOfHeader(origin: string, listed: ReadonlySet<string>): string {
  const entry = patternsAround(origin).find((pattern) => listed.has(pattern)) ?? origin;
  return entry === origin ? origin : `${origin} under ${entry}`;
}

export const FETCH_GRANT: GrantDescriptor<FetchGrantOptions, FetchSection> = {
  name: 'fetch',
  description: 'Gives the code a global fetch.',
  options: FETCH_OPTIONS,
  functions: {
    fetch: ({ hosts }) =>
      `reaches only ${hosts.map((host) => (host === PUBLIC ? 'public addresses' : host)).join(', ')}.`,
  },
  flags: [
    {
      usage: '--allow-net <origins>',
      description: 'let fetch reach these origins, hosts or URL prefixes',
      takesCommas: true,
    },
  ],
  create: async (options) => (await import('../index.js')).fetchGrant(options),

  async optionsFromConfig({ headers = [], ...options }, readSecret) {
    const attached = headers.map(async ({ secret, ...header }, index) => {
      const { name, value } = await readSecret(secret, ['headers', index, 'secret']);
      return { ...header, value, secretName: name };
    });
    return { ...options, headers: await Promise.all(attached) };
  },

  // The call's own timeout ends a request.
  optionsFromFlags: ({ allowNet }) => allowNet && { allow: allowNet, timeoutMs: MAX_DURATION_MS },

  addToGraph({ allow, headers, allowAddresses }, facts) {
    for (const [index, entry] of allow.entries()) addAllowance(facts, entry, ['allow', index]);
    const listed = new Set(allow.map((entry) => originOf(typeof entry === 'string' ? entry : entry.origin)));
    for (const [index, { origin, name, secret }] of headers.entries()) {
      const id = facts.secretEdge('attaches', secret, ['headers', index, 'secret']);
      facts.permit(
        'header',
        `${name.toLowerCase()} for ${placeOfHeader(originOf(origin), listed)}`,
        [id],
        ['headers', index],
      );
    }
    const isOnlyPublic = listed.size === 1 && listed.has(PUBLIC);
    const addressesFor = isOnlyPublic ? 'allowAddresses for public' : 'allowAddresses';
    for (const [index, range] of allowAddresses.entries()) {
      facts.permit('address', addressesFor, [range.trim()], ['allowAddresses', index]);
    }
  },
};
