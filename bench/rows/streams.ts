import { PIPES } from '../contenders/pipes.js';
import { runNode } from '../measure/child.js';
import { interleave, LONG_ROUNDS, type Side } from '../measure/rounds.js';
import type { Figures, Row } from './row.js';

function pipeSide(name: string): Side {
  const round = async (): Promise<Figures> => (await runNode<Figures>('stream-speed', [name])).report;
  return { name, start: async () => ({ round }) };
}

export const streamsRow: Row = {
  name: 'streams',
  title: 'A stream that goes to a worker and comes back: text and bytes in 64 KiB chunks, and small rows',
  note: "Each round is a new process. Its growth includes a worker thread, but not a peer's own process.",
  targets: [],
  measure: () => interleave(Object.keys(PIPES).map(pipeSide), LONG_ROUNDS),
};
