/**
 * Keeps the address, the controls, the panel and the drawing in step with the view.
 * @module
 */
import { count } from '../../../support/count.js';
import { MAX_TEXT_LENGTH } from '../../model/types.js';
import { readAddress, writeAddress, type Choice, type View } from './address.js';
import { byId } from './dom.js';
import { Drawing, type Highlight } from './drawing.js';
import { isSmall } from './layout.js';
import { StateFilter } from './legend.js';
import { joined, type Model, type Part } from './model.js';
import { Panel } from './panel.js';
import { reachOf } from './reach.js';
import { FindingList } from './summary.js';

/** A pause in typing, after which the drawing follows the search. */
const TYPING_PAUSE_MS = 200;

function sizeOf({ nodes, edges }: Part): string {
  return `${count(nodes.size, 'node')} and ${count(edges.size, 'edge')}`;
}

export class Explorer {
  readonly drawing: Drawing;
  readonly search = byId<HTMLInputElement>('search');
  readonly #isolate = byId<HTMLInputElement>('isolate');
  readonly #clear = byId<HTMLButtonElement>('clear');
  readonly #panel: Panel;
  readonly #filter: StateFilter;
  readonly #findings: FindingList;
  #view: View;
  #timer: number | undefined;

  constructor(readonly model: Model) {
    this.#view = readAddress(model);
    this.#findings = new FindingList(model.data, (finding) => {
      this.enter(finding);
      byId('graph').scrollIntoView({ block: 'nearest' });
    });
    this.#filter = new StateFilter(model, (hidden) => this.#change({ hidden }));
    this.#panel = new Panel(byId('panel'), model, {
      choose: (node) => this.enter(node),
      showAllEdges: () => this.#change({ hidden: new Set() }),
    });
    this.drawing = new Drawing(byId('canvas'), model, (node) => this.choose(node));
    this.#isolate.addEventListener('change', () => this.#change({ isolated: this.#isolate.checked }));
    this.#clear.addEventListener('click', () => this.enter(undefined));
    byId('to-panel').addEventListener('click', () => this.#panel.focus());
    this.search.maxLength = MAX_TEXT_LENGTH;
    this.search.addEventListener('input', () => this.#onTyping());
    this.search.addEventListener('keydown', (event) => {
      if (event.key === 'Enter') this.#enterMatch();
    });
    addEventListener('popstate', () => {
      this.#view = readAddress(model);
      this.#draw(this.#describe());
    });
    this.#draw(this.#describe());
  }

  choose(choice: Choice): void {
    this.#change({ choice, search: '' });
  }

  /** Chooses, and takes the keyboard to the panel. */
  enter(choice: Choice): void {
    this.choose(choice);
    this.#panel.focus();
  }

  #change(changes: Partial<View>): void {
    this.#view = { ...this.#view, ...changes, isStale: false };
    writeAddress(this.#view, this.model, 'pushState');
    this.#draw(this.#describe());
  }

  #onTyping(): void {
    // A whole search is one step in the history, however many keys it took.
    const method = this.#view.search ? 'replaceState' : 'pushState';
    this.#view = { ...this.#view, choice: undefined, search: this.search.value, isStale: false };
    writeAddress(this.#view, this.model, method);
    const highlight = this.#describe();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#draw(highlight), TYPING_PAUSE_MS);
  }

  /** Chooses the first node that the search lists. */
  #enterMatch(): void {
    const text = this.#view.search.trim();
    if (!text) return;
    const { nodes, wider } = this.model.search(text);
    const first = nodes[0] ?? wider[0];
    if (first !== undefined) this.enter(first);
  }

  /** Sets the controls and fills the panel. Returns what to light up. */
  #describe(): Highlight | undefined {
    const { model } = this;
    const view = this.#view;
    const { choice, search, hidden, isolated } = view;
    if (this.search.value !== search) this.search.value = search;
    this.#clear.disabled = choice === undefined && !search;
    this.#isolate.checked = isolated;
    this.#filter.show(hidden);
    this.#findings.mark(typeof choice === 'object' ? choice : undefined);

    if (typeof choice === 'number') return this.#describeNode(choice);
    if (choice) {
      this.#panel.showFinding(view, choice);
      return { lit: model.pathsOf([choice]) };
    }
    if (!search.trim()) {
      this.#panel.showAll(view);
      return undefined;
    }
    const matches = model.search(search.trim());
    this.#panel.showMatches(view, matches);
    return { lit: { nodes: new Set([...matches.nodes, ...matches.wider]), edges: new Set() } };
  }

  #describeNode(chosen: number): Highlight {
    const reach = reachOf(this.model, chosen, this.#view.hidden);
    const known = joined([reach.back, reach.onward]);
    const all = joined([known, reach.maybe]);
    // Hundreds of opaque grants would bury a short, known path.
    const lightsMaybe = isSmall(all) || !isSmall(known) || !this.#view.isolated;
    this.#panel.showNode(this.#view, chosen, reach, lightsMaybe);
    return { lit: lightsMaybe ? all : known, known, chosen };
  }

  #draw(highlight: Highlight | undefined): void {
    clearTimeout(this.#timer);
    const { model } = this;
    const { hidden, isolated } = this.#view;
    const part = highlight && isolated ? highlight.lit : model.whole;
    const { drawn, lit, isCut } = this.drawing.show(part, hidden, highlight);
    const hiddenEdges = [...part.edges].filter((edge) => !model.isShown(edge, hidden)).length;
    const unfilled = [...lit.nodes].filter((node) => highlight?.known?.nodes.has(node) === false).length;
    const sentences = [
      isCut ? `Drawn: only ${sizeOf(drawn)}, of ${sizeOf(part)}.` : `Drawn: ${sizeOf(drawn)}.`,
      hiddenEdges > 0 && `Hidden: ${count(hiddenEdges, 'edge')}.`,
      highlight ? `Lit: ${sizeOf(lit)}.` : 'Choose a node to see who can reach it.',
      unfilled > 0 && `Of these, ${count(unfilled, 'node')} only might reach it.`,
    ];
    byId('status').textContent = sentences.filter(Boolean).join(' ');
  }
}
