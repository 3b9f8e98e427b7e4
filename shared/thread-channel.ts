/**
 * How the host and one sandbox thread talk: commands in batches over a port, and a few shared words
 * that work while the thread is too busy to listen.
 * @module
 */
import type { CallCommand, Command, PeerSpec } from './worker-messages.js';

/** Indexes into `ThreadLink.control`. */
export const Control = {
  /** Counts the batches sent, so that the thread can sleep on it. */
  batches: 0,
  /**
   * The last ticket that is spoken for. The thread raises it by one to start a command; the host raises
   * it to the last ticket that it sent, to take back every command that has not started.
   */
  claimed: 1,
  /** The ticket whose turn is running a peer's code now, or 0. */
  running: 2,
  /** The ticket whose turn should stop. */
  aborted: 3,
  /** What the thread's snapshots take. */
  snapshotKib: 4,
  /** How often it has run a top level again, because it had no snapshot of the peer. */
  rebuilds: 5,
  /** The system's id of the thread, by which the host reads its processor time, or 0. */
  threadId: 6,
} as const;

export const CONTROL_WORDS = Object.keys(Control).length;

/** Tickets count up from 1 and start again before they would overflow a shared word. */
export function ticketAfter(ticket: number): number {
  return ticket === 0x7fffffff ? 1 : ticket + 1;
}

export interface Ticketed {
  type: 'command';
  /** The ticket sent before this one. */
  previous: number;
  command: Command;
}

export type ThreadMessage =
  | Ticketed
  /** Comes before a peer's first call on this thread. */
  | { type: 'define'; spec: PeerSpec }
  | { type: 'forget'; peer: number }
  /** The host has ended this run, so its parked heap can go. */
  | { type: 'drop'; run: number };

/** A call travels as its values in this order, since keys cost more than values to copy between threads. */
const CALL_FIELDS = [
  'type',
  'run',
  'peer',
  'budgetMs',
  'cpuBudgetMs',
  'now',
  'seed',
  'operation',
  'input',
  'requestDigest',
  'profile',
  'envelopeBytes',
  'isUrgent',
  'timeOrigin',
  'deadline',
  'limits',
  'streams',
  'speaksJson',
] as const satisfies (keyof CallCommand)[];

type PackedCall = [previous: number, ...values: unknown[]];

export type Packed = ThreadMessage | PackedCall;

export function pack(message: ThreadMessage): Packed {
  if (message.type !== 'command' || message.command.type !== 'call') return message;
  const packed: PackedCall = [message.previous];
  for (const field of CALL_FIELDS) packed.push(message.command[field]);
  return packed;
}

export function unpack(packed: Packed): ThreadMessage {
  if (!Array.isArray(packed)) return packed;
  const call: Partial<Record<keyof CallCommand, unknown>> = {};
  CALL_FIELDS.forEach((field, index) => (call[field] = packed[index + 1]));
  return { type: 'command', previous: packed[0], command: call as CallCommand };
}

/**
 * Bytes of parked heaps, over all threads, past which a peer that has its share of them starts no new call. A waiting call holds
 * only what it changed, so this is thousands of ordinary calls.
 */
export const PARKING_BUDGET_BYTES = 256 * 1024 * 1024;

/** Past this, no peer starts a new call. */
export const PARKING_LIMIT_BYTES = 2 * PARKING_BUDGET_BYTES;

export function parkedBytes(parkedKib: Int32Array): number {
  let total = 0;
  for (let slot = 0; slot < parkedKib.length; slot++) total += Atomics.load(parkedKib, slot);
  return total * 1024;
}

/** What a thread is given when it starts. */
export interface ThreadLink<Port> {
  port: Port;
  control: Int32Array;
  /** The memory of the event ring. */
  events: SharedArrayBuffer;
  /** KiB of parked heaps, one slot for each thread of the host. */
  parkedKib: Int32Array;
  slot: number;
  /** For this thread's snapshots. */
  snapshotBytes: number;
  /** For tests: compares all of the engine's memory with its image around each reset. */
  verifiesResets: boolean;
}
