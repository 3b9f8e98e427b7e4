/**
 * What a host and a worker say in a session: the pool seam's own commands and events, and a little more.
 * @module
 */
import { Packr } from 'msgpackr';
import type { Isolation } from '../../../shared/receipt.js';
import type {
  CallCommand,
  LoadCommand,
  PeerSpec,
  ResumeCommand,
  RunEvent,
} from '../../../shared/worker-messages.js';

export type RemoteCommand = Omit<LoadCommand, 'spec'> | CallCommand | ResumeCommand;

export type ToWorker =
  | RemoteCommand
  /** Comes before a peer's first command, and again once its top level has run. The spec has no code. */
  | { type: 'define'; spec: PeerSpec; isolation: Isolation }
  | { type: 'bundle'; digest: string; bundle: string }
  | { type: 'cancel'; run: number }
  | { type: 'forget'; peer: number }
  /** Asks for the runs that are waiting for a slot. It is always answered, with `returned`. */
  | { type: 'recall' }
  | { type: 'bye' };

export type ToHost =
  | RunEvent
  | { type: 'want'; digest: string }
  | { type: 'returned'; runs: number[] }
  /** How many of the worker's slots other hosts leave free. */
  | { type: 'free'; slots: number }
  | { type: 'draining' }
  /** `reason` says what the host did. */
  | { type: 'bye'; reason: string };

export const packer = new Packr({ useRecords: false, variableMapSize: true });

function hasFreeText(message: ToWorker | ToHost): boolean {
  if (message.type === 'resume') return message.deliveries.some(({ kind }) => kind === 'failure');
  return message.type === 'log' || message.type === 'failed';
}

/** Free text goes as JSON: it may hold a lone surrogate, which UTF-8 would lose. */
export function packMessage(message: ToWorker | ToHost): Buffer {
  return packer.pack(hasFreeText(message) ? JSON.stringify(message) : message);
}

export function unpackMessages(bytes: Uint8Array): unknown[] {
  const values = packer.unpackMultiple(bytes) as unknown[];
  return values.map((value) => (typeof value === 'string' ? (JSON.parse(value) as unknown) : value));
}
