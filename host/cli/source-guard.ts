/**
 * Keeps a bundle from being written over the files that it was made from.
 * @module
 */
import { readFile, realpath, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { splitBundle } from '../../shared/bundle-format.js';
import { PeerwardError } from '../../shared/errors.js';
import { quote } from '../../shared/options.js';
import { versionOf } from '../bundle/layout.js';
import { isInside, routeFrom } from '../bundle/paths.js';

interface Build {
  peer: string;
  root: string | undefined;
  bundle: string;
}

/** The source map leaves out a file that adds no code, such as one of types, so its name has to tell. */
const SOURCE_NAME = /\.(?:[cm]?[jt]sx?|json|txt)$/i;

function pathOf(place: string): string {
  return place.startsWith('file:') ? fileURLToPath(place) : place;
}

function isInSourceMap(bundle: string, name: string): boolean {
  const { encodedMap = '' } = splitBundle(bundle);
  return Buffer.from(encodedMap, 'base64').includes(JSON.stringify(name));
}

async function mayBeSource(file: string, { peer, root, bundle }: Build): Promise<boolean> {
  const entry = await realpath(pathOf(peer)).catch(() => undefined);
  // A built-in peer has no path.
  if (entry === undefined) return false;
  if (entry === file) return true;
  const folder = await realpath(root === undefined ? dirname(pathOf(peer)) : pathOf(root));
  return isInside(folder, file) && (SOURCE_NAME.test(file) || isInSourceMap(bundle, routeFrom(folder, file)));
}

export async function checkNotSource(output: string, build: Build): Promise<void> {
  const existing = await stat(output).catch(() => undefined);
  if (!existing?.isFile() || existing.size === 0) return;
  if (!(await mayBeSource(await realpath(output), build))) return;
  const text = await readFile(output, 'utf8').catch(() => '');
  if (versionOf(text) !== undefined) return;
  const message = `${quote(output)} is among the peer's source files, and would be lost; give -o another name`;
  throw new PeerwardError('ERR_OPTIONS', message);
}
