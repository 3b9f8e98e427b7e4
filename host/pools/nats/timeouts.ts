/**
 * The patience of hosts and workers. It is counted in each end's own ticks, so no clock matters, and an end that was
 * blocked does not blame the other.
 * @module
 */

/** How often each end looks after its sessions. */
export const TICK_MS = 250;

const ticksIn = (seconds: number): number => (seconds * 1000) / TICK_MS;

export const Ticks = {
  /** An end that has sent nothing for so long gives a sign of life. */
  beat: ticksIn(0.5),
  /** Pieces that nobody has acknowledged are sent again. */
  resend: ticksIn(1),
  /** A worker has not answered a greeting, and may be greeted anew. */
  greeting: ticksIn(2),
  /** A worker should have been heard twice by now, so it gets no new call. */
  quiet: ticksIn(1.25),
  /** A worker that has been silent for so long, with the broker up, is taken for dead. */
  workerGone: ticksIn(3),
  /** Long, since an application may block its own event loop. */
  hostGone: ticksIn(30),
  /** Sessions outlast a broker that is away for less than this. */
  outage: ticksIn(10),
  /** Workers announce themselves. Asking too makes up for an announcement that was lost. */
  seek: ticksIn(10),
  /** An idle host tries again to reach the broker. */
  redial: ticksIn(1),
  /** The other end is alive, and yet takes nothing: as when the server's `max_payload` has shrunk. */
  stuck: ticksIn(30),
} as const;
