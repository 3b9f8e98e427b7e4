/**
 * Grants that could be taken away.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { isClosed, kindOf, rankOf, type GraphNode, type Snapshot } from '../model/types.js';

const LEDGER = 'source:ledger';

/** The grants that are allowed, and that no receipt shows in use. The snapshot must have been made with a ledger. */
export function unusedGrants({ nodes, edges }: Snapshot): GraphNode[] {
  const uses = edges.filter(
    ({ to, relation, state }) => relation === 'uses' && kindOf(to) === 'grant' && !isClosed(state),
  );
  const used = new Set(uses.filter(({ state }) => rankOf(state) >= rankOf('observed')).map(({ to }) => to));
  if (used.size === 0 && !nodes.some(({ id }) => id === LEDGER)) {
    throw new PeerwardError(
      'ERR_OPTIONS',
      'the snapshot has no receipts to judge by; scan with --ledger <dir>, of a ledger that verifies',
    );
  }
  const allowed = new Set(uses.filter(({ state }) => state === 'allowed').map(({ to }) => to));
  return nodes.filter(({ id }) => allowed.has(id) && !used.has(id));
}
