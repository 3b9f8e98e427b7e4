/**
 * Orders this process's work on folders that overlap. A command could swap a folder for a link between the
 * check of a path and its use, so the workspace is not touched while one that may write is running.
 * @module
 */
import { isInside } from '../bundle/paths.js';

/** Reads may run together, and so may commands. */
export type Activity = 'read' | 'patch' | 'command';

interface Turn {
  root: string;
  activity: Activity;
  ended: Promise<unknown>;
}

const turns = new Set<Turn>();

function conflicts(turn: Turn, root: string, activity: Activity): boolean {
  if (activity === turn.activity && activity !== 'patch') return false;
  return isInside(root, turn.root) || isInside(turn.root, root);
}

/** Work whose `signal` has fired by the time that its turn comes is not begun. */
export function withFolderMutex<Result>(
  root: string,
  activity: Activity,
  signal: AbortSignal | undefined,
  work: () => Promise<Result>,
): Promise<Result> {
  const earlier = [...turns].filter((turn) => conflicts(turn, root, activity));
  // A patch to this root has itself waited for all before it, which keeps the list short.
  const lastPatch = earlier.findLastIndex((turn) => turn.activity === 'patch' && turn.root === root);
  const result = Promise.all(earlier.slice(Math.max(0, lastPatch)).map(({ ended }) => ended)).then(() => {
    signal?.throwIfAborted();
    return work();
  });
  const leave = (): boolean => turns.delete(turn);
  const turn: Turn = { root, activity, ended: result.then(leave, leave) };
  turns.add(turn);
  return result;
}
