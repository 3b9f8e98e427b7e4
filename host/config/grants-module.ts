/**
 * Takes grants, or `admit`, from a module that a config or `--grants` names.
 * @module
 */
import { isRecord } from '../../shared/options.js';
import type { Admit, Grants } from '../core/api/types.js';
import { importUserModule, refuseModule } from './user-module.js';

/** What Node and compilers add to a CommonJS module's exports. */
const INTEROP_EXPORTS = ['__esModule', 'module.exports'];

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
