/**
 * Takes grants, or `admit`, from a module that a config or `--grants` names. The module runs outside the sandbox,
 * and is imported again once its text has changed.
 * @module
 */
import { readFile, realpath } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import { digestOf } from '../../shared/digest.js';
import { messageOf, PeerwardError } from '../../shared/errors.js';
import { isRecord, quote } from '../../shared/options.js';
import type { Admit, Grants } from '../core/api/types.js';
import { showFile } from '../support/documents/problems.js';

type Exports = Record<string, unknown>;

/** The last import of each file. One that failed has no digest, so that it is tried again. */
const imports = new Map<string, { digest?: string; count: number; exports: Promise<Exports> }>();

const commonJsCache = createRequire(import.meta.url).cache;

/** Node caches each module by its URL forever, so each version gets a URL of its own. */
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
function refuseModule(role: string, path: string, problem: string, cause?: unknown): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', `the ${role} module ${quote(showFile(path))} ${problem}`, {
    cause,
  });
}

async function importUserModule(role: string, path: string): Promise<Exports> {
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
        'has a file type that this version of Node cannot import; use a .js, .mjs or .cjs file',
      );
    }
    throw refuseModule(role, path, `failed to load: ${messageOf(cause)}`, cause);
  }
}

/** What Node and compilers add to a CommonJS module's exports. */
export const INTEROP_EXPORTS = ['__esModule', 'module.exports'];

/** Each named export is a grant or a group of them, and so is each member of a default-exported object. */
export async function loadGrants(path: string): Promise<Grants> {
  const { default: members = {}, ...named } = await importUserModule('grants', path);
  if (!isRecord(members)) {
    throw refuseModule(
      'grants',
      path,
      'has a default export that is not an object; export each grant by name',
    );
  }
  // With its prototype kept, the host refuses an instance of a class, whose methods would be lost.
  const grants = Object.create(Object.getPrototypeOf(members) as object | null) as Record<string, unknown>;
  Object.assign(grants, members, named);
  for (const name of INTEROP_EXPORTS) delete grants[name];
  return grants as Grants;
}

export async function loadAdmit(path: string): Promise<Admit> {
  const exports = await importUserModule('admit', path);
  const admit = exports.admit ?? (isRecord(exports.default) ? exports.default.admit : undefined);
  if (typeof admit !== 'function') throw refuseModule('admit', path, 'must export a function named admit');
  return admit as Admit;
}
