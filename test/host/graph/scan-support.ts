import { scanGraph } from 'peerward/graph';
import { folderWith } from '../cli/support.js';

export const PEER = 'export const one = () => 1;\nexport const two = () => 2;\n';

export const scanOf = (files, options = {}) => scanGraph(folderWith(files), options);

/** The edges that start at `start`, each as `relation to state`. */
export const edgesFrom = ({ edges }, start: string) =>
  edges.filter(({ from }) => from === start).map(({ relation, to, state }) => `${relation} ${to} ${state}`);

export const idsOf = ({ nodes }, start: string) =>
  nodes.map(({ id }) => id).filter((id) => id.startsWith(start));

export const labelsOf = ({ nodes }, wanted: string) => nodes.find(({ id }) => id === wanted).labels;

export const gapsOf = ({ diagnostics }) =>
  diagnostics
    .filter(({ incomplete }) => incomplete)
    .map(({ at, message }) => `${at?.file}:${at?.line}: ${message}`);

/** The assets and secrets that `start` leads to. */
export function reachOf({ edges }, start: string) {
  const open = edges.filter(
    ({ relation, state }) => relation !== 'guards' && !['blocked', 'denied'].includes(state),
  );
  const reached = new Set([start]);
  for (const node of reached) for (const { from, to } of open) if (from === node) reached.add(to);
  return [...reached].filter((id) => /^(asset|secret):/.test(id)).sort();
}
