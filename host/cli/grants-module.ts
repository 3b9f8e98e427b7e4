/**
 * Loads the module named by `--grants`. It is the user's own code, and runs outside the sandbox.
 * @module
 */
import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { messageOf, PeerwardError } from '../../shared/errors.js';
import { isRecord, quote } from '../../shared/options.js';
import type { Grants } from '../core/types.js';

/** What Node and compilers add to a CommonJS module's exports. */
const INTEROP_EXPORTS = ['__esModule', 'module.exports'];

function refuse(path: string, problem: string, cause?: unknown): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', `the grants module ${quote(path)} ${problem}`, { cause });
}

async function importFile(path: string): Promise<Record<string, unknown>> {
  if (!existsSync(path))
    throw refuse(path, 'does not exist; a relative path starts at the working directory');
  try {
    return (await import(pathToFileURL(path).href)) as Record<string, unknown>;
  } catch (cause) {
    if (isRecord(cause) && cause.code === 'ERR_UNKNOWN_FILE_EXTENSION') {
      throw refuse(path, 'is of a kind that this Node cannot import; use a .js, .mjs or .cjs file');
    }
    throw refuse(path, `failed to load: ${messageOf(cause)}`, cause);
  }
}

/** Each named export is a grant or a group of them, and so is each member of a default-exported object. */
export async function loadGrants(path: string): Promise<Grants> {
  const { default: members = {}, ...named } = await importFile(path);
  if (!isRecord(members)) {
    throw refuse(path, 'has a default export that is not an object; export each grant by name');
  }
  // With its prototype kept, the host refuses an instance of a class, whose methods would be lost.
  const grants = Object.create(Object.getPrototypeOf(members) as object | null) as Record<string, unknown>;
  Object.assign(grants, members, named);
  for (const name of INTEROP_EXPORTS) delete grants[name];
  return grants as Grants;
}
