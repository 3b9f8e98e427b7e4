/**
 * Holds the bytecode of the lazy modules, and chooses which of them to load into a peer's snapshot.
 * @module
 */
import { readFileSync } from 'node:fs';
import type { PeerSpec } from '../../shared/worker-messages.js';
import { LAZY_MODULES, MODULE_INDEX } from '../runtime/lazy-modules/index.js';

/** Under a smaller limit, a lazy module that is named but never used could cost a peer the memory that it needs. */
const MIN_PRELOAD_MB = 8;

const bytecodes = new Map<string, Uint8Array>();

/** Read at the start, so that no call depends on the worker having a free file descriptor. */
for (const name of Object.keys(LAZY_MODULES)) {
  bytecodes.set(name, readFileSync(new URL(`./guest/${name}.bytecode`, import.meta.url)));
}

const GLOBAL_NAMES = Object.keys(MODULE_INDEX.globals).join('|');

/** A global counts where it is called, constructed, extended or has a member read, and not in `typeof Buffer`. */
const GLOBAL_USE = new RegExp(
  `\\b(${GLOBAL_NAMES})(?:\\(|\\??\\.\\w)|\\b(?:new|extends) (${GLOBAL_NAMES})\\b`,
  'g',
);

const NODE_MODULE_USE = /"(node:[\w/]+)"/g;

export function moduleBytecode(moduleName: string): Uint8Array {
  return bytecodes.get(moduleName) as Uint8Array;
}

/** The lazy modules worth putting in a bundle's snapshot. Any other is loaded by each call that touches it. */
export function modulesToPreload({ code, limits }: PeerSpec): string[] {
  if (limits.memoryMb < MIN_PRELOAD_MB) return [];
  const used = new Set<string | undefined>();
  for (const [, first, second] of code.matchAll(GLOBAL_USE))
    used.add(MODULE_INDEX.globals[first ?? second ?? '']);
  for (const [, specifier = ''] of code.matchAll(NODE_MODULE_USE))
    used.add(MODULE_INDEX.nodeModules[specifier]);
  return Object.keys(LAZY_MODULES).filter((name) => used.has(name) || LAZY_MODULES[name]?.usedBy?.test(code));
}
