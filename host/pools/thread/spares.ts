/**
 * Spare threads, which keep a busy peer from holding up a quiet one. When long turns hold all of a pool's usual
 * threads, one more is kept ready. It is for peers whose turns are short, and no peer may take two. A peer that has
 * not yet shown that its turns are short waits for a further spare, so that it cannot take the only one.
 * @module
 */
import { MAX_SPARE_WORKERS, type WorkSource } from '../../core/seams/pool.js';

/** A thread costs some 20 MB, so a turn must have run this long before a spare is started for it. */
const START_AFTER_MS = 50;

/** What this needs to know of a thread. */
interface Occupied {
  readonly isReady: boolean;
  /** How long its current turn has been running, or 0 if that is not a long one. */
  heldMs(now: number): number;
  hasCommandOf(isSought: (peer: number) => boolean): boolean;
}

/** With `isWanted`, one is started beside the spare that is free. */
export function needsSpare(
  lanes: readonly Occupied[],
  size: number,
  isWanted: boolean,
  now: number,
): boolean {
  if (lanes.length < size || lanes.length >= size + MAX_SPARE_WORKERS) return false;
  const free = lanes.filter((lane) => lane.heldMs(now) < START_AFTER_MS);
  return free.length <= (isWanted && lanes.length > size ? 1 : 0);
}

/** Whether a thread is the only one that quick peers can count on, while another can still be started or is starting. */
export function isLastSpare(others: readonly Occupied[], size: number, quickPeers: Set<number>): boolean {
  const now = performance.now();
  const ready = others.filter((lane) => lane.isReady);
  const held = ready.filter((lane) => lane.heldMs(now) > 0);
  if (held.length < size || ready.length + 1 >= size + MAX_SPARE_WORKERS) return false;
  return ready.every((lane) => held.includes(lane) || lane.hasCommandOf((peer) => !quickPeers.has(peer)));
}

/** Whether `peer` must leave a thread to other peers, given the pool's other threads. */
export function mustLeaveSpare(
  peer: number,
  others: readonly Occupied[],
  size: number,
  source: WorkSource,
): boolean {
  const ownCount = others.filter((lane) => lane.hasCommandOf((each) => each === peer)).length;
  if (ownCount >= size) return true;
  const now = performance.now();
  const isHeavy = (each: number): boolean => source.isHeavy(each);
  const heldCount = others.filter((lane) => lane.heldMs(now) > 0 || lane.hasCommandOf(isHeavy)).length;
  return heldCount >= size && (ownCount > 0 || isHeavy(peer));
}
