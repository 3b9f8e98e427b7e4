/**
 * The legend, and the filter by state.
 * @module
 */
import { EDGE_STATES, GUARDS, kindOf, type EdgeState, type NodeKind } from '../../model/types.js';
import { byId, element } from './dom.js';
import { KINDS_IN_ORDER, LINES, MARKED_LINES, TINTS, type Line } from './styles.js';
import type { Hidden, Model } from './model.js';

const HEADS: Record<Line['head'], string> = {
  triangle: 'M30 1 38 5 30 9Z',
  tee: 'M31 0h3v10h-3Z',
  diamond: 'M28 5 33 1 38 5 33 9Z',
};

function shape(tag: 'svg' | 'path', attributes: Record<string, string | number>): SVGElement {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  return made;
}

function sampleOf({ dashes, width, head, colour }: Line): SVGElement {
  const sample = shape('svg', { width: 38, height: 10, 'aria-hidden': 'true' });
  sample.style.color = `var(--${colour})`;
  sample.append(
    shape('path', {
      d: 'M0 5H31',
      stroke: 'currentColor',
      'stroke-width': width,
      'stroke-dasharray': dashes.join(' ') || 'none',
    }),
    shape('path', { d: HEADS[head], fill: 'currentColor' }),
  );
  return sample;
}

export function swatchOf(kind: NodeKind): HTMLElement {
  const [hue, saturation] = TINTS[kind];
  const swatch = element('span', [], 'swatch');
  swatch.style.setProperty('--tint', `${hue} ${saturation}%`);
  return swatch;
}

export function showLegend({ data: { nodes, edges, findings }, opaque, states }: Model): void {
  const add = (sample: Element, meaning: string): void =>
    byId('legend').append(element('li', [sample, element('span', meaning)]));
  const kinds = new Set(nodes.map(({ id }) => kindOf(id)));
  for (const kind of KINDS_IN_ORDER) if (kinds.has(kind)) add(swatchOf(kind), kind);
  add(element('span', [], 'swatch chosen'), 'the chosen node');
  if (opaque.length > 0) {
    add(element('span', [], 'swatch opaque'), 'opaque: may reach anything');
    add(element('span', [], 'swatch maybe'), 'unfilled: might reach the chosen node');
  }
  if (findings.length > 0) add(element('span', [], 'swatch flagged'), 'in a finding');
  const lines: (keyof typeof LINES)[] = EDGE_STATES.filter((state) => states.has(state));
  if (edges.some(({ relation }) => relation === GUARDS)) lines.push(GUARDS);
  for (const name of lines) add(sampleOf(LINES[name]), `${name}: ${LINES[name].meaning}`);
  const marked: Line[] = [MARKED_LINES.lit];
  if (opaque.length > 0) marked.push(MARKED_LINES.maybe);
  if (findings.length > 0) marked.push(MARKED_LINES.flagged);
  for (const line of marked) add(sampleOf(line), line.meaning);
}

export class StateFilter {
  readonly #boxes = new Map<EdgeState, HTMLInputElement>();

  constructor({ states }: Model, onChange: (hidden: Hidden) => void) {
    for (const state of EDGE_STATES.filter((each) => states.has(each))) {
      // Without `autocomplete`, a browser restores a box from its history, whatever the address says.
      const box = Object.assign(element('input', []), { type: 'checkbox', autocomplete: 'off' });
      box.addEventListener('change', () => {
        onChange(new Set([...this.#boxes.keys()].filter((each) => !this.#boxes.get(each)!.checked)));
      });
      this.#boxes.set(state, box);
      byId('states').append(element('label', [box, element('span', state), sampleOf(LINES[state])]));
    }
  }

  show(hidden: Hidden): void {
    for (const [state, box] of this.#boxes) box.checked = !hidden.has(state);
  }
}
