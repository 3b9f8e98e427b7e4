/**
 * The side panel, which says in words what the drawing shows, and leads to every node without a pointer.
 * @module
 */
import { count } from '../../../support/count.js';
import { kindOf, showPlace, type NodeKind } from '../../model/types.js';
import { problemWithSelector } from '../../search/selector.js';
import type { ReportFinding } from '../data.js';
import type { View } from './address.js';
import { button, disclosure, element, pagedList, rowButton } from './dom.js';
import { describeLabels } from './labels.js';
import { swatchOf } from './legend.js';
import { isOpaque, type Hidden, type Matches, type Model } from './model.js';
import { pathFrom, reachOf, type Reach, type Walk } from './reach.js';

/** Listed before the operations and grants that lead to them. */
const END_KINDS: NodeKind[] = ['asset', 'secret'];

/** Of a path, until it is opened. */
const MAX_NAMED_STEPS = 4;

interface Actions {
  choose(node: number): void;
  showAllEdges(): void;
}

function quiet(text: string): HTMLElement {
  return element('p', text, 'quiet');
}

function titledList(
  title: string,
  items: number[],
  rowOf: (item: number) => Node[],
  notes: Node[] = [],
): Node[] {
  const list = pagedList(items, rowOf);
  list.ariaLabel = title;
  return [element('h4', title), ...notes, list];
}

function warning(text: string): HTMLElement {
  return element('p', text, 'warn');
}

function lostToFilter(nodes: number): Node[] {
  return nodes > 0 ? [warning(`Hidden edges add ${count(nodes, 'more node')}.`)] : [];
}

export class Panel {
  constructor(
    readonly container: HTMLElement,
    readonly model: Model,
    readonly actions: Actions,
  ) {}

  focus(): void {
    const heading = this.container.querySelector('h3')!;
    heading.focus({ preventScroll: true });
    this.container.scrollIntoView({ block: 'nearest' });
    heading.scrollIntoView({ block: 'nearest' });
  }

  showAll(view: View): void {
    const { sorted } = this.model;
    this.#fill(view, count(sorted.length, 'node'), [pagedList(sorted, this.#nodeRow)]);
  }

  showMatches(view: View, { nodes, wider }: Matches): void {
    const text = view.search.trim();
    const content: Node[] = [pagedList(nodes, this.#nodeRow)];
    if (wider.length > 0) content.push(...titledList('Wider nodes that include it', wider, this.#nodeRow));
    if (nodes.length + wider.length === 0 && text.includes('*')) {
      const problem = problemWithSelector(text) ?? 'must match a whole id, in the same letter case';
      content.push(quiet(`The selector ${problem}`.replace(/[^?]$/, '$&.')));
    }
    this.#fill(view, `${count(nodes.length, 'node')} found`, content);
  }

  showNode(view: View, node: number, reach: Reach, lightsMaybe: boolean): void {
    const { model } = this;
    const chosen = model.data.nodes[node]!;
    const facts = [showPlace(chosen.at), ...describeLabels(chosen)];
    const unfiltered = view.hidden.size > 0 ? reachOf(model, node, new Set()) : reach;
    const incoming = [
      ...this.#reachedBy(node, reach, unfiltered),
      ...this.#maybe(reach, unfiltered, view.hidden, lightsMaybe),
    ];
    const outgoing = this.#reaches(node, reach, unfiltered);
    const isStart = unfiltered.back.nodes.size === 1 && unfiltered.onward.nodes.size > 1;
    const edgeList = (title: string, edges: number[], end: 'from' | 'to'): Node[] =>
      edges.length > 0 ? titledList(title, edges, (edge) => this.#edgeRow(edge, end, view.hidden)) : [];
    this.#fill(view, chosen.id, [
      ...facts.filter(Boolean).map(quiet),
      ...(isStart ? [...outgoing, ...incoming] : [...incoming, ...outgoing]),
      ...edgeList('Edges in', model.incoming[node]!, 'from'),
      ...edgeList('Edges out', model.outgoing[node]!, 'to'),
    ]);
  }

  showFinding(view: View, finding: ReportFinding): void {
    const { model } = this;
    const { message, severity, paths } = finding;
    const rule = model.data.rules.find(({ id }) => id === finding.rule)!;
    const steps = paths.flatMap((path) => {
      const end = model.idOf(model.data.edges[path.at(-1)!]!.to);
      const title = `Path from ${model.idOf(model.startOf(finding))} to ${end}`;
      return titledList(title, path, (edge) => this.#edgeRow(edge, 'to', view.hidden));
    });
    this.#fill(view, message, [
      quiet(`${severity} · ${rule.id}`),
      element('h4', 'Why it is a problem'),
      ...(rule.description ? [element('p', [element('strong', rule.description)])] : []),
      element('p', rule.why),
      element('h4', 'How to fix it'),
      element('p', rule.fix),
      ...steps,
    ]);
  }

  #fill({ hidden, isStale }: View, title: string, content: Node[]): void {
    const hadFocus = this.container.contains(document.activeElement);
    const heading = element('h3', title);
    heading.tabIndex = -1;
    this.container.replaceChildren(heading, ...content);
    if (hidden.size > 0) heading.after(this.#filterNote(hidden));
    if (isStale) {
      heading.after(element('p', 'The address names a node or finding that is not in this report.', 'note'));
    }
    this.container.scrollTop = 0;
    if (hadFocus) this.focus();
  }

  #filterNote(hidden: Hidden): HTMLElement {
    const edges = [...hidden].reduce((sum, state) => sum + this.model.states.get(state)!, 0);
    const text = `The filter hides ${count(edges, 'edge')} (${[...hidden].sort().join(', ')}) in the whole graph. `;
    const undo = button('Show all edges', () => this.actions.showAllEdges());
    return element('p', [element('span', text), undo], 'note');
  }

  #reachedBy(node: number, { back, maybe }: Reach, unfiltered: Reach): Node[] {
    const nodes = this.model.sorted.filter((each) => back.foundBy.has(each));
    const aliases = [...back.nodes].filter((each) => each !== node && !back.foundBy.has(each));
    const notes = lostToFilter(unfiltered.back.nodes.size - back.nodes.size);
    if (nodes.length > 0 && maybe.nodes.size > 0) {
      notes.push(warning(`${count(maybe.nodes.size, 'more node')} might reach it, as listed below.`));
    }
    const title = `Reached by ${count(nodes.length, 'node')}`;
    return [
      ...titledList(title, nodes, (each) => this.#pathRow(each, back), notes),
      ...(aliases.length > 0 ? titledList('Also counts paths to', aliases, this.#nodeRow) : []),
    ];
  }

  #maybe({ maybe }: Reach, unfiltered: Reach, hidden: Hidden, isLit: boolean): Node[] {
    const nodes = this.model.sorted.filter((each) => maybe.nodes.has(each));
    if (nodes.length === 0) return [];
    nodes.sort((first, second) => Number(maybe.foundBy.has(first)) - Number(maybe.foundBy.has(second)));
    const title = `Might be reached by ${count(nodes.length, 'more node')}`;
    const notes = [
      warning('An opaque grant, tool or skill may reach anything, and so may whatever uses it.'),
      ...lostToFilter([...unfiltered.maybe.nodes].filter((each) => !maybe.nodes.has(each)).length),
    ];
    if (hidden.size > 0) notes.push(quiet('The filter hides only edges, so opaque nodes stay listed.'));
    if (!isLit) notes.push(quiet('These nodes are too many to draw here.'));
    return titledList(title, nodes, (each) => this.#pathRow(each, maybe), notes);
  }

  #reaches(node: number, { onward }: Reach, unfiltered: Reach): Node[] {
    const { model } = this;
    const isEnd = (each: number): number => Number(END_KINDS.includes(kindOf(model.idOf(each))));
    const nodes = model.sorted.filter((each) => each !== node && onward.nodes.has(each));
    nodes.sort((first, second) => isEnd(second) - isEnd(first));
    const notes = lostToFilter(unfiltered.onward.nodes.size - onward.nodes.size);
    // Hiding the way to an opaque grant does not make the node any safer.
    const opaque = model.opaque.find((each) => unfiltered.onward.nodes.has(each));
    if (opaque !== undefined)
      notes.push(warning(`It may reach more, because ${model.idOf(opaque)} is opaque.`));
    return titledList(`Reaches ${count(nodes.length, 'node')}`, nodes, this.#nodeRow, notes);
  }

  readonly #nodeRow = (index: number): Node[] => {
    const node = this.model.data.nodes[index]!;
    const mark = isOpaque(node) ? [element('span', 'opaque', 'badge warn')] : [];
    const cells = [swatchOf(kindOf(node.id)), element('span', node.id), ...mark];
    return [rowButton(cells, () => this.actions.choose(index))];
  };

  #edgeRow(index: number, end: 'from' | 'to', hidden?: Hidden): Node[] {
    const edge = this.model.data.edges[index]!;
    const facts = [edge.relation, edge.state, showPlace(edge.at), hidden?.has(edge.state) && 'hidden'];
    return [...this.#nodeRow(edge[end]), quiet(facts.filter(Boolean).join(' · '))];
  }

  /** A node with its path in one line, which opens to show each edge. */
  #pathRow(node: number, walk: Walk): Node[] {
    const { model } = this;
    const path = pathFrom(model, walk, node);
    if (path.length === 0) return this.#nodeRow(node);
    const names = path.slice(0, MAX_NAMED_STEPS).map((edge) => model.idOf(model.data.edges[edge]!.to));
    if (path.length > MAX_NAMED_STEPS) names.push('…');
    const steps = (): Node => pagedList(path, (edge) => this.#edgeRow(edge, 'to'));
    return [...this.#nodeRow(node), disclosure(`Path: ${names.join(' → ')}`, steps)];
  }
}
