/**
 * The worker's side of the scripts that QuickJS loads on demand.
 * @module
 */
import { readFileSync } from 'node:fs';
import type { PeerSpec } from '../../shared/worker-messages.js';
import { SCRIPT_GLOBALS, SCRIPT_NAMES, type ScriptName } from '../guest/quickjs-scripts.js';

/** Under a smaller limit, a script that is named but never used could cost a peer the memory that it needs. */
const MIN_PRELOAD_MB = 8;

const SCRIPTS = SCRIPT_NAMES.map((name) => ({
  name,
  mention: new RegExp(`\\b(?:${(name === 'format' ? ['console'] : SCRIPT_GLOBALS[name]).join('|')})\\b`),
  bytecode: readFileSync(new URL(`./guest/${name}.bytecode`, import.meta.url)),
}));

export function scriptBytecode(script: ScriptName): Uint8Array {
  return SCRIPTS.find(({ name }) => name === script)?.bytecode as Uint8Array;
}

/** The scripts worth putting in a bundle's snapshot. Any other is loaded by each call that touches it. */
export function scriptsToPreload({ code, limits, fetchGrant }: PeerSpec): ScriptName[] {
  if (limits.memoryMb < MIN_PRELOAD_MB) return [];
  const offered = SCRIPTS.filter(({ name }) => name !== 'fetch' || fetchGrant !== undefined);
  return offered.filter(({ mention }) => mention.test(code)).map(({ name }) => name);
}
