/**
 * Keeps the drawing and the panel in step with the choice, the search and the filter.
 * @module
 */
import { count } from '../../../support/count.js';
import type { ReportFinding } from '../data.js';
import { byId } from './dom.js';
import { Drawing } from './drawing.js';
import { isSmall } from './layout.js';
import type { Model, Part } from './model.js';
import { Panel } from './panel.js';

/** A pause in typing, after which the drawing follows the search. */
const TYPING_PAUSE_MS = 200;

/** A node, a finding, or nothing. */
type Choice = number | ReportFinding | undefined;

export class Explorer {
  readonly drawing: Drawing;
  readonly search = byId<HTMLInputElement>('search');
  readonly #isolate = byId<HTMLInputElement>('isolate');
  readonly #panel: Panel;
  #choice: Choice;
  #whole: Part;
  #timer: number | undefined;

  constructor(readonly model: Model) {
    this.drawing = new Drawing(byId('canvas'), model, (node) => this.choose(node));
    this.#panel = new Panel(byId('panel'), model, (node) => this.enter(node));
    this.#whole = this.#filtered();
    this.#isolate.checked = !isSmall(model.data.nodes.length, model.data.edges.length);
    this.#isolate.addEventListener('change', () => this.#update());
    this.search.addEventListener('input', () => {
      this.#choice = undefined;
      const lit = this.#describe();
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#draw(lit), TYPING_PAUSE_MS);
    });
    this.search.addEventListener('keydown', (event) => {
      const [first] = event.key === 'Enter' ? model.search(this.search.value.trim()) : [];
      if (first !== undefined) this.enter(first);
    });
    this.#update();
  }

  choose(choice: Choice): void {
    this.#choice = choice;
    this.search.value = '';
    this.#update();
  }

  /** Chooses, and takes the keyboard to the panel. */
  enter(choice: Choice): void {
    this.choose(choice);
    this.#panel.focus();
  }

  refilter(): void {
    this.#whole = this.#filtered();
    this.#update();
  }

  #filtered(): Part {
    const { model } = this;
    const { data, flagged } = model;
    const edges = [...flagged.edges, ...data.edges.keys()].filter((edge) => model.isShown(edge));
    return { nodes: new Set([...flagged.nodes, ...data.nodes.keys()]), edges: new Set(edges) };
  }

  #update(): void {
    clearTimeout(this.#timer);
    this.#draw(this.#describe());
  }

  /** Fills the panel, and returns what to light up. */
  #describe(): Part | undefined {
    const { model } = this;
    const choice = this.#choice;
    if (typeof choice === 'number') {
      const reach = model.reach(choice);
      this.#panel.showNode(choice, reach);
      return reach;
    }
    if (choice) {
      this.#panel.showFinding(choice);
      return model.pathsOf([choice]);
    }
    const text = this.search.value.trim();
    const nodes = text ? model.search(text) : model.sorted;
    this.#panel.showNodes(`${count(nodes.length, 'node')}${text ? ' found' : ''}`, nodes);
    return text ? { nodes: new Set(nodes), edges: new Set() } : undefined;
  }

  #draw(lit: Part | undefined): void {
    const part = lit && this.#isolate.checked ? lit : this.#whole;
    this.drawing.show(part, lit, typeof this.#choice === 'number' ? this.#choice : undefined);

    const sizeOf = ({ nodes, edges }: Part): string =>
      `${count(nodes.size, 'node')} and ${count(edges.size, 'edge')}`;
    const { drawn } = this.drawing;
    const isAll = drawn.nodes.size === part.nodes.size && drawn.edges.size === part.edges.size;
    byId('status').textContent = [
      isAll ? `Drawn: ${sizeOf(drawn)}.` : `Drawn: only ${sizeOf(drawn)}, of ${sizeOf(part)}.`,
      lit ? `Lit: ${sizeOf(lit)}.` : 'Choose a node to light up all that it reaches.',
    ].join(' ');
  }
}
