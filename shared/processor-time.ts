/**
 * What the host and its workers both need in order to tell a thread's processor time from wall time.
 * @module
 */

/** A process that stands still for less than this may only be on a busy machine, and is not taken to be paused. */
export const MIN_PAUSE_MS = 100;

/**
 * A thread's processor time, from its `schedstat` file on Linux, whose first number is that time in nanoseconds.
 * A kernel that keeps no such count writes 0.
 */
export function processorMsIn(schedstat: string): number | undefined {
  const nanoseconds = Number.parseInt(schedstat, 10);
  return nanoseconds > 0 ? nanoseconds / 1e6 : undefined;
}

export function millisecondsOf({ user, system }: NodeJS.CpuUsage): number {
  return (user + system) / 1000;
}
