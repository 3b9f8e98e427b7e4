/**
 * What changed between two snapshots, and what that lets anyone reach.
 * @module
 */
import type { Limits } from '../model/limits.js';
import { compareEdges, compareNodes } from '../model/order.js';
import {
  kindOf,
  rankOf,
  whyIncomplete,
  type EdgeState,
  type GraphEdge,
  type GraphNode,
  type Snapshot,
} from '../model/types.js';
import { Graph } from './graph.js';
import { Search } from './search.js';
import { WideningSearch, type Widening } from './widening.js';

export interface GraphDiff {
  /** No new path to a critical asset, no wider grant, nothing newly opaque, and nothing that could hide one. */
  passed: boolean;
  /** For each client, peer, tool or skill that reaches a critical asset that it did not, a shortest path. */
  newCriticalPaths: GraphEdge[][];
  /** What each grant allows that it did not, and each grant, tool or skill that has become opaque. */
  widened: Widening[];
  nodesAdded: string[];
  nodesRemoved: string[];
  /** A label that a node lacks is `null`. Counts of receipts are left out. */
  labelsChanged: { id: string; label: string; was: string | null; now: string | null }[];
  edgesAdded: GraphEdge[];
  edgesRemoved: GraphEdge[];
  /** Such as a path that is no longer blocked, or a proof that is gone. */
  statesFell: (GraphEdge & { was: EdgeState })[];
  /** Selectors that were given, and match no node of either snapshot. */
  unmatched: string[];
  /** Why there may be new paths or wider grants that are not listed. */
  incomplete: string[];
}

const ACTORS = ['client:*', 'peer:*', 'tool:*', 'skill:*'];
const ALWAYS_CRITICAL = ['secret:*', 'asset:command/*'];

/** Pairs the items of two lists that are in order. */
function* aligned<Item>(
  before: readonly Item[],
  after: readonly Item[],
  compare: (first: Item, second: Item) => number,
): Generator<[Item | undefined, Item | undefined]> {
  let [left, right] = [0, 0];
  while (left < before.length || right < after.length) {
    const [old, current] = [before[left], after[right]];
    const order = old && current ? compare(old, current) : Number(!old) - Number(!current);
    yield [order <= 0 ? before[left++] : undefined, order >= 0 ? after[right++] : undefined];
  }
}

function labelChanges(old: GraphNode, node: GraphNode): GraphDiff['labelsChanged'] {
  const [before, after] = [new Map(Object.entries(old.labels)), new Map(Object.entries(node.labels))];
  const labels = [...new Set([...before.keys(), ...after.keys()])].filter(
    (label) => before.get(label) !== after.get(label),
  );
  return labels.map((label) => ({
    id: node.id,
    label,
    was: before.get(label) ?? null,
    now: after.get(label) ?? null,
  }));
}

function changesOf(
  before: Snapshot,
  after: Snapshot,
): Omit<GraphDiff, 'passed' | 'newCriticalPaths' | 'widened' | 'unmatched' | 'incomplete'> {
  const changes: ReturnType<typeof changesOf> = {
    nodesAdded: [],
    nodesRemoved: [],
    labelsChanged: [],
    edgesAdded: [],
    edgesRemoved: [],
    statesFell: [],
  };
  for (const [old, node] of aligned(before.nodes, after.nodes, compareNodes)) {
    if (!old) changes.nodesAdded.push(node!.id);
    else if (!node) changes.nodesRemoved.push(old.id);
    else if (kindOf(node.id) !== 'receipt') changes.labelsChanged.push(...labelChanges(old, node));
  }
  for (const [old, edge] of aligned(before.edges, after.edges, compareEdges)) {
    if (!old) changes.edgesAdded.push(edge!);
    else if (!edge) changes.edgesRemoved.push(old);
    else if (rankOf(edge.state) < rankOf(old.state)) changes.statesFell.push({ ...edge, was: old.state });
  }
  return changes;
}

/** A label in either snapshot counts, so that a change cannot hide a path by dropping it. */
function criticalIn(graph: Graph, old: Graph, selectors: readonly string[]): number[] {
  const labelled = [old, graph].flatMap(({ snapshot }) =>
    snapshot.nodes.filter(({ labels }) => labels.critical === 'true'),
  );
  const nodes = labelled.flatMap(({ id }) => graph.indexOf(id) ?? []);
  return [...new Set([...graph.selectEnds([...ALWAYS_CRITICAL, ...selectors]), ...nodes])];
}

function* newPathsTo(assets: number[], search: Search, oldSearch: Search): Generator<GraphEdge[]> {
  const [graph, old] = [search.graph, oldSearch.graph];
  const actors = new Set(graph.select(ACTORS));
  for (const asset of assets) {
    const tree = search.toward([asset]);
    const oldAsset = old.indexOf(graph.idOf(asset));
    const oldTree = oldSearch.toward(oldAsset === undefined ? [] : [oldAsset]);
    for (const node of tree.keys()) {
      if (!actors.has(node) || oldTree.has(old.indexOf(graph.idOf(node)) ?? -1)) continue;
      yield search.pathFrom(tree, node, new Set([asset]));
    }
  }
}

export function diffSnapshots(
  before: Snapshot,
  after: Snapshot,
  critical: readonly string[],
  limits: Limits,
): GraphDiff {
  const [old, graph] = [Graph.of(before), Graph.of(after)];
  const [oldSearch, search] = [new Search(old, limits), new Search(graph, limits)];
  const isSame = before.hash === after.hash;
  const newCriticalPaths = isSame
    ? []
    : search.collect(newPathsTo(criticalIn(graph, old, critical), search, oldSearch));
  const widening = new WideningSearch(old, graph, limits);
  const widened = isSame ? [] : search.collect(widening.find());
  const unmatched = critical.filter((selector) =>
    [old, graph].every((each) => each.select([selector]).length === 0),
  );
  const incomplete = [
    ...new Set([...whyIncomplete(after), ...search.cutShort, ...oldSearch.cutShort, ...widening.incomplete]),
  ];
  const passed = newCriticalPaths.length + widened.length + incomplete.length === 0;
  return { passed, newCriticalPaths, widened, ...changesOf(before, after), unmatched, incomplete };
}
