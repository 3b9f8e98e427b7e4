/**
 * How each kind and state looks, in the drawing and in the legend. The themes' colours are in the style sheet.
 * @module
 */
import type { StylesheetJson } from 'cytoscape';
import { isClosed, rankOf, type EdgeState, type NodeKind } from '../../model/types.js';

/** Hue and saturation, in the order in which authority flows. */
export const TINTS: Record<NodeKind, [number, number]> = {
  source: [215, 10],
  control: [135, 50],
  client: [190, 65],
  skill: [85, 50],
  tool: [290, 45],
  peer: [220, 75],
  operation: [260, 55],
  grant: [165, 50],
  asset: [40, 80],
  secret: [330, 70],
  receipt: [60, 30],
  evidence: [110, 25],
  finding: [10, 70],
};

export const KINDS_IN_ORDER = Object.keys(TINTS) as NodeKind[];

export const FONT_SIZE = 13;
export const FONT_FAMILY = 'system-ui, sans-serif';

export function lineOf(state: EdgeState): 'unsure' | 'open' | 'ran' | 'closed' {
  if (isClosed(state)) return 'closed';
  if (rankOf(state) < rankOf('allowed')) return 'unsure';
  return state === 'allowed' ? 'open' : 'ran';
}

/** For the theme that applies now. Later rules win. */
export function drawingStyle(): StylesheetJson {
  const theme = getComputedStyle(document.documentElement);
  const themed = (name: string): string => theme.getPropertyValue(`--${name}`).trim();
  const stroke = (name: string): object => ({
    'line-color': themed(name),
    'target-arrow-color': themed(name),
  });
  const kinds = Object.entries(TINTS).map(([kind, [hue, saturation]]): [string, object] => [
    `node.${kind}`,
    {
      'background-color': `hsl(${hue}, ${saturation}%, ${themed('fill')})`,
      'border-color': `hsl(${hue}, ${saturation}%, ${themed('stroke')})`,
    },
  ]);
  const rules: Record<string, object> = {
    node: {
      shape: 'round-rectangle',
      width: 'data(width)',
      height: 'data(height)',
      label: 'data(label)',
      color: themed('text'),
      'border-width': 1,
      'font-family': FONT_FAMILY,
      'font-size': FONT_SIZE,
      'line-height': 1.2,
      'min-zoomed-font-size': 4,
      'text-valign': 'center',
      'text-wrap': 'wrap',
    },
    ...Object.fromEntries(kinds),
    'node.crowded': { shape: 'rectangle', 'border-width': 2 },
    'node.caption': { 'background-opacity': 0, 'border-width': 0, 'font-size': 'data(height)', events: 'no' },
    'node.opaque': { 'border-style': 'dashed', 'border-width': 2, 'border-color': themed('text') },
    'node.flagged': { 'border-width': 2, 'border-color': themed('bad') },
    'node.flagged.crowded': { 'border-width': 8 },
    'node.chosen': { 'outline-width': 3, 'outline-offset': 3, 'outline-color': themed('lit') },
    edge: {
      ...stroke('line'),
      width: 1.5,
      events: 'no',
      'curve-style': 'bezier',
      'target-arrow-shape': 'triangle',
    },
    'edge.bent': {
      'curve-style': 'unbundled-bezier',
      'edge-distances': 'node-position',
      'control-point-weights': 'data(weights)',
      'control-point-distances': 'data(distances)',
    },
    'edge.unsure': { 'line-style': 'dashed' },
    'edge.ran': { width: 3 },
    'edge.guards': { ...stroke('good'), 'line-style': 'dotted', 'target-arrow-shape': 'diamond' },
    'edge.closed': { ...stroke('warn'), 'line-style': 'dotted', 'target-arrow-shape': 'tee' },
    'edge.crowded': { 'curve-style': 'haystack', 'haystack-radius': 0, opacity: 0.4 },
    'edge.lit': { ...stroke('lit'), 'z-index': 1 },
    'edge.flagged': { ...stroke('bad'), opacity: 1, 'z-index': 2 },
    'edge.flagged.crowded': { width: 6 },
    'node.dimmed, edge.dimmed': { opacity: 0.2 },
    'edge.dimmed.crowded': { opacity: 0.04 },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}
