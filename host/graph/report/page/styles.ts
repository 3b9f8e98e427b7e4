/**
 * How each kind and state looks, in the drawing and in the legend. The themes' colours are in the style sheet.
 * @module
 */
import type { StylesheetJson } from 'cytoscape';
import type { EdgeState, NodeKind } from '../../model/types.js';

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

/** A name is left out of the drawing once it is about this small, in pixels. */
const MIN_DRAWN_FONT_SIZE = 7;

export interface Line {
  /** The lengths of dashes and gaps. A solid line has none. */
  dashes: number[];
  width: number;
  head: 'triangle' | 'tee' | 'diamond';
  /** The name of a colour in the style sheet. */
  colour: string;
  meaning: string;
}

const SOLID = { dashes: [], width: 1.5, head: 'triangle', colour: 'line' } satisfies Partial<Line>;
const DASH_DOT = { ...SOLID, dashes: [8, 3, 2, 3], meaning: 'reported by another tool' };
const THICK = { ...SOLID, width: 3 };
const CLOSED = { ...SOLID, dashes: [4, 3], head: 'tee', colour: 'warn' } satisfies Partial<Line>;

/** Lines that mean different things differ in shape, and not only in colour. */
export const LINES: Record<EdgeState | 'guards', Line> = {
  possible: { ...SOLID, dashes: [2, 4], width: 2, meaning: 'cannot be ruled out' },
  declared: { ...SOLID, dashes: [10, 4], meaning: 'stated, but not checked' },
  routable: DASH_DOT,
  selected: DASH_DOT,
  allowed: { ...SOLID, meaning: 'permitted by the config' },
  observed: { ...THICK, meaning: 'seen by another tool' },
  receipted: { ...THICK, meaning: 'shown by a receipt' },
  proven: { ...THICK, meaning: 'proved by the registry' },
  blocked: { ...CLOSED, meaning: 'closed by a contract' },
  denied: { ...CLOSED, meaning: 'refused in a receipt' },
  guards: { ...SOLID, dashes: [4, 3], head: 'diamond', colour: 'good', meaning: 'a control protects it' },
};

/** The colours that an edge takes in place of its state's, by the class that the drawing gives it. */
export const MARKED_LINES = {
  lit: { ...SOLID, colour: 'lit', meaning: 'on a path to or from the chosen node' },
  maybe: { ...SOLID, colour: 'warn', meaning: 'leads to an opaque node' },
  flagged: { ...SOLID, colour: 'bad', meaning: 'on the path of a finding' },
} satisfies Record<string, Line>;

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
  const lines = Object.entries(LINES).map(([name, { dashes, width, head, colour }]): [string, object] => [
    `edge.${name}`,
    {
      ...stroke(colour),
      ...(dashes.length > 0 && { 'line-style': 'dashed', 'line-dash-pattern': dashes }),
      width,
      'target-arrow-shape': head,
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
      'min-zoomed-font-size': MIN_DRAWN_FONT_SIZE * devicePixelRatio,
      'text-valign': 'center',
      'text-wrap': 'wrap',
    },
    ...Object.fromEntries(kinds),
    'node.crowded': { shape: 'rectangle', 'border-width': 2 },
    'node.caption': { 'background-opacity': 0, 'border-width': 0, 'font-size': 'data(height)', events: 'no' },
    'node.opaque': { 'border-style': 'dashed', 'border-width': 2, 'border-color': themed('text') },
    'node.flagged': { 'border-width': 2, 'border-color': themed('bad') },
    'node.flagged.crowded': { 'border-width': 8 },
    'node.maybe': { 'background-color': themed('card'), 'font-style': 'italic' },
    'node.chosen': { 'outline-width': 3, 'outline-offset': 3, 'outline-color': themed('lit') },
    edge: { events: 'no', 'curve-style': 'bezier' },
    'edge.bent': {
      'curve-style': 'unbundled-bezier',
      'edge-distances': 'node-position',
      'control-point-weights': 'data(weights)',
      'control-point-distances': 'data(distances)',
    },
    ...Object.fromEntries(lines),
    'edge.crowded': { 'curve-style': 'haystack', 'haystack-radius': 0, opacity: 0.4 },
    'edge.lit': { ...stroke(MARKED_LINES.lit.colour), opacity: 1, 'z-index': 1 },
    'edge.maybe': stroke(MARKED_LINES.maybe.colour),
    'edge.flagged': { ...stroke(MARKED_LINES.flagged.colour), opacity: 1, 'z-index': 2 },
    'edge.flagged.crowded': { width: 6 },
    'node.dimmed': { opacity: 0.35 },
    'edge.dimmed': { opacity: 0.2 },
    'edge.dimmed.crowded': { opacity: 0.04 },
    'edge.hidden': { display: 'none' },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}
