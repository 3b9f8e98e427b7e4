/**
 * Stops `peerward build -o` from overwriting one of the peer's source files.
 * @module
 */
import { readFile, realpath, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { PeerwardError } from '../../shared/errors.js';
import { quote } from '../../shared/options.js';
import { versionOf } from '../bundle/layout.js';
import { isInside, toPath } from '../support/paths.js';

const BUNDLE_EXTENSION = '.peer';

/** A peer may import any file under its root as text, and a bundle does not list all that went into it. */
async function mayBeSource(file: string, peer: string, root?: string): Promise<boolean> {
  const entry = await realpath(toPath(peer)).catch(() => undefined);
  // A built-in peer has no path.
  if (entry === undefined) return false;
  if (entry === file) return true;
  const folder = await realpath(root === undefined ? dirname(toPath(peer)) : toPath(root));
  return isInside(folder, file) && !file.endsWith(BUNDLE_EXTENSION);
}

export async function checkNotSource(output: string, peer: string, root?: string): Promise<void> {
  const existing = await stat(output).catch(() => undefined);
  if (!existing?.isFile() || existing.size === 0) return;
  if (!(await mayBeSource(await realpath(output), peer, root))) return;
  const text = await readFile(output, 'utf8').catch(() => '');
  if (versionOf(text) !== undefined) return;
  const message = `${quote(output)} is not a bundle, and may be one of the peer's source files; pass another name to -o`;
  throw new PeerwardError('ERR_OPTIONS', message);
}
