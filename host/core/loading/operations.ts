/**
 * A peer's operations, and the grants that each may use. The list is written in the sandbox, so it is checked.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { isRecord, quote } from '../../../shared/options.js';
import { isId } from '../../../shared/wire/fields.js';
import type { GrantTable } from './grant-table.js';

/** By name, the grants and groups that each declares. One that declares nothing may use all. */
export type OperationTable = ReadonlyMap<string, ReadonlySet<string> | undefined>;

/** These bound what the host keeps for each peer. */
const MAX_OPERATIONS = 10_000;
const MAX_DECLARED_GRANTS = 1000;

/** An entry of a top level's list is a name, or a description that has one. */
export function nameIn(entry: unknown): unknown {
  return isRecord(entry) ? entry.name : entry;
}

function readGrants(operation: string, grants: unknown): ReadonlySet<string> | undefined {
  if (grants === undefined) return undefined;
  if (Array.isArray(grants) && grants.length <= MAX_DECLARED_GRANTS && grants.every(isId))
    return new Set(grants);
  const expected = `at most ${MAX_DECLARED_GRANTS} names of up to 256 bytes, with no control character`;
  throw new PeerwardError('ERR_LOAD', `the grants of ${quote(operation)} must be ${expected}`);
}

export function readOperations(listed: unknown[]): OperationTable {
  const operations = new Map<string, ReadonlySet<string> | undefined>();
  for (const entry of listed) {
    const name = nameIn(entry);
    if (isId(name)) operations.set(name, readGrants(name, isRecord(entry) ? entry.grants : undefined));
  }
  if (operations.size === 0) {
    throw new PeerwardError(
      'ERR_LOAD',
      'the module exports no function; export each operation as a function',
    );
  }
  if (operations.size > MAX_OPERATIONS) {
    throw new PeerwardError(
      'ERR_LOAD',
      `the module exports more than ${MAX_OPERATIONS} functions; export fewer`,
    );
  }
  return operations;
}

/** A grant's own name, and those of the groups that it is in. */
function namesCovering(grant: string): string[] {
  const steps = grant.split('.');
  return steps.map((_, index) => steps.slice(0, index + 1).join('.'));
}

export function covers(declared: ReadonlySet<string> | undefined, grant: string): boolean {
  return declared === undefined || namesCovering(grant).some((name) => declared.has(name));
}

export function checkProvided(operations: OperationTable, grants: GrantTable): void {
  let provided: Set<string> | undefined;
  for (const [operation, declared] of operations) {
    for (const name of declared ?? []) {
      if ((provided ??= new Set([...grants.keys()].flatMap(namesCovering))).has(name)) continue;
      const problem = `${quote(operation)} needs the grant ${quote(name)}, which was not provided`;
      throw new PeerwardError('ERR_LOAD', `${problem}; add it to grants`);
    }
  }
}
