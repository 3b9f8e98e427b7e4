/**
 * Holds the bytecode of the lazy modules, and chooses which of them to load into a peer's snapshot.
 * @module
 */
import { readFileSync } from 'node:fs';
import type { PeerSpec } from '../../shared/worker-messages.js';
import { LAZY_GLOBALS, LAZY_MODULES, type LazyModuleName } from '../guest/quickjs/lazy-modules.js';

/** Under a smaller limit, a lazy module that is named but never used could cost a peer the memory that it needs. */
const MIN_PRELOAD_MB = 8;

const MODULES = LAZY_MODULES.map((name) => ({
  name,
  mention: new RegExp(`\\b(?:${(name === 'format' ? ['console'] : LAZY_GLOBALS[name]).join('|')})\\b`),
  bytecode: readFileSync(new URL(`./guest/${name}.bytecode`, import.meta.url)),
}));

export function moduleBytecode(moduleName: LazyModuleName): Uint8Array {
  return MODULES.find(({ name }) => name === moduleName)?.bytecode as Uint8Array;
}

/** The lazy modules worth putting in a bundle's snapshot. Any other is loaded by each call that touches it. */
export function modulesToPreload({ code, limits, globals }: PeerSpec): LazyModuleName[] {
  if (limits.memoryMb < MIN_PRELOAD_MB) return [];
  const offered = MODULES.filter(({ name }) => name !== 'fetch' || globals.fetch !== undefined);
  return offered.filter(({ mention }) => mention.test(code)).map(({ name }) => name);
}
