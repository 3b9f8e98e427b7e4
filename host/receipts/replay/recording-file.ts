/**
 * Writes a recording, version 2: a line that names the format, and then a MessagePack map.
 * @module
 */
import { overlay } from '../../../shared/options.js';
import type { Recording } from './recording.js';
import type { Delivery } from '../../../shared/worker-messages.js';
import { packer } from '../store/format.js';

export const RECORDING_VERSION = 2;
export const RECORDING_MARK = 'peerward recording';

// Free text goes as JSON: it may hold a lone surrogate, which UTF-8 would lose.

function packDelivery(delivery: Delivery): object {
  return delivery.kind === 'failure' ? { ...delivery, failure: JSON.stringify(delivery.failure) } : delivery;
}

export function packRecording({ logs, fault, turns, proved, ...rest }: Recording): Buffer {
  const fields = {
    ...rest,
    turns: turns.map((turn) => turn.map(packDelivery)),
    logs: JSON.stringify(logs),
    proved: proved && JSON.stringify(proved),
    fault: fault && JSON.stringify(fault),
  };
  return Buffer.concat([
    Buffer.from(`${RECORDING_MARK} ${RECORDING_VERSION}\n`),
    packer.pack(overlay({}, fields)),
  ]);
}

/** For a bug report: the recording as it is stored, and then its bundle as a second MessagePack value. */
export function withBundle(recording: Buffer, bundle: string): Buffer {
  return Buffer.concat([recording, packer.pack(bundle)]);
}
