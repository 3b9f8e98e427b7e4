/**
 * Learns a peer's operations, in the sandbox. What the peer or the bundler says of a failure is not repeated,
 * since it could hold anything.
 * @module
 */
import { isDigest } from '../../../../shared/digest.js';
import { PeerwardError } from '../../../../shared/errors.js';
import { packageNameOf } from '../../../../shared/package-names.js';
import { buildInside } from '../../../bundle/build.js';
import { findPackage } from '../../../bundle/compiler/packages.js';
import { PACKAGE_PREFIX, versionOf } from '../../../bundle/layout.js';
import { MAX_TEXT_BYTES } from '../../../bundle/limits.js';
import type { PeerConfig } from '../../../config/types.js';
import { readInterface } from '../../../registry/interface.js';
import { openRegistry } from '../../../registry/registry.js';
import { FROZEN_START, Sandbox } from '../../../registry/sandbox.js';
import { buildPeer, BUILT_IN_PEERS } from '../../../sources.js';
import { Unreadable, type Folder } from '../folder.js';

export interface InspectedOperation {
  name: string;
  /** Only a registry gives a level other than `declared`. */
  contract?: { grants: readonly string[]; level: 'declared' | 'verified' | 'checked' | 'proved' } | undefined;
}

const NOT_BUILT = 'cannot be built from the files in the scanned folder; see "peerward build"';

/** The bundler's comment above each file of a package. The source map would not do, since it leaves out JSON. */
const PACKAGE_HEADING = new RegExp(`^// peer:${PACKAGE_PREFIX}(.+)`, 'gm');

const sandbox = new Sandbox();

async function orElse<Result>(problem: string, work: Promise<Result>): Promise<Result> {
  try {
    return await work;
  } catch (error) {
    throw error instanceof PeerwardError ? new Unreadable(problem) : error;
  }
}

function packagesIn(bundle: string): Set<string> {
  const names = [...bundle.matchAll(PACKAGE_HEADING)].flatMap(([, file]) => packageNameOf(file!) ?? []);
  return new Set(names.map((name) => name.replace(/~\d+$/, '')));
}

/**
 * With the whole folder as root and no `modules`, the bundler follows no link out of it. It still finds packages
 * that are installed above, so a bundle with one of those is dropped before it runs.
 */
async function buildWithin(folder: Folder, from: string, modules?: string[]): Promise<string> {
  const isBuilt = versionOf(await folder.text(from, MAX_TEXT_BYTES)) !== undefined;
  const entry = await folder.real(from);
  const { bundle } = await orElse(NOT_BUILT, buildInside(folder.root, entry, modules));
  for (const name of isBuilt ? [] : packagesIn(bundle)) {
    const found = findPackage(name, folder.root);
    if (found && !folder.mayRead(found.folder)) throw new Unreadable(NOT_BUILT);
  }
  return bundle;
}

async function bundleOf(folder: Folder, { from, root, modules }: PeerConfig): Promise<string> {
  if (folder.isConfined && !BUILT_IN_PEERS.includes(from)) return buildWithin(folder, from, modules);
  return (await orElse('cannot be built; see "peerward build"', buildPeer(from, { root, modules }))).bundle;
}

async function resolveEntry(folder: Folder, registry: string, cid: string): Promise<InspectedOperation[]> {
  const store = await folder.real(registry).catch((error: Error) => {
    throw new Unreadable(`is in a registry that ${error.message}`);
  });
  const problem = 'does not resolve in the registry; see "peerward registry resolve"';
  const { operations } = await orElse(problem, openRegistry(store).resolve(cid));
  return operations.map(({ name, hasContract, grants, level = 'verified' as const }) => ({
    name,
    contract: hasContract ? { grants, level } : undefined,
  }));
}

export async function inspectPeer(
  folder: Folder,
  peer: PeerConfig,
  registry: string | undefined,
): Promise<InspectedOperation[]> {
  if (isDigest(peer.from)) return resolveEntry(folder, registry!, peer.from);
  const bundle = await bundleOf(folder, peer);
  const terms = sandbox.use((worker) => readInterface(worker, bundle, FROZEN_START));
  return (await orElse('fails to load with no grants; see "peerward run"', terms)).map(
    ({ name, contract }) => ({
      name,
      contract: contract && { grants: contract.grants, level: 'declared' },
    }),
  );
}
