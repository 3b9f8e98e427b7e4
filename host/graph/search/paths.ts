/**
 * Shortest paths between two sets of nodes.
 * @module
 */
import type { Limits } from '../model/limits.js';
import type { EdgeState, GraphEdge, Snapshot } from '../model/types.js';
import { Graph } from './graph.js';
import { Search } from './search.js';

interface PathsQuery {
  from: readonly string[];
  to: readonly string[];
  /** Edges below this state are not followed. */
  minState?: EdgeState | undefined;
}

/** The result of `findPaths`. */
export interface PathsAnswer {
  /** A shortest path, as a list of edges, for each pair of nodes that is connected. */
  paths: GraphEdge[][];
  /** Selectors that match no node. */
  unmatched: string[];
  /** The limits that stopped the search early. If there are any, paths may be missing. */
  cutShort: string[];
}

export function shortestPaths(
  snapshot: Snapshot,
  { from, to, minState }: PathsQuery,
  limits: Limits,
): PathsAnswer {
  const graph = Graph.of(snapshot);
  const search = new Search(graph, limits);
  const unmatched = new Set<string>();
  const starts = graph.select(from, unmatched);
  const ends = new Set(graph.selectEnds(to, unmatched));
  const leads = search.toward([...ends], { minState });
  const avoids = (node: number): boolean => !leads.has(node) && !ends.has(node);

  function* allPaths(): Generator<GraphEdge[]> {
    for (const start of starts.filter((node) => leads.has(node))) {
      const tree = search.from([start], { minState, avoids });
      for (const node of tree.keys()) if (ends.has(node)) yield search.pathTo(tree, node, new Set([start]));
    }
  }
  const paths = search.collect(allPaths());
  return { paths, unmatched: [...unmatched], cutShort: [...search.cutShort] };
}
