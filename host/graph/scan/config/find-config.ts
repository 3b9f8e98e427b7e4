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
import { showSome } from '../../model/types.js';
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
  for (const file of found.slice(1)) {
    graph.leftOut(`only ${found[0]} was read; keep one config, or choose with --config`, { file, line: 1 });
  }
  return found[0] && join(folder.root, found[0]);
}

function showFiles({ folder }: Scan, paths: string[]): string {
  return showSome(paths.map((path) => JSON.stringify(folder.nameOf(path))));
}

/** A scan that read none of these, or guessed among them, could pass a check that the real config fails. */
function onlyNestedFile(scan: Scan, nested: string[]): string | undefined {
  if (nested.length > 1) {
    throw new PeerwardError(
      'ERR_OPTIONS',
      `the scanned folder has no config at its top and ${nested.length} in subfolders; choose one with --config: ${showFiles(scan, nested)}`,
    );
  }
  if (nested.length === 0) {
    scan.graph.remark('no peerward config was read; if the project has one, name it with --config');
  } else {
    scan.graph.remark(
      `the scanned folder has no config at its top, so the scan used ${showFiles(scan, nested)}; pass --config to confirm it or to name another`,
    );
  }
  return nested[0];
}

function remarkOnSkipped(scan: Scan, chosen: string, nested: string[]): void {
  const real = scan.folder.followLinks(chosen);
  const skipped = nested.filter((path) => scan.folder.followLinks(path) !== real);
  if (skipped.length === 0) return;
  scan.graph.remark(
    `a scan reads one config; to check one that it skipped, scan again with --config: ${showFiles(scan, skipped)}`,
  );
}

/** `nested` has the paths of the configs in subfolders. */
export async function findConfig(
  scan: Scan,
  named: string | undefined,
  nested: string[],
): Promise<Config | undefined> {
  const preferred = named === undefined ? await usualFile(scan) : await namedFile(named);
  const path = preferred ?? onlyNestedFile(scan, nested);
  if (path === undefined) return undefined;
  remarkOnSkipped(scan, path, nested);
  // A config outside the scanned folder was named by the user, so it is trusted.
  if (scan.folder.mayRead(path) && (await scan.text(path)) === undefined) return undefined;
  try {
    return await readConfig(path);
  } catch (error) {
    scan.invalid('the config', scan.folder.nameOf(path), error);
    return undefined;
  }
}
