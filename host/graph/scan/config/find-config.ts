/**
 * Finds the config of a scanned folder, and reads it.
 * @module
 */
import { lstat, realpath } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { PeerwardError } from '../../../../shared/errors.js';
import { readConfig } from '../../../config/read-config.js';
import { CONFIG_NAMES, type Config } from '../../../config/types.js';
import { showFile } from '../../../support/documents/problems.js';
import type { Scan } from '../scan.js';

async function isPresent(path: string): Promise<boolean> {
  return (await lstat(path).catch(() => undefined)) !== undefined;
}

async function namedFile(path: string): Promise<string> {
  if (await isPresent(path)) return join(await realpath(dirname(path)), basename(path));
  throw new PeerwardError(
    'ERR_OPTIONS',
    `${showFile(path)} does not exist; the config's path is relative to the working directory`,
  );
}

async function usualFile({ folder, graph }: Scan): Promise<string | undefined> {
  const found: string[] = [];
  for (const name of CONFIG_NAMES) if (await isPresent(join(folder.root, name))) found.push(name);
  if (found.length === 0)
    graph.remark('no peerward config was read; if the project has one, name it with --config');
  for (const file of found.slice(1)) {
    graph.leftOut(`only ${found[0]} was read; keep one config, or choose with --config`, { file, line: 1 });
  }
  return found[0] && join(folder.root, found[0]);
}

export async function findConfig(scan: Scan, named: string | undefined): Promise<Config | undefined> {
  const path = named === undefined ? await usualFile(scan) : await namedFile(named);
  if (path === undefined) return undefined;
  // A config outside the scanned folder was named by the user, so it is trusted.
  if (scan.folder.mayRead(path) && (await scan.text(path)) === undefined) return undefined;
  try {
    return await readConfig(path);
  } catch (error) {
    scan.invalid('the config', scan.folder.nameOf(path), error);
    return undefined;
  }
}
