/**
 * The operations that a launched peer offers, and the JSON that `--describe` prints.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { fitsIn, isId } from '../../../shared/wire/fields.js';
import { PROTOCOL_VERSION, type Invocation } from '../../../shared/wire/messages.js';
import type { Peer } from '../../core/api/types.js';

export interface Offer {
  peer: Peer;
  /** The operations that a launcher may call. */
  exposed: readonly string[];
  /** Closes the peer's host. */
  close(): Promise<void>;
}

/** A function has no version of its own. This is also the version of the adaptive context capability. */
const CAPABILITY_VERSION = '1.0.0';

/** The contract's own limit, in bytes, less the line break that follows. */
const MAX_DESCRIPTION_BYTES = 65_535;

export function isOffered({ exposed }: Offer, operation: Invocation['operation']): boolean {
  return exposed.includes(operation.capability_id) && operation.capability_version === CAPABILITY_VERSION;
}

/** JSON text, which is the same for the same code and version of peerward. */
export function describe({ peer, exposed }: Offer, version: string): string {
  const description = JSON.stringify({
    schema_version: 1,
    protocol_version: PROTOCOL_VERSION,
    frame_version: 'LCTXIR02',
    // The contract fixes this name, whichever peer stands behind it.
    engine_id: 'leanctx-intelligence',
    engine_version: version,
    account_required: false,
    entitlement_required: false,
    receipt_authority: 'public_host',
    // No request can name an operation whose name is not an id.
    capabilities: exposed.filter(isId).map((id) => ({ id, version: CAPABILITY_VERSION })),
    local_transports: ['inherited-v1'],
    peer_digest: peer.digest,
  });
  if (fitsIn(description, MAX_DESCRIPTION_BYTES)) return description;
  const message = 'the description is above 65,536 bytes; list fewer operations under "expose" in a config';
  throw new PeerwardError('ERR_LIMIT', message);
}
