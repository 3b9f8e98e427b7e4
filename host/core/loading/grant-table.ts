/**
 * The grants of one peer, by their full names. It is taken once, at load, so later changes to the
 * application's object grant nothing.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { isRecord, quote } from '../../../shared/options.js';
import { isId } from '../../../shared/wire/fields.js';
import type { PeerSpec } from '../../../shared/worker-messages.js';
import { idempotentGrantIn, traitsOf, type GrantTraits } from '../seams/grant-traits.js';
import { methodOf, type GrantedMethod } from '../seams/methods.js';
import type { GrantContext } from '../api/types.js';

export interface GrantFunction {
  (input: unknown, context: GrantContext): unknown;
  readonly traits?: GrantTraits | undefined;
  readonly isReader?: boolean | undefined;
  readonly isIdempotent?: boolean | undefined;
  /** Present if `methods` made it. Its input is then the list of the peer's arguments. */
  readonly method?: GrantedMethod | undefined;
}

export type GrantTable = ReadonlyMap<string, GrantFunction>;

/** Also ends the walk of an object that contains itself. */
export const MAX_GROUP_DEPTH = 4;

function refuse(name: string, problem: string): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', `the grant ${quote(name)} ${problem}`);
}

export function grantOfMethod(method: GrantedMethod): GrantFunction {
  return Object.assign((inputs: unknown) => method.run(...(inputs as unknown[])), { method });
}

function bound(grant: GrantFunction, group: object): GrantFunction {
  const original = idempotentGrantIn(grant) as GrantFunction | undefined;
  if (original) return Object.assign(bound(original, group), { isIdempotent: true });
  const method = methodOf(grant);
  if (method) return grantOfMethod(method);
  const traits = traitsOf(grant);
  return Object.assign(grant.bind(group), { traits, isReader: traits?.readers?.includes(grant) });
}

function collect(group: Record<string, unknown>, path: string[], table: Map<string, GrantFunction>): void {
  for (const [key, member] of Object.entries(group)) {
    const memberPath = [...path, key];
    const name = memberPath.join('.');
    if (key === '' || key.includes('.') || !isId(name)) {
      throw refuse(
        isId(name) ? name : '(invalid)',
        'needs a name of 1 to 256 bytes with no dot; to group grants, nest them in an object',
      );
    }
    if (typeof member === 'function') table.set(name, bound(member as GrantFunction, group));
    else if (member === undefined) continue;
    else if (!isRecord(member)) throw refuse(name, 'must be a function, or an object of functions');
    else if (memberPath.length > MAX_GROUP_DEPTH)
      throw refuse(name, `is more than ${MAX_GROUP_DEPTH} groups deep`);
    else if (hasMethodsOfAClass(member))
      throw refuse(
        name,
        'is an instance of a class; list the functions to grant, with methods(object, names)',
      );
    else collect(member, memberPath, table);
  }
}

/** Such methods are not its own, so they would be left out without a word. */
export function hasMethodsOfAClass(group: object): boolean {
  const prototype = Object.getPrototypeOf(group) as object | null;
  return prototype !== null && Object.getPrototypeOf(prototype) !== null;
}

export function grantTableOf(grants: object | undefined): GrantTable {
  const table = new Map<string, GrantFunction>();
  if (grants && hasMethodsOfAClass(grants)) {
    throw new PeerwardError(
      'ERR_OPTIONS',
      'grants is an instance of a class; list the functions to grant, with methods(object, names)',
    );
  }
  collect((grants ?? {}) as Record<string, unknown>, [], table);
  return table;
}

export function methodNamesIn(table: GrantTable): PeerSpec['methods'] {
  const names = [...table].filter(([, { method }]) => method).map(([name]) => name);
  return names.length > 0 ? names : undefined;
}

/** Those of each built-in grant in the table, once. */
export function traitsIn(table: GrantTable): GrantTraits[] {
  return [...new Set([...table.values()].flatMap(({ traits }) => traits ?? []))];
}

/** The globals that the table's grants provide, each with its grant. Of several, the one with the global's name, or else the first. */
export function globalsIn(table: GrantTable): PeerSpec['globals'] {
  const globals: PeerSpec['globals'] = {};
  for (const [name, { traits }] of table) {
    const global = traits?.global;
    if (global !== undefined && (name === global || !(global in globals))) globals[global] = name;
  }
  return globals;
}
