/**
 * The legend, and the filter by state, which is the legend of the lines.
 * @module
 */
import { EDGE_STATES, GUARDS, kindOf, type NodeKind } from '../../model/types.js';
import { byId, element } from './dom.js';
import { KINDS_IN_ORDER, lineOf, TINTS } from './styles.js';
import { isOpaque, type Model } from './model.js';

export function swatchOf(kind: NodeKind): HTMLElement {
  const [hue, saturation] = TINTS[kind];
  const swatch = element('span', [], 'swatch');
  swatch.style.setProperty('--tint', `${hue} ${saturation}%`);
  return swatch;
}

export function showLegend({ data: { nodes, edges, findings } }: Model): void {
  const add = (sample: HTMLElement, meaning: string): void =>
    byId('legend').append(element('li', [sample, element('span', meaning)]));
  const kinds = new Set(nodes.map(({ id }) => kindOf(id)));
  for (const kind of KINDS_IN_ORDER) if (kinds.has(kind)) add(swatchOf(kind), kind);
  if (nodes.some(isOpaque)) add(element('span', [], 'swatch opaque'), 'opaque: reach unknown');
  if (findings.length > 0) add(element('span', [], 'swatch flagged'), 'in a finding');
  if (edges.some(({ relation }) => relation === GUARDS)) add(element('span', [], 'line guards'), GUARDS);
}

export function showStateFilter({ data, hidden }: Model, onChange: () => void): void {
  const present = new Set(data.edges.map(({ state }) => state));
  for (const state of EDGE_STATES.filter((each) => present.has(each))) {
    const box = Object.assign(element('input', []), { type: 'checkbox', checked: true });
    box.addEventListener('change', () => {
      if (box.checked) hidden.delete(state);
      else hidden.add(state);
      onChange();
    });
    const sample = element('span', [], `line ${lineOf(state)}`);
    byId('states').append(element('label', [box, element('span', state), sample]));
  }
}
