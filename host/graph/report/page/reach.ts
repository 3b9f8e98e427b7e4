/**
 * What a node reaches, and what reaches it, along the edges that a policy check follows.
 * @module
 */
import { GUARDS, isClosed } from '../../model/types.js';
import { isUsable } from '../../search/opaque.js';
import type { Hidden, Model, Part } from './model.js';

/** The nodes that a search found, nearest first, and the edges that it followed. */
export interface Walk extends Part {
  /** The edge by which each node was first found. The starts have none. */
  foundBy: Map<number, number>;
}

export interface Reach {
  /** The node, and all that it leads to. */
  onward: Walk;
  /** The node and its aliases, and all that leads to them. */
  back: Walk;
  /** The opaque nodes that have no known path to it, and all that leads only to them. */
  maybe: Walk;
}

function walk(model: Model, starts: number[], end: 'from' | 'to', follows: (edge: number) => boolean): Walk {
  const found: Walk = { nodes: new Set(starts), edges: new Set(), foundBy: new Map() };
  const edgesAt = end === 'to' ? model.outgoing : model.incoming;
  for (const node of found.nodes) {
    for (const index of edgesAt[node]!) {
      const edge = model.data.edges[index]!;
      if (isClosed(edge.state) || edge.relation === GUARDS || !follows(index)) continue;
      found.edges.add(index);
      if (!found.nodes.has(edge[end])) found.foundBy.set(edge[end], index);
      found.nodes.add(edge[end]);
    }
  }
  return found;
}

export function reachOf(model: Model, node: number, hidden: Hidden): Reach {
  const isShown = (edge: number): boolean => model.isShown(edge, hidden);
  const onward = walk(model, [node], 'to', isShown);
  const back = walk(model, [node, ...model.aliasesOf(node)], 'from', isShown);
  const isNew = (each: number): boolean => !back.nodes.has(each);
  const opaque = isUsable(model.idOf(node)) ? model.opaque.filter(isNew) : [];
  const maybe = walk(model, opaque, 'from', (edge) => isShown(edge) && isNew(model.data.edges[edge]!.from));
  return { onward, back, maybe };
}

/** The edges of a shortest path from `node` to a start of `back` or `maybe`. */
export function pathFrom({ data }: Model, { foundBy }: Walk, node: number): number[] {
  const path: number[] = [];
  for (let edge = foundBy.get(node); edge !== undefined; edge = foundBy.get(data.edges[edge]!.to)) {
    path.push(edge);
  }
  return path;
}
