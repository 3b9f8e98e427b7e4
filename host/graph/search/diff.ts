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

/** The result of `diffGraphs`. */
export interface GraphDiff {
  /** True if `newCriticalPaths`, `widened` and `incomplete` are all empty. */
  passed: boolean;
  /** A shortest path for each client, peer, tool or skill that can newly reach a critical asset. */
  newCriticalPaths: GraphEdge[][];
  /** Grants that allow more than before, and grants, tools or skills that have become opaque. */
  widened: Widening[];
  /** The ids of nodes that only the new snapshot has. */
  nodesAdded: string[];
  /** The ids of nodes that only the old snapshot has. */
  nodesRemoved: string[];
  /** Changed labels, except counts of receipts. `null` means that the node does not have the label. */
  labelsChanged: { id: string; label: string; was: string | null; now: string | null }[];
  /** Edges that only the new snapshot has. */
  edgesAdded: GraphEdge[];
  /** Edges that only the old snapshot has. */
  edgesRemoved: GraphEdge[];
  /** Edges whose state is now lower, such as one that is no longer blocked or no longer proven. */
  statesFell: (GraphEdge & { was: EdgeState })[];
  /** Selectors in `critical` that match no node in either snapshot. */
  unmatched: string[];
  /** Reasons why new paths or wider grants may be missing. */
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
