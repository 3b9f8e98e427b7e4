/**
 * Breadth-first searches that share one budget, and remember whether a limit cut any short.
 * @module
 */
import { pastLimit, type Limits } from '../model/limits.js';
import { rankOf, type EdgeState, type GraphEdge } from '../model/types.js';
import type { Adjacency, Graph } from './graph.js';

/** For each node that was reached, the edge that led to it. */
type Tree = Map<number, number>;

interface EdgeFilter {
  minState?: EdgeState | undefined;
  /** Nodes that no path may touch. */
  avoids?: (node: number) => boolean;
}

export class Search {
  /** Why the answer may lack something. */
  readonly cutShort = new Set<string>();
  #visitsLeft: number;

  constructor(
    readonly graph: Graph,
    readonly limits: Limits,
  ) {
    this.#visitsLeft = limits.visited;
  }

  /** All that `starts` lead to, by one edge or more. */
  from(starts: readonly number[], filter: EdgeFilter = {}): Tree {
    return this.#breadthFirst(this.graph.forward, starts, filter);
  }

  /** All that leads to `ends`, by one edge or more. */
  toward(ends: readonly number[], filter: EdgeFilter = {}): Tree {
    return this.#breadthFirst(this.graph.backward, ends, filter);
  }

  /** The shortest path from one of a forward search's starts to `end`. */
  pathTo(tree: Tree, end: number, starts: ReadonlySet<number>): GraphEdge[] {
    return this.#follow(tree, end, starts, this.graph.backward).reverse();
  }

  /** The shortest path from `start` to one of a backward search's ends. */
  pathFrom(tree: Tree, start: number, ends: ReadonlySet<number>): GraphEdge[] {
    return this.#follow(tree, start, ends, this.graph.forward);
  }

  /** Adds `items` to `results`, until that holds as many as the limit allows. */
  collect<Item>(items: Iterable<Item>, results: Item[] = []): Item[] {
    for (const item of items) {
      if (results.length === this.limits.results) return this.#cut('results', results);
      results.push(item);
    }
    return results;
  }

  #follow(tree: Tree, first: number, roots: ReadonlySet<number>, { ends }: Adjacency): GraphEdge[] {
    const path: GraphEdge[] = [];
    let node = first;
    do {
      const edge = tree.get(node)!;
      path.push(this.graph.snapshot.edges[edge]!);
      node = ends[edge]!;
    } while (!roots.has(node));
    return path;
  }

  #breadthFirst(
    adjacency: Adjacency,
    roots: readonly number[],
    { minState = 'possible', avoids }: EdgeFilter,
  ): Tree {
    const { starts, edges, ends } = adjacency;
    const minRank = rankOf(minState);
    const tree: Tree = new Map();
    let level = roots.filter((node) => !avoids?.(node));
    const isRoot = new Set(level);
    for (let length = 1; level.length > 0; length++) {
      const nextLevel: number[] = [];
      for (const node of level) {
        if (--this.#visitsLeft < 0) return this.#cut('visited', tree);
        for (let at = starts[node]!; at < starts[node + 1]!; at++) {
          const edge = edges[at]!;
          const end = ends[edge]!;
          if (this.graph.ranks[edge]! < minRank || tree.has(end) || avoids?.(end)) continue;
          if (length > this.limits.pathLength) return this.#cut('pathLength', tree);
          tree.set(end, edge);
          if (!isRoot.has(end)) nextLevel.push(end);
        }
      }
      level = nextLevel;
    }
    return tree;
  }

  #cut<Result>(limit: keyof Limits, partial: Result): Result {
    this.cutShort.add(pastLimit(limit, this.limits));
    return partial;
  }
}
