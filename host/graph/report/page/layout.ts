/**
 * Places nodes: a small graph in layers along its edges, and a large one, for which that is slow and far too
 * tall, in one block for each kind.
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

const ROOMY = { height: 42, afterKind: '\n', nodesep: 18, ranksep: 64 };
const TIGHT = { height: 24, afterKind: ':', nodesep: 7, ranksep: 80 };
const LAYERED = { maxTextWidth: 260, padding: 20 };
const BRICK = { width: 170, height: 28, padding: 10 };
const CELL = { width: 184, height: 38 };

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

/** Cut in the middle, since names tend to differ at their ends. */
function nameWithin({ id }: GraphNode, width: number): string {
  const name = escapeLine(id.slice(id.indexOf(':') + 1));
  const whole = widthOf(name);
  if (whole <= width) return name;
  const letters = [...name];
  for (let half = Math.floor((letters.length * width) / whole / 2); half > 0; half--) {
    const cut = `${letters.slice(0, half).join('')}…${letters.slice(-half).join('')}`;
    if (widthOf(cut) <= width) return cut;
  }
  return '…';
}

function inLayers({ data }: Model, { nodes, edges }: Part): Layout {
  const { height, afterKind, ...gaps } = nodes.size <= MAX_ROOMY_NODES ? ROOMY : TIGHT;
  const graph = new Graph().setGraph({ rankdir: 'LR', ...gaps });
  const boxes = new Map<number, Box>();
  for (const index of nodes) {
    const node = data.nodes[index]!;
    const kind = `${isOpaque(node) ? 'opaque ' : ''}${kindOf(node.id)}`;
    const label = kind + afterKind + nameWithin(node, LAYERED.maxTextWidth);
    const width = Math.max(...label.split('\n').map(widthOf)) + LAYERED.padding;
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

function inBlocks({ data, sorted }: Model, { nodes }: Part, aspect: number): Layout {
  const blocks = new Map<NodeKind, number[]>();
  for (const node of sorted.filter((each) => nodes.has(each))) {
    const kind = kindOf(data.nodes[node]!.id);
    if (!blocks.has(kind)) blocks.set(kind, []);
    blocks.get(kind)!.push(node);
  }
  const columnsOf = (block: number[], rows: number): number => Math.ceil(block.length / rows);
  const gapAt = (rows: number): number => Math.max(60, rows * 4);
  const widthAt = (rows: number): number =>
    [...blocks.values()].reduce((sum, block) => sum + columnsOf(block, rows) * CELL.width + gapAt(rows), 0);
  let rows = 1;
  while (widthAt(rows) > rows * CELL.height * aspect && rows < nodes.size) rows++;

  const boxes = new Map<number, Box>();
  const captions: Box[] = [];
  const captionSize = Math.max(FONT_SIZE, (rows * CELL.height) / 48);
  const spare = Math.max(0, rows * CELL.height * aspect - widthAt(rows)) / blocks.size;
  let left = 0;
  for (const [kind, block] of blocks) {
    const columns = columnsOf(block, rows);
    // Each block fills the height, so that edges between neighbouring names run level.
    const step = (rows * CELL.height) / Math.ceil(block.length / columns);
    for (const [place, node] of block.entries()) {
      boxes.set(node, {
        label: nameWithin(data.nodes[node]!, BRICK.width - BRICK.padding),
        x: left + ((place % columns) + 0.5) * CELL.width,
        y: (Math.floor(place / columns) + 0.5) * step,
        width: BRICK.width,
        height: BRICK.height,
      });
    }
    const width = columns * CELL.width;
    const label = `${kind}\n${block.length.toLocaleString('en')}`;
    captions.push({ label, x: left + width / 2, y: -1.6 * captionSize, width, height: captionSize });
    left += width + gapAt(rows) + spare;
  }
  return { boxes, bends: new Map(), captions, isCrowded: true };
}

export function isSmall(nodes: number, edges: number): boolean {
  return nodes <= MAX_LAYERED_NODES && edges <= MAX_LAYERED_EDGES;
}

/** `aspect` is the width of the space over its height. */
export function layOut(model: Model, part: Part, aspect: number): Layout {
  return isSmall(part.nodes.size, part.edges.size) ? inLayers(model, part) : inBlocks(model, part, aspect);
}
