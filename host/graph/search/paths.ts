/**
 * Shortest paths between two sets of nodes.
 * @module
 */
import type { Limits } from '../model/limits.js';
import type { EdgeState, GraphEdge, Snapshot } from '../model/types.js';
import { Graph } from './graph.js';
import { isUsable, opaqueNodes } from './opaque.js';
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
  /** The `from` nodes that might reach more of `to` than `paths` shows, with each opaque node that could let them. */
  mightReach: { from: string; through: string }[];
  /** Selectors that match no node. */
  unmatched: string[];
  /** The limits that stopped the search early. If there are any, either list may be incomplete. */
  cutShort: string[];
}

function* opaqueRoutes(search: Search, starts: number[]): Generator<PathsAnswer['mightReach'][number]> {
  const { graph } = search;
  const opaque = new Set(opaqueNodes(graph));
  if (opaque.size === 0 || starts.length === 0) return;
  const leads = search.toward([...opaque]);
  const avoids = (node: number): boolean => !leads.has(node) && !opaque.has(node);
  for (const start of starts.filter((node) => !avoids(node))) {
    for (const node of new Set([start, ...search.from([start], { avoids }).keys()])) {
      if (opaque.has(node)) yield { from: graph.idOf(start), through: graph.idOf(node) };
    }
  }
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

  const reached = new Map<string, Set<string>>();
  for (const path of paths) {
    const start = path[0]!.from;
    reached.set(start, (reached.get(start) ?? new Set<string>()).add(path.at(-1)!.to));
  }
  const usableEnds = [...ends].map((node) => graph.idOf(node)).filter(isUsable);
  const wantsAbsentNode = to.some((selector) => unmatched.has(selector) && isUsable(selector));
  const lacksPath = (start: number): boolean => {
    const id = graph.idOf(start);
    return wantsAbsentNode || usableEnds.some((end) => end !== id && !reached.get(id)?.has(end));
  };
  // What an opaque node reaches is only possible, so any higher state excludes it.
  const doubtful = (minState ?? 'possible') === 'possible' ? starts.filter(lacksPath) : [];
  const mightReach = search.collect(opaqueRoutes(search, doubtful));
  return { paths, mightReach, unmatched: [...unmatched], cutShort: [...search.cutShort] };
}
