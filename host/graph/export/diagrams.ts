/**
 * A snapshot for Graphviz and for Mermaid. Nodes go by number, so a name is only ever a label.
 * @module
 */
import { escapeLine } from '../../support/terminal-text.js';
import {
  GUARDS,
  isClosed,
  kindOf,
  type GraphEdge,
  type GraphNode,
  type NodeKind,
  type Snapshot,
} from '../model/types.js';
import { Graph } from '../search/graph.js';

const INCOMPLETE = 'This graph is incomplete';

const SHAPES: Partial<Record<NodeKind, string>> = {
  client: 'house',
  grant: 'hexagon',
  asset: 'cylinder',
  secret: 'octagon',
  control: 'diamond',
  source: 'note',
};

function nodeLabel({ id, labels }: GraphNode): string {
  return escapeLine(labels.opaque === undefined ? id : `${id} (opaque)`);
}

function edgeLabel({ relation, state }: GraphEdge): string {
  return `${relation}, ${state}`;
}

function isDashed({ state, relation }: GraphEdge): boolean {
  return state === 'possible' || isClosed(state) || relation === GUARDS;
}

/** Graphviz also reads HTML entities, and escapes such as `\N`, in a quoted label. */
function dotText(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&').replaceAll('&', '&amp;')}"`;
}

export function toDot(snapshot: Snapshot): string {
  const graph = Graph.of(snapshot);
  const nodes = snapshot.nodes.map(
    (node, index) =>
      `  n${index} [label=${dotText(nodeLabel(node))}, shape=${SHAPES[kindOf(node.id)] ?? 'box'}];`,
  );
  const edges = snapshot.edges.map((edge) => {
    const style = `${isDashed(edge) ? ', style=dashed' : ''}${isClosed(edge.state) ? ', color=red, arrowhead=tee' : ''}`;
    return `  n${graph.indexOf(edge.from)} -> n${graph.indexOf(edge.to)} [label=${dotText(edgeLabel(edge))}${style}];`;
  });
  const caption = snapshot.complete ? [] : [`  label=${dotText(INCOMPLETE)};`];
  return ['digraph peerward {', '  rankdir=LR;', ...caption, ...nodes, ...edges, '}', ''].join('\n');
}

/** Mermaid reads Markdown, HTML, icons and directives in a label, so all else goes as an entity code. */
function mermaidText(text: string): string {
  return `"${text.replace(/[^A-Za-z\d .,/-]/gu, (character) => `#${character.codePointAt(0)};`)}"`;
}

export function toMermaid(snapshot: Snapshot): string {
  const graph = Graph.of(snapshot);
  const nodes = snapshot.nodes.map((node, index) => `  n${index}[${mermaidText(nodeLabel(node))}]`);
  const edges = snapshot.edges.map((edge) => {
    const arrow = `${isDashed(edge) ? '-.-' : '--'}${isClosed(edge.state) ? 'x' : '>'}`;
    return `  n${graph.indexOf(edge.from)} ${arrow}|${mermaidText(edgeLabel(edge))}| n${graph.indexOf(edge.to)}`;
  });
  const caption = snapshot.complete ? [] : [`  note[${mermaidText(INCOMPLETE)}]`];
  return ['flowchart LR', ...caption, ...nodes, ...edges, ''].join('\n');
}
