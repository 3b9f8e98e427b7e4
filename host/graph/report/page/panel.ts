/**
 * The side panel, which says in words what the drawing shows, and leads to every node without a pointer.
 * @module
 */
import { count } from '../../../support/count.js';
import { kindOf, showPlace, type NodeKind } from '../../model/types.js';
import type { ReportFinding } from '../data.js';
import { element, pagedList, rowButton } from './dom.js';
import { swatchOf } from './legend.js';
import { isOpaque, type Model, type Part } from './model.js';

/** Listed before the operations and grants that lead to them. */
const END_KINDS: NodeKind[] = ['asset', 'secret'];

export class Panel {
  constructor(
    readonly container: HTMLElement,
    readonly model: Model,
    readonly onChoose: (node: number) => void,
  ) {}

  focus(): void {
    this.container.querySelector('h3')!.focus({ preventScroll: true });
  }

  showNodes(title: string, nodes: number[]): void {
    this.#fill(title, [pagedList(nodes, (node) => [this.#button(node)])]);
  }

  showNode(index: number, reach: Part): void {
    const { data, sorted, outgoing, incoming } = this.model;
    const node = data.nodes[index]!;
    const labels = Object.entries(node.labels).map(([name, value]) => `${name}: ${value}`);
    const facts = [showPlace(node.at), ...labels].filter(Boolean).map((fact) => element('p', fact, 'quiet'));
    if ([...reach.nodes].some((each) => isOpaque(data.nodes[each]!))) {
      facts.push(element('p', 'What an opaque grant reaches is unknown, so there may be more.', 'warn'));
    }
    const isEnd = (each: number): number => Number(END_KINDS.includes(kindOf(data.nodes[each]!.id)));
    const reached = sorted.filter((each) => each !== index && reach.nodes.has(each));
    reached.sort((first, second) => isEnd(second) - isEnd(first));
    const shown = (edges: number[]): number[] => edges.filter((edge) => this.model.isShown(edge));
    const reachList = pagedList(reached, (each) => [this.#button(each)]);
    reachList.ariaLabel = 'Reaches';
    this.#fill(node.id, [
      ...facts,
      element('h4', `Reaches ${count(reached.length, 'node')}`),
      reachList,
      ...this.#edges('Edges out', shown(outgoing[index]!), 'to'),
      ...this.#edges('Edges in', shown(incoming[index]!), 'from'),
    ]);
  }

  showFinding({ message, severity, rule, paths }: ReportFinding): void {
    const steps = paths.flatMap((path) => {
      const start = this.model.data.edges[path[0]!]!.from;
      return this.#edges(`Path from ${this.model.data.nodes[start]!.id}`, path, 'to');
    });
    this.#fill(message, [element('p', `${severity} · ${rule}`, 'quiet'), ...steps]);
  }

  #fill(title: string, content: Node[]): void {
    const heading = element('h3', title);
    heading.tabIndex = -1;
    this.container.replaceChildren(heading, ...content);
    this.container.scrollTop = 0;
  }

  #button(index: number): HTMLElement {
    const node = this.model.data.nodes[index]!;
    const mark = isOpaque(node) ? [element('span', 'opaque', 'badge warn')] : [];
    return rowButton([swatchOf(kindOf(node.id)), element('span', node.id), ...mark], () =>
      this.onChoose(index),
    );
  }

  #edges(title: string, edges: number[], end: 'from' | 'to'): Node[] {
    if (edges.length === 0) return [];
    const list = pagedList(edges, (index) => {
      const edge = this.model.data.edges[index]!;
      const facts = [edge.relation, edge.state, showPlace(edge.at)].filter(Boolean);
      return [this.#button(edge[end]), element('p', facts.join(' · '), 'quiet')];
    });
    return [element('h4', title), list];
  }
}
