/**
 * Keeps a peer on the threads that hold its snapshot. On any other thread its top level must run again, and the
 * second snapshot takes memory from other peers. So a peer spreads only when waiting has cost more than that.
 * @module
 */
import type { PeerSpec } from '../../../shared/worker-messages.js';

/** A call does not wait for a thread whose turn has gone on for this long since it was found to be a long one. */
export const MAX_WAIT_BEHIND_TURN_MS = 10;

/** Roughly how many characters of a bundle the engine compiles in a millisecond. */
const COMPILED_PER_MS = 4000;

/** A waiting call is offered to an idle thread every few milliseconds. Of a longer gap, only this much counts as waiting. */
const MAX_GAP_MS = 15;

/** Waiting is forgotten at this rate, so it adds up only for a peer whose calls wait for more than this share of the time. */
const FORGOTTEN_SHARE = 0.1;

/** What this needs to know of a thread. */
interface Holder {
  readonly isIdle: boolean;
  holds(peer: number): boolean;
  /** How long a peer's code has been running since its turn was found to be a long one. */
  runningMs(): number;
}

function rebuildMs({ code, topLevel }: PeerSpec): number {
  return code.length / COMPILED_PER_MS + topLevel.cpuMs;
}

export class Affinity {
  /** By peer: the time during which a thread has stood idle while its calls waited for another. */
  readonly #waits = new Map<number, { totalMs: number; notedAt: number }>();

  /** Whether `lane`, which has no snapshot of the peer, should leave its new calls to the lanes that have one. */
  mustLeave(lane: Holder, spec: PeerSpec, lanes: readonly Holder[]): boolean {
    const holders = lanes.filter((each) => each.holds(spec.id));
    if (holders.length === 0) return false;
    if (!lane.isIdle || holders.some((each) => each.isIdle)) return true;

    if (holders.every((each) => each.runningMs() >= MAX_WAIT_BEHIND_TURN_MS)) return false;
    // Twice, so that the wait for one thread's rebuild does not start the next on another.
    return this.#noteWait(spec.id, performance.now()) < 2 * rebuildMs(spec);
  }

  forget(peer: number): void {
    this.#waits.delete(peer);
  }

  /** Gives the length of the wait so far. */
  #noteWait(peer: number, now: number): number {
    const earlier = this.#waits.get(peer);
    const gapMs = now - (earlier?.notedAt ?? now);
    const totalMs = Math.max(
      0,
      (earlier?.totalMs ?? 0) + Math.min(gapMs, MAX_GAP_MS) - FORGOTTEN_SHARE * gapMs,
    );
    this.#waits.set(peer, { totalMs, notedAt: now });
    return totalMs;
  }
}
