/**
 * The report's graph, indexed for the page, and the search for its nodes.
 * @module
 */
import { HOST } from '../../model/ids.js';
import { compareText } from '../../model/order.js';
import { kindOf, type EdgeState, type GraphNode, type Snapshot } from '../../model/types.js';
import { Graph } from '../../search/graph.js';
import { problemWithSelector } from '../../search/selector.js';
import type { ReportData, ReportFinding } from '../data.js';
import { KINDS_IN_ORDER } from './styles.js';

/** Part of the graph. What comes first matters most, should not all of it be drawn. */
export interface Part {
  nodes: Set<number>;
  edges: Set<number>;
}

/** The states that the filter has turned off. */
export type Hidden = ReadonlySet<EdgeState>;

export interface Matches {
  nodes: number[];
  /** Nodes that include what a selector names, such as the folder that holds a file. */
  wider: number[];
}

export function isOpaque({ labels }: GraphNode): boolean {
  return Object.hasOwn(labels, 'opaque');
}

export function joined(parts: Part[]): Part {
  return {
    nodes: new Set(parts.flatMap(({ nodes }) => [...nodes])),
    edges: new Set(parts.flatMap(({ edges }) => [...edges])),
  };
}

export class Model {
  readonly outgoing: number[][];
  readonly incoming: number[][];
  /** What is on the path of a finding. */
  readonly flagged: Part;
  readonly whole: Part;
  /** Every node, by kind and then by name. */
  readonly sorted: number[];
  readonly opaque: number[];
  /** How many edges have each state. */
  readonly states = new Map<EdgeState, number>();
  /** The command line's index, which finds nodes by id and by selector. It has no edges. */
  readonly index: Graph;

  constructor(readonly data: ReportData) {
    const { nodes, edges, findings } = data;
    this.outgoing = nodes.map(() => []);
    this.incoming = nodes.map(() => []);
    for (const [edge, { from, to, state }] of edges.entries()) {
      this.outgoing[from]!.push(edge);
      this.incoming[to]!.push(edge);
      this.states.set(state, (this.states.get(state) ?? 0) + 1);
    }
    this.flagged = this.pathsOf(findings);
    this.whole = joined([this.flagged, { nodes: new Set(nodes.keys()), edges: new Set(edges.keys()) }]);
    const columns = nodes.map(({ id }) => KINDS_IN_ORDER.indexOf(kindOf(id)));
    this.sorted = [...nodes.keys()].sort(
      (first, second) =>
        columns[first]! - columns[second]! || compareText(nodes[first]!.id, nodes[second]!.id),
    );
    this.opaque = this.sorted.filter((node) => isOpaque(nodes[node]!));
    this.index = Graph.of({ nodes, edges: [] } as Partial<Snapshot> as Snapshot);
  }

  idOf(node: number): string {
    return this.index.idOf(node);
  }

  isShown(edge: number, hidden: Hidden): boolean {
    return !hidden.has(this.data.edges[edge]!.state);
  }

  /** The node that breaks the rule. */
  startOf({ paths }: ReportFinding): number {
    return this.data.edges[paths[0]![0]!]!.from;
  }

  pathsOf(findings: ReportFinding[]): Part {
    const edges = new Set(findings.flatMap(({ paths }) => paths.flat()));
    const ends = [...edges].map((edge) => this.data.edges[edge]!).flatMap(({ from, to }) => [from, to]);
    return { nodes: new Set(ends), edges };
  }

  /** The other nodes at which `graph paths --to` stops for a host: its other spellings, and wildcards around it. */
  aliasesOf(node: number): number[] {
    const id = this.idOf(node);
    if (!id.startsWith(HOST) || id.includes('*') || problemWithSelector(id)) return [];
    return this.index.selectEnds([id]).filter((each) => each !== node);
  }

  /**
   * The nodes that `text` matches as a selector, and then those that have each of its words in their id or labels,
   * in any case. A text with `*` is only a selector. The node whose id is `text` is first.
   */
  search(text: string): Matches {
    const isSelector = problemWithSelector(text) === undefined;
    const selected = new Set(isSelector ? this.index.select([text]) : []);
    const ends = new Set(isSelector ? this.index.selectEnds([text]) : []);
    const exact = this.index.indexOf(text);
    const nodes = new Set([
      ...(exact === undefined ? [] : [exact]),
      ...this.sorted.filter((node) => selected.has(node)),
      ...(text.includes('*') ? [] : this.#withWords(text)),
    ]);
    return { nodes: [...nodes], wider: this.sorted.filter((node) => ends.has(node) && !nodes.has(node)) };
  }

  #withWords(text: string): number[] {
    const words = [...new Set(text.toLowerCase().split(/\s+/))];
    return this.sorted.filter((node) => {
      const { id, labels } = this.data.nodes[node]!;
      const described = [id, ...Object.entries(labels).flat()].join(' ').toLowerCase();
      return words.every((word) => described.includes(word));
    });
  }
}
