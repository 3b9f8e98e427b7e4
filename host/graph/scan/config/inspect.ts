/**
 * Learns a peer's operations, in the sandbox. What the peer or the bundler says of a failure is not repeated,
 * since it could hold anything.
 * @module
 */
import { isDigest } from '../../../../shared/digest.js';
import { buildInside } from '../../../bundle/build.js';
import { MAX_TEXT_BYTES } from '../../../bundle/limits.js';
import type { PeerConfig } from '../../../config/types.js';
import { readInterface } from '../../../registry/interface.js';
import { isAboutTheInput } from '../../../registry/refusal.js';
import { openRegistry } from '../../../registry/registry.js';
import { Sandbox } from '../../../registry/sandbox.js';
import { buildPeer, BUILT_IN_PEERS } from '../../../sources.js';
import { Unreadable, type Folder } from '../folder.js';

export interface InspectedOperation {
  name: string;
  /** Only a registry gives a level other than `declared`. */
  contract?: { grants: readonly string[]; level: 'declared' | 'verified' | 'checked' | 'proved' } | undefined;
}

const NOT_BUILT = 'cannot be built from the files in the scanned folder; see "peerward build"';

const sandbox = new Sandbox();

async function orElse<Result>(problem: string, work: Promise<Result>): Promise<Result> {
  try {
    return await work;
  } catch (error) {
    throw isAboutTheInput(error) ? new Unreadable(problem) : error;
  }
}

/** A package that is installed above the folder, or linked from outside it, must not be run or described. */
async function buildWithin(folder: Folder, from: string, modules?: string[]): Promise<string> {
  // This says why a file cannot be read, in words that may stand in a snapshot.
  await folder.text(from, MAX_TEXT_BYTES);
  const entry = await folder.real(from);
  return (await orElse(NOT_BUILT, buildInside(folder.root, entry, modules))).bundle;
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
  const terms = sandbox.use((worker) => readInterface(worker, bundle));
  return (await orElse('fails to load with no grants; see "peerward run"', terms)).map(
    ({ name, contract }) => ({
      name,
      contract: contract && { grants: contract.grants, level: 'declared' },
    }),
  );
}
