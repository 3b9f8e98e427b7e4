/**
 * Imports a module of the user's own, which runs outside the sandbox, and imports it anew once its text has changed.
 * @module
 */
import { readFile, realpath } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import { digestOf } from '../../shared/digest.js';
import { messageOf, PeerwardError } from '../../shared/errors.js';
import { isRecord, quote } from '../../shared/options.js';
import { showFile } from '../support/documents/problems.js';

type Exports = Record<string, unknown>;

/** The last import of each file. One that failed has no digest, so that it is tried again. */
const imports = new Map<string, { digest?: string; count: number; exports: Promise<Exports> }>();

const commonJsCache = createRequire(import.meta.url).cache;

/** Node keeps each module for good under its URL, so each version gets a URL of its own. */
function importVersion(file: string, digest: string): Promise<Exports> {
  const last = imports.get(file);
  if (last?.digest === digest) return last.exports;
  const url = pathToFileURL(file);
  const count = (last?.count ?? 0) + 1;
  if (last) {
    url.search = `version=${count}`;
    delete commonJsCache[file];
  }
  const next = { digest: digest as string | undefined, count, exports: import(url.href) as Promise<Exports> };
  next.exports.catch(() => (next.digest = undefined));
  imports.set(file, next);
  return next.exports;
}

/** `role` says what the module is for, such as `grants`. */
export function refuseModule(role: string, path: string, problem: string, cause?: unknown): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', `the ${role} module ${quote(showFile(path))} ${problem}`, {
    cause,
  });
}

export async function importUserModule(role: string, path: string): Promise<Exports> {
  const file = await realpath(path).catch(() => undefined);
  if (file === undefined) {
    const start = isAbsolute(path) ? '' : '; a relative path starts at the working directory';
    throw refuseModule(role, path, `does not exist${start}`);
  }
  try {
    return await importVersion(file, digestOf(await readFile(file)));
  } catch (cause) {
    if (isRecord(cause) && cause.code === 'ERR_UNKNOWN_FILE_EXTENSION') {
      throw refuseModule(
        role,
        path,
        'is of a kind that this Node cannot import; use a .js, .mjs or .cjs file',
      );
    }
    throw refuseModule(role, path, `failed to load: ${messageOf(cause)}`, cause);
  }
}
