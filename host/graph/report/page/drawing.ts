/**
 * The drawn graph. Its elements are named by number, so no id of a snapshot reaches a selector.
 * @module
 */
import cytoscape, {
  type CollectionReturnValue,
  type Core,
  type ElementDefinition,
  type EventObjectNode,
  type Position,
} from 'cytoscape';
import { escapeLine } from '../../../support/terminal-text.js';
import { GUARDS, isClosed, kindOf } from '../../model/types.js';
import { layOut, type Box } from './layout.js';
import { isOpaque, type Hidden, type Model, type Part } from './model.js';
import { drawingStyle } from './styles.js';
import { Viewport } from './viewport.js';

/** More than these take a browser many seconds to draw, and tell the eye nothing. */
const MAX_DRAWN_NODES = 3000;
const MAX_DRAWN_EDGES = 8000;

/** A touch has no click count, so two this close in time are one double tap. */
const DOUBLE_TAP_MS = 300;

export interface Highlight {
  lit: Part;
  /** What is lit beyond this only might reach the chosen node. */
  known?: Part;
  chosen?: number;
}

/** What is on the canvas. */
interface Shown {
  drawn: Part;
  lit: Part;
  /** Whether there was too much to draw. */
  isCut: boolean;
}

function boxed(id: string, { x, y, label, width, height }: Box, classes: string[]): ElementDefinition {
  return { data: { id, label, width, height }, position: { x, y }, classes, pannable: true };
}

/** Cytoscape takes each bend as a share of the way from `start` to `end`, and a distance from that line. */
function bentThrough(bends: Position[], start: Position, end: Position): object {
  const [across, down] = [end.x - start.x, end.y - start.y];
  const length = Math.hypot(across, down);
  return {
    weights: bends.map(({ x, y }) => ((x - start.x) * across + (y - start.y) * down) / length ** 2),
    distances: bends.map(({ x, y }) => ((y - start.y) * across - (x - start.x) * down) / length),
  };
}

function named(conditions: Record<string, boolean>): string[] {
  return Object.keys(conditions).filter((name) => conditions[name]);
}

export class Drawing {
  readonly viewport: Viewport;
  #source: Part = { nodes: new Set(), edges: new Set() };
  /** What has an element. Hidden edges have one, so that the filter moves nothing. */
  #placed = this.#source;
  #highlight: Highlight | undefined;
  #hidden: Hidden = new Set();
  #width = 0;
  /** Whether the layout is the tall one of a large graph, which cannot usefully be shown whole. */
  #isTall = false;
  #lastTouch = -Infinity;
  readonly #core: Core;

  constructor(
    readonly container: HTMLElement,
    readonly model: Model,
    onChoose: (node: number) => void,
  ) {
    const core = cytoscape({
      container,
      style: drawingStyle(),
      minZoom: 0.02,
      maxZoom: 3,
      autounselectify: true,
      boxSelectionEnabled: false,
      textureOnViewport: true,
    });
    this.#core = core;
    this.viewport = new Viewport(core, container);
    core.on('tap', ({ target, originalEvent }) => {
      // Cytoscape takes the focus away on a press, which would leave the arrow keys without effect.
      container.focus({ preventScroll: true });
      if (this.#isRepeated(originalEvent) || target === core) return;
      const { top } = container.getBoundingClientRect();
      onChoose(Number((target as Core).data('id')));
      // In a narrow window the panel is above the drawing, which should stay under the pointer as the panel grows.
      scrollBy(0, container.getBoundingClientRect().top - top);
    });
    core.on('dragpan', () => container.focus({ preventScroll: true }));
    core.on('mouseover', 'node', ({ target }: EventObjectNode) => {
      container.title = escapeLine(model.data.nodes[Number(target.id())]!.id);
    });
    core.on('mouseout', 'node', () => container.removeAttribute('title'));
    // Cytoscape remembers where the canvas is, and would misplace clicks once the page above it has grown.
    new ResizeObserver(() => core.resize()).observe(document.body);
    // Cytoscape also reports a resize when an attribute changes, or when the status line wraps.
    core.on('resize', () => {
      if (core.width() === this.#width) return;
      this.#draw(this.#source);
      this.viewport.frame();
      this.#reveal();
    });
  }

  /** Draws `part`, unless it is there already, and dims all that is not lit. */
  show(part: Part, hidden: Hidden, highlight: Highlight | undefined): Shown {
    const firstLit = this.#firstLit();
    this.#highlight = highlight;
    this.#hidden = hidden;
    const isNewPart = part !== this.#source;
    if (isNewPart) {
      this.#draw(part);
      this.viewport.frame();
    } else this.#paint();
    if (isNewPart || firstLit !== this.#firstLit()) this.#reveal();

    const { nodes } = this.#placed;
    const edges = [...this.#placed.edges].filter((edge) => this.model.isShown(edge, hidden));
    return {
      drawn: { nodes, edges: new Set(edges) },
      lit: {
        nodes: new Set([...nodes].filter((node) => highlight?.lit.nodes.has(node))),
        edges: new Set(edges.filter((edge) => highlight?.lit.edges.has(edge))),
      },
      isCut: nodes.size < part.nodes.size || this.#placed.edges.size < part.edges.size,
    };
  }

  restyle(): void {
    this.#core.style(drawingStyle());
  }

  /** Shows everything. A large graph is first rearranged to the shape of the canvas. */
  fit(): void {
    if (this.#isTall) this.#draw(this.#source, true);
    this.viewport.fit();
  }

  #isRepeated({ type, detail, timeStamp }: UIEvent): boolean {
    if (type !== 'touchend') return detail > 1;
    const isRepeated = timeStamp - this.#lastTouch < DOUBLE_TAP_MS;
    this.#lastTouch = timeStamp;
    return isRepeated;
  }

  /** The chosen node, the start of a finding, or a search's first match. */
  #firstLit(): number | undefined {
    return this.#highlight?.lit.nodes.values().next().value;
  }

  #reveal(): void {
    const core = this.#core;
    this.viewport.reveal(core.getElementById(String(this.#firstLit())), core.nodes().not('.dimmed, .maybe'));
  }

  #paint(): void {
    const core = this.#core;
    const { lit, known = lit, chosen } = this.#highlight ?? {};
    const paint = (
      id: string,
      isLit: boolean | undefined,
      isKnown: boolean | undefined,
    ): CollectionReturnValue =>
      core
        .getElementById(id)
        .toggleClass('dimmed', isLit === false)
        .toggleClass('lit', isLit === true)
        .toggleClass('maybe', isLit === true && !isKnown);
    core.batch(() => {
      for (const node of this.#placed.nodes) {
        paint(String(node), lit?.nodes.has(node), known?.nodes.has(node)).toggleClass(
          'chosen',
          node === chosen,
        );
      }
      for (const edge of this.#placed.edges) {
        const isHidden = !this.model.isShown(edge, this.#hidden);
        paint(`edge${edge}`, lit?.edges.has(edge), known?.edges.has(edge)).toggleClass('hidden', isHidden);
      }
    });
  }

  #draw(part: Part, isOverview = false): void {
    const { model } = this;
    const { data, flagged } = model;
    const nodes = new Set([...part.nodes].slice(0, MAX_DRAWN_NODES));
    const between = [...part.edges].filter(
      (edge) => nodes.has(data.edges[edge]!.from) && nodes.has(data.edges[edge]!.to),
    );
    this.#source = part;
    this.#placed = { nodes, edges: new Set(between.slice(0, MAX_DRAWN_EDGES)) };

    const core = this.#core;
    const space = { width: core.width(), height: core.height(), isOverview };
    const { boxes, bends, captions, isCrowded: crowded } = layOut(model, this.#placed, space);
    this.#width = space.width;
    this.#isTall = crowded && !isOverview;
    const elements = captions.map((box, place) => boxed(`caption${place}`, box, ['caption']));
    for (const [index, box] of boxes) {
      const node = data.nodes[index]!;
      const marks = named({ crowded, opaque: isOpaque(node), flagged: flagged.nodes.has(index) });
      elements.push(boxed(String(index), box, [kindOf(node.id), ...marks]));
    }
    for (const edge of this.#placed.edges) {
      const { from, to, relation, state } = data.edges[edge]!;
      const bent = bends.has(edge);
      const way = bent && bentThrough(bends.get(edge)!, boxes.get(from)!, boxes.get(to)!);
      const marks = named({ crowded, bent, flagged: flagged.edges.has(edge) });
      elements.push({
        data: { id: `edge${edge}`, source: String(from), target: String(to), ...way },
        classes: [relation === GUARDS && !isClosed(state) ? GUARDS : state, ...marks],
      });
    }
    core.batch(() => {
      core.elements().remove();
      core.add(elements);
    });
    this.#paint();
  }
}
