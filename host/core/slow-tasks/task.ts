/**
 * What a slow task is given, and what it must keep to.
 * @module
 */

/**
 * Runs in the application's own process, on input that the peer chose, and cannot be cancelled. So it must check its
 * input, refuse whatever could take more than a few seconds or much memory, and leave the work to Node's thread pool.
 * The peer sees the name, message and code of what it throws.
 */
export type SlowTask = (input: unknown) => Promise<unknown>;

export type SlowTasks = Record<string, SlowTask>;
