/**
 * Places nodes: a small graph in layers along its edges, or in one column on a phone. For a large graph that is
 * slow, so it gets one block for each kind.
 * @module
 */
import { Graph, layout } from '@dagrejs/dagre';
import type { Position } from 'cytoscape';
import { escapeLine } from '../../../support/terminal-text.js';
import { kindOf, type GraphNode, type NodeKind } from '../../model/types.js';
import { FONT_FAMILY, FONT_SIZE } from './styles.js';
import { isOpaque, type Model, type Part } from './model.js';

const MAX_LAYERED_NODES = 70;
const MAX_LAYERED_EDGES = 200;

/** Past this many nodes, each takes one line, so that the layers stay short enough to read. */
const MAX_ROOMY_NODES = 30;

/** Names are 11 pixels high at this zoom. */
export const READABLE_ZOOM = 11 / FONT_SIZE;

/** Around the drawing, in pixels. */
export const MARGIN = 12;

/** A narrower canvas, in pixels, has no room for layers side by side. */
const MIN_LAYERED_WIDTH = 560;

const ROOMY = { height: 42, afterKind: '\n', maxTextWidth: 260, nodesep: 18, ranksep: 64 };
const SQUEEZED = { ...ROOMY, maxTextWidth: 170, ranksep: 34 };
const TIGHT = { height: 24, afterKind: ':', maxTextWidth: 260, nodesep: 7, ranksep: 80 };
const PADDING = 16;
const COLUMN = { height: 24, step: 31, arcRoom: 76, minArc: 16 };
const BRICK = { height: 28, step: 38, maxTextWidth: 260, gap: 14 };
const BLOCK_GAPS = { each: 30, shareOfOverview: 0.3 };

/** The canvas, in pixels. */
export interface Space {
  width: number;
  height: number;
  /** Whether a large graph should take the canvas's shape. Otherwise it takes its width, at a readable zoom. */
  isOverview: boolean;
}

/** Its position is that of its centre. */
export interface Box extends Position {
  label: string;
  width: number;
  height: number;
}

export interface Layout {
  boxes: Map<number, Box>;
  /** Where an edge turns to pass the nodes between its ends. */
  bends: Map<number, Position[]>;
  captions: Box[];
  isCrowded: boolean;
}

const ruler = document.createElement('canvas').getContext('2d')!;
ruler.font = `${FONT_SIZE}px ${FONT_FAMILY}`;

function widthOf(text: string): number {
  return ruler.measureText(text).width;
}

/** A long name loses its scheme, and then its middle, since names tend to differ at their ends. */
function nameWithin({ id }: GraphNode, width: number): string {
  const written = escapeLine(id.slice(id.indexOf(':') + 1));
  if (widthOf(written) <= width) return written;
  const name = written.replace(/^host\/\w+:\/\//, '…');
  const whole = widthOf(name);
  if (whole <= width) return name;
  const letters = [...name];
  for (let half = Math.floor((letters.length * width) / whole / 2); half > 0; half--) {
    const cut = `${letters.slice(0, half).join('')}…${letters.slice(-half).join('')}`;
    if (widthOf(cut) <= width) return cut;
  }
  return '…';
}

function kindLabel(node: GraphNode): string {
  return `${isOpaque(node) ? 'opaque ' : ''}${kindOf(node.id)}`;
}

function inLayers({ data }: Model, { nodes, edges }: Part, sizes: typeof ROOMY): Layout {
  const { height, afterKind, maxTextWidth, ...gaps } = sizes;
  const graph = new Graph().setGraph({ rankdir: 'LR', ...gaps });
  const boxes = new Map<number, Box>();
  for (const index of nodes) {
    const node = data.nodes[index]!;
    const label = kindLabel(node) + afterKind + nameWithin(node, maxTextWidth);
    const width = Math.max(...label.split('\n').map(widthOf)) + PADDING;
    boxes.set(index, { label, x: 0, y: 0, width, height });
    graph.setNode(String(index), boxes.get(index));
  }
  const endsOf = (edge: number): [string, string] => [
    String(data.edges[edge]!.from),
    String(data.edges[edge]!.to),
  ];
  for (const edge of edges) graph.setEdge(...endsOf(edge), {});
  // Writes each box's place into it.
  layout(graph);
  const bends = new Map<number, Position[]>();
  for (const edge of edges) {
    const [from, to] = endsOf(edge);
    const between = (graph.edge(from, to) as { points: Position[] }).points.slice(1, -1);
    // Between neighbouring layers there is one point, and nothing in the way.
    if (from !== to && between.length > 1) bends.set(edge, between);
  }
  return { boxes, bends, captions: [], isCrowded: false };
}

/** Each node comes after those that lead to it, and as near to them as that allows. */
function inFlowOrder({ data, sorted, outgoing }: Model, { nodes, edges }: Part): number[] {
  const order: number[] = [];
  const seen = new Set<number>();
  const visit = (node: number): void => {
    if (seen.has(node)) return;
    seen.add(node);
    for (const edge of outgoing[node]!.toReversed()) if (edges.has(edge)) visit(data.edges[edge]!.to);
    order.unshift(node);
  };
  const targets = new Set([...edges].map((edge) => data.edges[edge]!.to));
  const all = sorted.filter((node) => nodes.has(node)).reverse();
  for (const node of [...all.filter((each) => !targets.has(each)), ...all]) visit(node);
  return order;
}

/** One node in each row, with the edges as arcs on the left. */
function inColumn(model: Model, part: Part, room: number): Layout {
  const { height, step, arcRoom, minArc } = COLUMN;
  const width = room - arcRoom - PADDING;
  const boxes = new Map<number, Box>();
  for (const [row, index] of inFlowOrder(model, part).entries()) {
    const node = model.data.nodes[index]!;
    const kind = `${kindLabel(node)}:`;
    const label = kind + nameWithin(node, width - PADDING - widthOf(kind));
    boxes.set(index, { label, x: width / 2, y: row * step, width, height });
  }
  const bends = new Map<number, Position[]>();
  for (const edge of part.edges) {
    const { from, to } = model.data.edges[edge]!;
    const [start, end] = [boxes.get(from)!.y, boxes.get(to)!.y];
    // A longer arc bends further out, so that arcs do not run together.
    const x = -minArc - (arcRoom - minArc) * Math.sqrt(Math.abs(end - start) / (step * boxes.size));
    // An arc leaves below the middle of a box and arrives above it, so that the two can be told apart.
    const way = [start + height / 3, end - height / 4].map((y) => ({ x, y }));
    if (from !== to) bends.set(edge, way);
  }
  return { boxes, bends, captions: [], isCrowded: false };
}

interface Block {
  kind: NodeKind;
  bricks: { node: number; label: string }[];
  /** Of one column, with the gap beside it. */
  cellWidth: number;
}

function blocksOf({ data, sorted }: Model, { nodes }: Part): Block[] {
  const blocks = new Map<NodeKind, Block>();
  for (const node of sorted.filter((each) => nodes.has(each))) {
    const kind = kindOf(data.nodes[node]!.id);
    if (!blocks.has(kind)) blocks.set(kind, { kind, bricks: [], cellWidth: 0 });
    const block = blocks.get(kind)!;
    const label = nameWithin(data.nodes[node]!, BRICK.maxTextWidth);
    block.bricks.push({ node, label });
    block.cellWidth = Math.max(block.cellWidth, widthOf(label) + PADDING + BRICK.gap);
  }
  return [...blocks.values()];
}

function inBlocks(model: Model, part: Part, space: Space, room: number): Layout {
  const blocks = blocksOf(model, part);
  const columnsOf = ({ bricks }: Block, rows: number): number => Math.ceil(bricks.length / rows);
  const gapAt = (rows: number): number =>
    space.isOverview ? (roomAt(rows) * BLOCK_GAPS.shareOfOverview) / blocks.length : BLOCK_GAPS.each;
  const widthAt = (rows: number): number =>
    blocks.reduce((sum, block) => sum + columnsOf(block, rows) * block.cellWidth + gapAt(rows), 0);
  const roomAt = (rows: number): number =>
    space.isOverview ? (rows * BRICK.step * space.width) / space.height : room;
  const maxRows = Math.max(...blocks.map(({ bricks }) => bricks.length));
  let rows = 1;
  while (widthAt(rows) > roomAt(rows) && rows < maxRows) rows++;

  const boxes = new Map<number, Box>();
  const captions: Box[] = [];
  const captionSize = FONT_SIZE * Math.max(1, space.isOverview ? roomAt(rows) / space.width : 1);
  const spare = Math.max(0, roomAt(rows) - widthAt(rows)) / blocks.length;
  let left = 0;
  for (const [order, block] of blocks.entries()) {
    const { kind, bricks, cellWidth } = block;
    const columns = columnsOf(block, rows);
    // Each block fills the height, so that edges between neighbouring names run level.
    const step = (rows * BRICK.step) / Math.ceil(bricks.length / columns);
    // Every other block is half a row lower, or an edge that skips it would seem to end in it.
    const top = (order % 2 === 0 ? 0.5 : 1) * BRICK.step;
    for (const [place, { node, label }] of bricks.entries()) {
      boxes.set(node, {
        label,
        x: left + ((place % columns) + 0.5) * cellWidth,
        y: Math.floor(place / columns) * step + top,
        width: cellWidth - BRICK.gap,
        height: BRICK.height,
      });
    }
    const width = columns * cellWidth;
    const label = `${kind}\n${bricks.length.toLocaleString('en')}`;
    captions.push({ label, x: left + width / 2, y: -1.6 * captionSize, width, height: captionSize });
    left += width + gapAt(rows) + spare;
  }
  return { boxes, bends: new Map(), captions, isCrowded: true };
}

export function isSmall({ nodes, edges }: Part): boolean {
  return nodes.size <= MAX_LAYERED_NODES && edges.size <= MAX_LAYERED_EDGES;
}

export function layOut(model: Model, part: Part, space: Space): Layout {
  const room = (space.width - 2 * MARGIN) / READABLE_ZOOM;
  if (!isSmall(part)) return inBlocks(model, part, space, room);
  if (space.width < MIN_LAYERED_WIDTH) return inColumn(model, part, space.width - 2 * MARGIN);
  if (part.nodes.size > MAX_ROOMY_NODES) return inLayers(model, part, TIGHT);
  const roomy = inLayers(model, part, ROOMY);
  const fits = [...roomy.boxes.values()].every(({ x, width }) => x + width / 2 <= room);
  return fits ? roomy : inLayers(model, part, SQUEEZED);
}
