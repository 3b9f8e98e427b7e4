/**
 * The drawn graph. Its elements are named by number, so no id of a snapshot reaches a selector.
 * @module
 */
import cytoscape, { type Core, type ElementDefinition, type EventObjectNode, type Position } from 'cytoscape';
import { escapeLine } from '../../../support/terminal-text.js';
import { GUARDS, kindOf } from '../../model/types.js';
import { layOut, type Box } from './layout.js';
import { drawingStyle, lineOf } from './styles.js';
import { isOpaque, type Model, type Part } from './model.js';

/** More than these take a browser many seconds to draw, and tell the eye nothing. */
const MAX_DRAWN_NODES = 3000;
const MAX_DRAWN_EDGES = 8000;

const MARGIN = 20;
const MAX_FITTED_ZOOM = 1.15;
const ZOOM_STEP = 1.4;
const PAN_STEP = 80;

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
  /** What is on the canvas. */
  drawn: Part = { nodes: new Set(), edges: new Set() };
  #source: Part | undefined;
  readonly #core: Core;

  constructor(
    readonly container: HTMLElement,
    readonly model: Model,
    onChoose: (node: number | undefined) => void,
  ) {
    const core = cytoscape({
      container,
      style: drawingStyle(),
      minZoom: 0.03,
      maxZoom: 3,
      autounselectify: true,
      boxSelectionEnabled: false,
      textureOnViewport: true,
    });
    this.#core = core;
    core.on('tap', ({ target }) =>
      onChoose(target === core ? undefined : Number((target as Core).data('id'))),
    );
    core.on('mouseover', 'node', ({ target }: EventObjectNode) => {
      container.title = escapeLine(model.data.nodes[Number(target.id())]!.id);
    });
    core.on('mouseout', 'node', () => container.removeAttribute('title'));
    core.on('resize', () => this.fit());
    container.addEventListener('keydown', (event) => this.#onKey(event));
  }

  /** Draws `part`, unless it is there already, and dims all but `lit`. */
  show(part: Part, lit: Part | undefined, chosen: number | undefined): void {
    if (part !== this.#source) this.#draw(part);
    const core = this.#core;
    core.batch(() => {
      for (const node of this.drawn.nodes) {
        const drawn = core.getElementById(String(node));
        drawn.toggleClass('dimmed', lit?.nodes.has(node) === false).toggleClass('chosen', node === chosen);
      }
      for (const edge of this.drawn.edges) {
        const isLit = lit?.edges.has(edge);
        const drawn = core.getElementById(`edge${edge}`);
        drawn.toggleClass('dimmed', isLit === false).toggleClass('lit', isLit === true);
      }
    });
  }

  restyle(): void {
    this.#core.style(drawingStyle());
  }

  fit(): void {
    const core = this.#core;
    core.fit(undefined, MARGIN);
    if (core.zoom() > MAX_FITTED_ZOOM) core.zoom(MAX_FITTED_ZOOM).center();
  }

  #draw(part: Part): void {
    const { model } = this;
    const { data, flagged } = model;
    const nodes = new Set([...part.nodes].slice(0, MAX_DRAWN_NODES));
    const between = [...part.edges].filter(
      (edge) => nodes.has(data.edges[edge]!.from) && nodes.has(data.edges[edge]!.to),
    );
    this.#source = part;
    this.drawn = { nodes, edges: new Set(between.slice(0, MAX_DRAWN_EDGES)) };

    const core = this.#core;
    const {
      boxes,
      bends,
      captions,
      isCrowded: crowded,
    } = layOut(model, this.drawn, core.width() / core.height());
    const elements = captions.map((box, place) => boxed(`caption${place}`, box, ['caption']));
    for (const [index, box] of boxes) {
      const node = data.nodes[index]!;
      const marks = named({ crowded, opaque: isOpaque(node), flagged: flagged.nodes.has(index) });
      elements.push(boxed(String(index), box, [kindOf(node.id), ...marks]));
    }
    for (const edge of this.drawn.edges) {
      const { from, to, relation, state } = data.edges[edge]!;
      const bent = bends.has(edge);
      const way = bent && bentThrough(bends.get(edge)!, boxes.get(from)!, boxes.get(to)!);
      const marks = named({ crowded, bent, guards: relation === GUARDS, flagged: flagged.edges.has(edge) });
      elements.push({
        data: { id: `edge${edge}`, source: String(from), target: String(to), ...way },
        classes: [lineOf(state), ...marks],
      });
    }
    core.batch(() => {
      core.elements().remove();
      core.add(elements);
    });
    this.fit();
  }

  #zoomBy(factor: number): void {
    const core = this.#core;
    core.zoom({
      level: core.zoom() * factor,
      renderedPosition: { x: core.width() / 2, y: core.height() / 2 },
    });
  }

  #onKey(event: KeyboardEvent): void {
    const actions: Record<string, () => unknown> = {
      ArrowLeft: () => this.#core.panBy({ x: PAN_STEP, y: 0 }),
      ArrowRight: () => this.#core.panBy({ x: -PAN_STEP, y: 0 }),
      ArrowUp: () => this.#core.panBy({ x: 0, y: PAN_STEP }),
      ArrowDown: () => this.#core.panBy({ x: 0, y: -PAN_STEP }),
      '+': () => this.#zoomBy(ZOOM_STEP),
      '=': () => this.#zoomBy(ZOOM_STEP),
      '-': () => this.#zoomBy(1 / ZOOM_STEP),
      '0': () => this.fit(),
    };
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}
