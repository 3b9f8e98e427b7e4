/**
 * Turns what `host.load` was given into a bundle. The registry is large, so it is imported only when needed.
 * @module
 */
import { parse } from 'node:path';
import { warningsThatApply } from './support/absent-globals.js';
import { PeerwardError } from '../shared/errors.js';
import { aString, checkOptions, isRecord, quote, suggest, type Rules } from '../shared/options.js';
import { isId } from '../shared/wire/fields.js';
import type { PeerSpec } from '../shared/worker-messages.js';
import * as bundler from './bundle/build.js';
import { refuseProvided } from './bundle/memory-sources.js';
import { readBundle } from './bundle/stored.js';
import type { BuildOptions, BuiltPeer, PeerSource } from './bundle/types.js';
import { LOAD_RULES } from './core/api/option-rules.js';
import { emitWarning } from './support/process-warning.js';
import { resolverOf, type Bundled, type Resolver } from './core/seams/resolver.js';
import type { LoadOptions, LoadSource } from './core/api/types.js';
import { importLazyEntry, lazily } from './support/lazy-load.js';
import { shippedFile } from './support/start-failure.js';
import type * as Registry from './registry/registry.js';

const BUILT_IN_PREFIX = 'peerward:';
export const BUILT_IN_PEERS = ['peerward:intelligence'];

const UNNAMED = 'peer';

const CONTENT_ID_START = /^sha256:/i;

const BUILT_RULES: Rules<BuiltPeer> = {
  bundle: aString,
  digest: LOAD_RULES.digest,
  warnings: { accepts: Array.isArray, expected: 'an array' },
};

/**
 * Bundles a module and everything that it imports into one text, without running it. You can store the result
 * and load it later. `host.load` does this for you, so call it only to build ahead of time or to read the
 * warnings. It rejects with `ERR_LOAD` if the source has an error, and returns an existing bundle unchanged.
 *
 * ```js
 * const built = await buildPeer('./pricing.ts');
 * const peer = await host.load(built);
 * ```
 */
export async function buildPeer(from: PeerSource, options?: BuildOptions): Promise<BuiltPeer> {
  return await bundler.buildPeer(placeOf(from), options);
}

export { buildScript } from './bundle/build.js';

/** A built-in peer is a bundle that ships beside this file. */
function placeOf(from: PeerSource): PeerSource {
  if (typeof from !== 'string' || !from.startsWith(BUILT_IN_PREFIX)) return from;
  if (!BUILT_IN_PEERS.includes(from)) {
    throw new PeerwardError(
      'ERR_OPTIONS',
      `there is no peer ${quote(from)}; ${suggest(from, BUILT_IN_PEERS)}`,
    );
  }
  return shippedFile(`${from.slice(BUILT_IN_PREFIX.length)}.peer`);
}

function nameOf(from: PeerSource): string {
  const place = placeOf(from);
  const name = typeof place === 'string' || place instanceof URL ? parse(String(place)).name : UNNAMED;
  return isId(name) ? name : UNNAMED;
}

/** Takes what `buildPeer` resolved to, or its bundle alone. Its warnings are the caller's to show. */
function readBuilt(from: Extract<LoadSource, { bundle: string }>): BuiltPeer {
  checkOptions({ ...from, bundle: from.bundle ?? '' }, BUILT_RULES, 'host.load');
  const built = readBundle(from.bundle);
  if (from.digest !== undefined && from.digest !== built.digest) {
    const message = `the bundle has the digest ${built.digest}, not the ${from.digest} that came with it; build it again`;
    throw new PeerwardError('ERR_LOAD', message, { fault: 'caller' });
  }
  return built;
}

/** It may still be malformed, which is the registry's to say. */
export function isContentId(from: unknown): from is `sha256:${string}` {
  return typeof from === 'string' && CONTENT_ID_START.test(from);
}

const importRegistry = lazily(() => importLazyEntry<typeof Registry>('registry-resolver'));

async function resolverFor(registry: LoadOptions['registry']): Promise<Resolver> {
  const given = resolverOf(registry);
  if (given) return given;
  const { resolverAt } = await importRegistry();
  return resolverAt(registry as string | URL | undefined);
}

export async function resolveSource(
  from: LoadSource,
  { root, modules, provide, registry }: LoadOptions,
  globals: PeerSpec['globals'],
): Promise<Bundled & { name: string }> {
  if (isContentId(from) || (isRecord(from) && 'bundle' in from)) refuseProvided(provide);
  if (isContentId(from)) return { ...(await (await resolverFor(registry)).resolve(from)), name: UNNAMED };
  if (registry !== undefined) {
    const problem = 'registry is only for a content id ("sha256:…"), and would not verify this source';
    throw new PeerwardError('ERR_OPTIONS', `host.load: ${problem}; leave it out`);
  }
  if (isRecord(from) && 'bundle' in from) {
    return { ...readBuilt(from), name: UNNAMED };
  }
  const built = await buildPeer(from, { root, modules, provide });
  const name = nameOf(from);
  for (const warning of warningsThatApply(built.warnings, 'fetch' in globals))
    emitWarning(`${name}: ${warning}`);
  return { ...built, name };
}
