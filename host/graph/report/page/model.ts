/**
 * The report's graph, and the questions that the page asks of it.
 * @module
 */
import { compareText } from '../../model/order.js';
import { GUARDS, isClosed, kindOf, type EdgeState, type GraphNode } from '../../model/types.js';
import type { ReportData, ReportFinding } from '../data.js';
import { KINDS_IN_ORDER } from './styles.js';

/** Part of the graph. What comes first matters most, should not all of it be drawn. */
export interface Part {
  nodes: Set<number>;
  edges: Set<number>;
}

export function isOpaque({ labels }: GraphNode): boolean {
  return Object.hasOwn(labels, 'opaque');
}

export class Model {
  /** The states that the filter has turned off. */
  readonly hidden = new Set<EdgeState>();
  readonly outgoing: number[][];
  readonly incoming: number[][];
  /** What is on the path of a finding. */
  readonly flagged: Part;
  /** Every node, by kind and then by name. */
  readonly sorted: number[];

  constructor(readonly data: ReportData) {
    const { nodes, edges, findings } = data;
    this.outgoing = nodes.map(() => []);
    this.incoming = nodes.map(() => []);
    for (const [edge, { from, to }] of edges.entries()) {
      this.outgoing[from]!.push(edge);
      this.incoming[to]!.push(edge);
    }
    this.flagged = this.pathsOf(findings);
    const columns = nodes.map(({ id }) => KINDS_IN_ORDER.indexOf(kindOf(id)));
    this.sorted = [...nodes.keys()].sort(
      (first, second) =>
        columns[first]! - columns[second]! || compareText(nodes[first]!.id, nodes[second]!.id),
    );
  }

  isShown(edge: number): boolean {
    return !this.hidden.has(this.data.edges[edge]!.state);
  }

  pathsOf(findings: ReportFinding[]): Part {
    const edges = new Set(findings.flatMap(({ paths }) => paths.flat()));
    const ends = [...edges].map((edge) => this.data.edges[edge]!).flatMap(({ from, to }) => [from, to]);
    return { nodes: new Set(ends), edges };
  }

  /** `start` and all that it leads to, nearest first, along the edges that a policy check follows. */
  reach(start: number): Part {
    const part: Part = { nodes: new Set([start]), edges: new Set() };
    for (const node of part.nodes) {
      for (const edge of this.outgoing[node]!) {
        const { to, state, relation } = this.data.edges[edge]!;
        if (isClosed(state) || relation === GUARDS || !this.isShown(edge)) continue;
        part.edges.add(edge);
        part.nodes.add(to);
      }
    }
    return part;
  }

  /** The nodes that have every word in their id or labels, in any case. One whose id is `text` is first. */
  search(text: string): number[] {
    const { nodes } = this.data;
    const words = text.toLowerCase().split(/\s+/);
    const found = this.sorted.filter((node) => {
      const { id, labels } = nodes[node]!;
      const described = [id, ...Object.entries(labels).flat()].join(' ').toLowerCase();
      return words.every((word) => described.includes(word));
    });
    const isExact = (node: number): number => Number(nodes[node]!.id === text);
    return found.sort((first, second) => isExact(second) - isExact(first));
  }
}
