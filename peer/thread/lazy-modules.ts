/**
 * Holds the bytecode of the lazy modules, and chooses which of them to load into a peer's snapshot.
 * @module
 */
import { readFileSync } from 'node:fs';
import type { PeerSpec } from '../../shared/worker-messages.js';
import type { LazyModule } from '../runtime/lazy-modules/definition.js';
import { LAZY_MODULES } from '../runtime/lazy-modules/index.js';

/** Under a smaller limit, a lazy module that is named but never used could cost a peer the memory that it needs. */
const MIN_PRELOAD_MB = 8;

const bytecodes = new Map<string, Uint8Array>();

/** Read at the start, so that no call depends on the worker having a free file descriptor. */
for (const name of Object.keys(LAZY_MODULES)) {
  bytecodes.set(name, readFileSync(new URL(`./guest/${name}.bytecode`, import.meta.url)));
}

/** A global counts where it is called, constructed, extended or has a member read, and not in `typeof Buffer`. */
function patternsOf({ globals = [], nodeModules = [], usedBy }: LazyModule): RegExp[] {
  const names = globals.join('|');
  const patterns = usedBy ? [usedBy] : [];
  if (names)
    patterns.push(new RegExp(`\\b(?:${names})(?:\\(|\\??\\.\\w)|\\b(?:new|extends) (?:${names})\\b`));
  if (nodeModules.length > 0) patterns.push(new RegExp(`"node:(?:${nodeModules.join('|')})"`));
  return patterns;
}

const USES = Object.entries(LAZY_MODULES).map(([name, module]) => ({ name, patterns: patternsOf(module) }));

export function moduleBytecode(moduleName: string): Uint8Array {
  return bytecodes.get(moduleName) as Uint8Array;
}

/** The lazy modules worth putting in a bundle's snapshot. Any other is loaded by each call that touches it. */
export function modulesToPreload({ code, limits }: PeerSpec): string[] {
  if (limits.memoryMb < MIN_PRELOAD_MB) return [];
  return USES.filter(({ patterns }) => patterns.some((pattern) => pattern.test(code))).map(
    ({ name }) => name,
  );
}
