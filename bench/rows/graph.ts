/**
 * What it costs to load a large snapshot and answer a policy.
 * @module
 */
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { GraphBuilder } from '../../host/graph/model/builder.js';
import { DEFAULT_LIMITS } from '../../host/graph/model/limits.js';
import { snapshotText } from '../../host/graph/model/snapshot.js';
import { inScratchFolder, runNode } from '../measure/child.js';
import { interleave, LONG_ROUNDS, type Side } from '../measure/rounds.js';
import type { Figures, Row } from './row.js';

const SECONDS = 'seconds';
const PEAK_MB = 'peak MB';
const LARGE = '100,000 nodes';
const SMALL = '10,000 nodes';

const LAYERS = ['client', 'peer', 'operation', 'grant', 'secret'];
const EDGES_FOR_EACH_NODE = 5;

/** It breaks no rule, so that each search runs to its end. */
const POLICY = {
  builtIn: true,
  rules: [
    { id: 'proven', minState: 'proven', forbid: { from: 'client:*', to: 'secret:*' } },
    { id: 'upstream', forbid: { from: 'secret:*1', to: 'secret:*2' } },
    { id: 'both', forbid: { from: 'grant:*', to: 'secret:*', andTo: 'peer:*' } },
  ],
};

/** Five layers, with edges from each to scattered nodes of the next. */
function layered(nodes: number): string {
  const builder = new GraphBuilder(DEFAULT_LIMITS);
  const width = nodes / LAYERS.length;
  const idOf = (layer: number, index: number): string => `${LAYERS[layer]}:service-${index % width}`;
  for (let index = 0; index < nodes * EDGES_FOR_EACH_NODE; index++) {
    const [layer, step] = [index % (LAYERS.length - 1), Math.floor(index / (LAYERS.length - 1))];
    const to = idOf(layer + 1, step * 7 + Math.floor(step / width) * 131);
    const at = { file: 'peerward.yaml', line: step + 1 };
    builder.edge({ from: idOf(layer, step), to, relation: 'uses', state: 'allowed', at });
  }
  const snapshot = builder.build();
  if (snapshot.nodes.length !== nodes || snapshot.edges.length !== nodes * EDGES_FOR_EACH_NODE) {
    throw new Error(`made ${snapshot.nodes.length} nodes and ${snapshot.edges.length} edges`);
  }
  return snapshotText(snapshot);
}

function graphSide(name: string, nodes: number, scratch: string): Side {
  const [snapshot, policy] = [join(scratch, `${nodes}.json`), join(scratch, 'policy.json')];
  return {
    name,
    async start() {
      await writeFile(snapshot, layered(nodes));
      await writeFile(policy, JSON.stringify(POLICY));
      return {
        async round(): Promise<Figures> {
          const { report } = await runNode<{ seconds: number; peakBytes: number }>('graph-check', [
            snapshot,
            policy,
          ]);
          return { [SECONDS]: report.seconds, [PEAK_MB]: report.peakBytes / 1e6 };
        },
      };
    },
  };
}

export const graphRow: Row = {
  name: 'graph',
  title: 'Loading and verifying a snapshot, and answering a policy of five rules',
  note: 'Each round is a new process. There are five edges for each node.',
  targets: [
    { metric: SECONDS, of: LARGE, is: 'under', bound: 10 },
    { metric: PEAK_MB, of: LARGE, is: 'under', bound: 1000 },
    { metric: SECONDS, of: LARGE, to: SMALL, is: 'at most', bound: 12 },
  ],
  measure: () =>
    inScratchFolder((scratch) =>
      interleave([graphSide(LARGE, 100_000, scratch), graphSide(SMALL, 10_000, scratch)], LONG_ROUNDS),
    ),
};
