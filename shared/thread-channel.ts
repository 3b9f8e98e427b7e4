/**
 * How the host and one sandbox thread talk: commands in batches over a port, and a few shared words
 * that work while the thread is too busy to listen.
 * @module
 */
import type { ProfileName } from './receipt.js';
import type { Command, PeerSpec } from './worker-messages.js';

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
  /** The number of the last batch that the thread has safely stored. */
  received: 4,
} as const;

export const CONTROL_WORDS = Object.keys(Control).length;

/** Tickets, and the numbers of batches, count up from 1 and start again before they would overflow a shared word. */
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

/** A call without its keys, which cost more to copy between threads than their values. */
type PackedCall = [
  previous: number,
  run: number,
  peer: number,
  budgetMs: number,
  now: number,
  seed: string,
  operation: string,
  input: string,
  requestDigest: string,
  profile: ProfileName,
  envelopeBytes: number,
  isUrgent: boolean,
  timeOrigin: number | undefined,
  deadline: number | undefined,
];

export type Packed = ThreadMessage | PackedCall;

/**
 * A timeout can stop the thread while it reads a batch, which is then lost. So batches are numbered, and the
 * host keeps each until the thread has stored it.
 */
export type Batch = [number: number, messages: Packed[]];

export function pack(message: ThreadMessage): Packed {
  if (message.type !== 'command' || message.command.type !== 'call') return message;
  const {
    run,
    peer,
    budgetMs,
    now,
    seed,
    operation,
    input,
    requestDigest,
    profile,
    envelopeBytes,
    isUrgent,
    timeOrigin,
    deadline,
  } = message.command;
  return [
    message.previous,
    run,
    peer,
    budgetMs,
    now,
    seed,
    operation,
    input,
    requestDigest,
    profile,
    envelopeBytes,
    isUrgent,
    timeOrigin,
    deadline,
  ];
}

export function unpack(packed: Packed): ThreadMessage {
  if (!Array.isArray(packed)) return packed;
  const [
    previous,
    run,
    peer,
    budgetMs,
    now,
    seed,
    operation,
    input,
    requestDigest,
    profile,
    envelopeBytes,
    isUrgent,
    timeOrigin,
    deadline,
  ] = packed;
  return {
    type: 'command',
    previous,
    command: {
      type: 'call',
      run,
      peer,
      budgetMs,
      now,
      seed,
      operation,
      input,
      requestDigest,
      profile,
      envelopeBytes,
      isUrgent,
      timeOrigin,
      deadline,
    },
  };
}

/**
 * Bytes of parked heaps, over all threads, past which new calls stay in the queue. A waiting call holds
 * only what it changed, so this is thousands of ordinary calls.
 */
export const PARKING_BUDGET_BYTES = 256 * 1024 * 1024;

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
}
