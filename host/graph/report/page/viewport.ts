/**
 * The zoom and position of the drawing. Only the user can make names too small to read.
 * @module
 */
import type { BoundingBox12, CollectionReturnValue, Core } from 'cytoscape';
import { byId } from './dom.js';
import { MARGIN, READABLE_ZOOM } from './layout.js';

const MAX_FITTED_ZOOM = 1.15;
const ZOOM_STEP = 1.4;
const PAN_STEP = 80;

const PAN_KEYS = new Map([
  ['ArrowLeft', { x: PAN_STEP, y: 0 }],
  ['ArrowRight', { x: -PAN_STEP, y: 0 }],
  ['ArrowUp', { x: 0, y: PAN_STEP }],
  ['ArrowDown', { x: 0, y: -PAN_STEP }],
]);

/** How far to move a span so that it lies between 0 and `size`. If it is too long, its start is shown. */
function shiftInto(start: number, end: number, size: number): number {
  return Math.max(MARGIN - start, Math.min(0, size - MARGIN - end));
}

export class Viewport {
  #isZoomedByUser = false;
  /** Around all that is drawn. */
  #bounds: BoundingBox12 | undefined;

  constructor(
    readonly core: Core,
    container: HTMLElement,
  ) {
    core.on('scrollzoom pinchzoom', () => (this.#isZoomedByUser = true));
    core.on('viewport', () => this.#showHint());
    container.addEventListener('keydown', (event) => {
      const step = PAN_KEYS.get(event.key);
      if (!step || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      core.panBy(step);
    });
  }

  zoom(direction: 1 | -1): void {
    const { core } = this;
    this.#isZoomedByUser = true;
    core.zoom({
      level: core.zoom() * ZOOM_STEP ** direction,
      renderedPosition: { x: core.width() / 2, y: core.height() / 2 },
    });
  }

  /** Shows everything, however small. */
  fit(): void {
    const { core } = this;
    this.#isZoomedByUser = false;
    this.#bounds = core.elements().nonempty() ? core.elements().boundingBox() : undefined;
    core.fit(undefined, MARGIN);
    if (core.zoom() > MAX_FITTED_ZOOM) core.zoom(MAX_FITTED_ZOOM).center();
    this.#showHint();
  }

  /** Shows a new drawing at the user's zoom, or else as much of it as can be read. */
  frame(): void {
    const { core } = this;
    const kept = this.#isZoomedByUser ? core.zoom() : undefined;
    this.fit();
    this.#isZoomedByUser = kept !== undefined;
    core.zoom(Math.max(kept ?? core.zoom(), READABLE_ZOOM)).center();
    this.#panTo(core.elements());
  }

  /** Pans to `node` and as much as fits of `others`, unless `node` is in view. */
  reveal(node: CollectionReturnValue, others: CollectionReturnValue): void {
    if (node.empty() || this.#isInView(node.boundingBox())) return;
    this.#panTo(others);
    this.#panTo(node);
  }

  #panTo(elements: CollectionReturnValue): void {
    if (elements.empty()) return;
    const { core } = this;
    const { x1, x2, y1, y2 } = elements.renderedBoundingBox();
    core.panBy({ x: shiftInto(x1, x2, core.width()), y: shiftInto(y1, y2, core.height()) });
  }

  #isInView({ x1, x2, y1, y2 }: BoundingBox12): boolean {
    const view = this.core.extent();
    return x1 >= view.x1 && x2 <= view.x2 && y1 >= view.y1 && y2 <= view.y2;
  }

  #showHint(): void {
    let hint = '';
    if (this.#bounds && !this.#isInView(this.#bounds)) hint = 'Drag to see more, or press Fit.';
    if (this.#bounds && this.core.zoom() < READABLE_ZOOM) hint = 'Zoom in to read the names.';
    byId('hint').textContent = hint;
  }
}
