/**
 * Orders this process's work on folders that overlap. A command could swap a folder for a link between the
 * check of a path and its use, so the workspace is not touched while one that may write is running.
 * @module
 */
import { isInside } from '../support/paths.js';

/** Reads may run together, and so may commands. */
type Activity = 'read' | 'patch' | 'command';

interface Entry {
  root: string;
  activity: Activity;
  ended: Promise<unknown>;
}

const queue = new Set<Entry>();

function conflicts(entry: Entry, root: string, activity: Activity): boolean {
  if (activity === entry.activity && activity !== 'patch') return false;
  return isInside(root, entry.root) || isInside(entry.root, root);
}

/** Runs `work` after all earlier work that conflicts with it, unless `signal` has fired by then. */
export function withFolderMutex<Result>(
  root: string,
  activity: Activity,
  signal: AbortSignal | undefined,
  work: () => Promise<Result>,
): Promise<Result> {
  const earlier = [...queue].filter((entry) => conflicts(entry, root, activity));
  // A patch to this root has itself waited for all before it, which keeps the list short.
  const lastPatch = earlier.findLastIndex((entry) => entry.activity === 'patch' && entry.root === root);
  const result = Promise.all(earlier.slice(Math.max(0, lastPatch)).map(({ ended }) => ended)).then(() => {
    signal?.throwIfAborted();
    return work();
  });
  const leave = (): boolean => queue.delete(entry);
  const entry: Entry = { root, activity, ended: result.then(leave, leave) };
  queue.add(entry);
  return result;
}
