/**
 * A snapshot, indexed for search. Nodes and edges are known by their places in its lists.
 * @module
 */
import { GUARDS, isClosed, rankOf, type Snapshot } from '../model/types.js';
import { checkSelector, coverMatcherOf, idMatcherOf, wildcardMatcherOf } from './selector.js';

const NOT_FOLLOWED = -1;

/** For each node, a run of `edges` from `starts[node]` up to `starts[node + 1]`. */
export interface Adjacency {
  starts: Int32Array;
  edges: Int32Array;
  /** The far end of each edge. */
  ends: Int32Array;
}

function adjacencyOf(nodeCount: number, near: Int32Array, ends: Int32Array): Adjacency {
  const starts = new Int32Array(nodeCount + 1);
  for (const node of near) starts[node + 1]!++;
  for (let node = 0; node < nodeCount; node++) starts[node + 1]! += starts[node]!;
  const next = starts.slice();
  const edges = new Int32Array(near.length);
  for (const [edge, node] of near.entries()) edges[next[node]!++] = edge;
  return { starts, edges, ends };
}

export class Graph {
  readonly forward: Adjacency;
  readonly backward: Adjacency;
  /** Each edge's state, or less than any if no path follows it. */
  readonly ranks: Int8Array;
  readonly #indexes: Map<string, number>;

  private constructor(readonly snapshot: Snapshot) {
    const { nodes, edges } = snapshot;
    this.#indexes = new Map(nodes.map(({ id }, index) => [id, index]));
    const from = Int32Array.from(edges, (edge) => this.#indexes.get(edge.from)!);
    const to = Int32Array.from(edges, (edge) => this.#indexes.get(edge.to)!);
    this.forward = adjacencyOf(nodes.length, from, to);
    this.backward = adjacencyOf(nodes.length, to, from);
    this.ranks = Int8Array.from(edges, ({ state, relation }) =>
      isClosed(state) || relation === GUARDS ? NOT_FOLLOWED : rankOf(state),
    );
  }

  static readonly #made = new WeakMap<Snapshot, Graph>();

  static of(snapshot: Snapshot): Graph {
    if (!Graph.#made.has(snapshot)) Graph.#made.set(snapshot, new Graph(snapshot));
    return Graph.#made.get(snapshot)!;
  }

  get size(): number {
    return this.snapshot.nodes.length;
  }

  indexOf(id: string): number | undefined {
    return this.#indexes.get(id);
  }

  idOf(node: number): string {
    return this.snapshot.nodes[node]!.id;
  }

  /** The nodes that match any of `selectors`, in order. Those that match none are added to `unmatched`. */
  select(selectors: readonly string[], unmatched?: Set<string>): number[] {
    const chosen = new Set<number>();
    for (const selector of selectors) {
      checkSelector(selector);
      const matches = idMatcherOf(selector);
      let isMatched = false;
      for (const [index, { id }] of this.snapshot.nodes.entries()) {
        if (!matches(id)) continue;
        chosen.add(index);
        isMatched = true;
      }
      if (!isMatched) unmatched?.add(selector);
    }
    return [...chosen].sort((first, second) => first - second);
  }

  /**
   * As `select`, for where paths end. What has no node of its own may still lie in a folder that has one, or under a
   * node that stands for any of its kind. A wildcard host counts even beside a node that matches, since it includes
   * other spellings and names than that node's.
   */
  selectEnds(selectors: readonly string[], unmatched?: Set<string>): number[] {
    const absent = new Set<string>();
    const chosen = this.select(selectors, absent);
    for (const selector of selectors) {
      const covers = [wildcardMatcherOf(selector)];
      if (absent.has(selector)) {
        unmatched?.add(selector);
        covers.push(coverMatcherOf(selector));
      }
      for (const [index, { id }] of this.snapshot.nodes.entries()) {
        if (covers.some((matches) => matches(id))) chosen.push(index);
      }
    }
    return [...new Set(chosen)];
  }

  edgesOf({ starts, edges }: Adjacency, node: number): Int32Array {
    return edges.subarray(starts[node], starts[node + 1]);
  }
}
