/**
 * The work of one peer that is under way, and its shares of the host's queues.
 * @module
 */
import type { PeerwardError } from '../../../shared/errors.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import type { Backlog, Share } from './backlog.js';
import type { Dispatcher } from './dispatcher.js';
import { Pacer, type Total } from './pacer.js';
import { RunTable } from './run-table.js';

/** While more than this of a peer's arguments and results waits to be decoded, no new call of it starts. */
const MAX_UNDECODED_BYTES = 4 * BYTES_PER_MB;

/** Of all peers together. */
const unopenedFrames: Total = { bytes: 0 };

let lastPeerId = 0;

export class PeerTraffic {
  /** One for each load, even at the same digest. */
  readonly peerId = ++lastPeerId;
  readonly share: Share = { calls: 0, length: 0 };
  readonly framePacer = new Pacer(unopenedFrames);
  readonly decodingPacer = new Pacer();
  /** Its calls that have not ended, or its top level. */
  readonly runs = new RunTable<{ id: number; fail(error: PeerwardError): void }>();

  constructor(
    readonly dispatcher: Dispatcher,
    readonly backlog: Backlog,
  ) {}

  get isBackedUp(): boolean {
    return this.decodingPacer.total.bytes > MAX_UNDECODED_BYTES;
  }
}
