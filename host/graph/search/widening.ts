/**
 * Finds the grants that allow more in one snapshot than in another, and whatever has become opaque.
 * @module
 */
import { pastLimit, type Limits } from '../model/limits.js';
import { isClosed, kindOf, type GraphEdge, type GraphNode, type Place } from '../model/types.js';
import { HOST, UNKNOWN } from '../model/ids.js';
import { foldersAbove, idsAround } from '../model/inclusions.js';
import type { Graph } from './graph.js';
import { hostNameOf } from './selector.js';
import { describePermit, widerPermits } from './permits.js';

export interface Widening {
  /** A grant, or a tool or skill that has become opaque. */
  id: string;
  /** What it allows that it did not. */
  message: string;
  at?: Place | undefined;
}

/** A grant that is new has no edges in the old snapshot. */
function openEdgesOf(graph: Graph, id: string): GraphEdge[] {
  const node = graph.indexOf(id);
  if (node === undefined) return [];
  const edges = Array.from(graph.edgesOf(graph.forward, node), (edge) => graph.snapshot.edges[edge]!);
  return edges.filter(({ state }) => !isClosed(state));
}

/** `reaches` says nothing of the manner, and so includes every other relation. Whoever writes can also read. */
function relationsAround(relation: string): string[] {
  return [relation, 'reaches', ...(relation === 'reads' ? ['writes'] : [])];
}

function targetsAround(id: string, above: readonly string[]): string[] {
  const targets = [id, ...idsAround(id, above)];
  // A bare name stands for that host with any scheme and port.
  if (id.startsWith(HOST)) targets.push(HOST + hostNameOf(id.slice(HOST.length)));
  return targets;
}

function* widerEdges(before: GraphEdge[], after: GraphEdge[]): Generator<Widening> {
  // An opaque grant could reach anything, so to state its reach only narrows it.
  if (before.some(({ to }) => to === UNKNOWN)) return;
  const had = new Set(before.map(({ relation, to }) => `${relation} ${to}`));
  const above = foldersAbove(before.map(({ to }) => to));
  for (const { from, relation, to, at } of after) {
    const targets = targetsAround(to, above);
    if (relationsAround(relation).some((each) => targets.some((target) => had.has(`${each} ${target}`))))
      continue;
    const message = to === UNKNOWN ? 'is opaque, so it may reach anything' : `${relation} ${to}`;
    yield { id: from, message, at };
  }
}

export class WideningSearch {
  /** Why there may be more. */
  readonly incomplete = new Set<string>();
  #stepsLeft: number;

  constructor(
    readonly old: Graph,
    readonly graph: Graph,
    readonly limits: Limits,
  ) {
    this.#stepsLeft = limits.visited;
  }

  *find(): Generator<Widening> {
    for (const node of this.graph.snapshot.nodes) {
      const isGrant = kindOf(node.id) === 'grant';
      const edges = openEdgesOf(this.graph, node.id).filter(({ to }) => isGrant || to === UNKNOWN);
      if (edges.length > 0) yield* widerEdges(openEdgesOf(this.old, node.id), edges);
      if (isGrant) yield* this.#widerPermits(node);
    }
  }

  *#widerPermits({ id, labels, permits }: GraphNode): Generator<Widening> {
    const old = this.old.snapshot.nodes[this.old.indexOf(id) ?? -1];
    if (old?.permits && permits) {
      for (const permit of widerPermits(old.permits, permits, (steps) => this.#affords(steps))) {
        yield { id, message: describePermit(permit), at: permit.at };
      }
    } else if (
      old?.labels.terms !== undefined &&
      labels.terms !== undefined &&
      old.labels.terms !== labels.terms
    ) {
      const problem = 'a snapshot of version 1 does not show whether it is wider';
      this.incomplete.add(`${id} has changed, and ${problem}; scan both sides with this peerward`);
    }
  }

  #affords(steps: number): boolean {
    this.#stepsLeft -= steps;
    if (this.#stepsLeft < 0) this.incomplete.add(pastLimit('visited', this.limits));
    return this.#stepsLeft >= 0;
  }
}
