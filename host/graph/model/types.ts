/**
 * What a capability graph is made of.
 * @module
 */

export const NODE_KINDS = [
  'source',
  'client',
  'peer',
  'operation',
  'grant',
  'tool',
  'skill',
  'asset',
  'secret',
  'control',
  'receipt',
  'evidence',
  'finding',
] as const;

export type NodeKind = (typeof NODE_KINDS)[number];

/** From the least certain to the most. The last two outrank all others, and no path follows an edge that has one. */
export const EDGE_STATES = [
  'possible',
  'declared',
  'routable',
  'selected',
  'allowed',
  'observed',
  'receipted',
  'proven',
  'blocked',
  'denied',
] as const;

/** How certain an edge is, from `possible` to `proven`. No path follows a `blocked` or `denied` edge. */
export type EdgeState = (typeof EDGE_STATES)[number];

/** From a control to the node that it protects. No path follows such an edge. */
export const GUARDS = 'guards';

/** Longest id, label, path or message, in characters. */
export const MAX_TEXT_LENGTH = 1024;

/** The file and line that a node or edge came from. */
export interface Place {
  /** The path from the scanned folder, with forward slashes. */
  file: string;
  /** The line number, starting at 1. */
  line: number;
}

export const PERMIT_KINDS = [
  'request',
  'header',
  'address',
  'command',
  'egress',
  'variable',
  'limit',
] as const;

/** Starts the digest that a permit holds in place of text which may be secret. */
export const HIDDEN = 'digest:';

/** One thing that a built-in grant allows. `docs/internals/graph-format.md` describes each kind. */
export interface Permit {
  /** Which kind of permission this is. */
  kind: (typeof PERMIT_KINDS)[number];
  /** What is allowed, such as a method and an origin, or a program. */
  name: string;
  /** What narrows it, such as path segments or argument patterns. */
  scope: string[];
  /** Where the config allows it. */
  at: Place;
}

/** Something in the graph, such as a peer, a grant, a host or a secret. */
export interface GraphNode {
  /** `kind:name`, such as `peer:pricing` or `secret:PAY_KEY`. */
  id: string;
  /** Extra facts about the node, such as `opaque: 'true'`. */
  labels: Record<string, string>;
  /** What a built-in grant allows. Snapshots of version 1 do not have this. */
  permits?: Permit[];
  /** Where the node is declared. */
  at?: Place;
}

/** A link between two nodes. Facts with the same `from`, `to` and `relation` are merged into one edge. */
export interface GraphEdge {
  /** The id of the node where the edge starts. */
  from: string;
  /** The id of the node where the edge ends. */
  to: string;
  /** What the first node does to the second, such as `calls`, `uses` or `reads`. */
  relation: string;
  /** How certain the edge is. */
  state: EdgeState;
  /** The file and line that the edge came from. */
  at?: Place;
}

/** A problem or a note from a scan. */
export interface Diagnostic {
  /** What happened, and what to do about it. */
  message: string;
  /** Whether the problem left something out of the graph. */
  incomplete: boolean;
  /** Where the problem is. */
  at?: Place;
}

/** Where a file that a snapshot cites is in its Git repository. */
export interface RepositoryPath {
  /** The name in `at.file`. */
  file: string;
  /** The path from the repository's root, with symbolic links resolved, or `null` for a file outside the repository. */
  path: string | null;
}

export const SNAPSHOT_VERSION = 2;

/** A capability graph, as returned by `scanGraph` or `readSnapshot`. */
export interface Snapshot {
  /** The version of the snapshot format. */
  version: 1 | typeof SNAPSHOT_VERSION;
  /** False if the scan had to leave something out. An incomplete snapshot fails every check. */
  complete: boolean;
  /** Problems and notes from the scan. */
  diagnostics: Diagnostic[];
  /** The nodes, sorted by id. */
  nodes: GraphNode[];
  /** The edges, sorted by `from`, `to` and `relation`. */
  edges: GraphEdge[];
  /** The SHA-256 of the fields above, as RFC 8785 JSON. The same project has the same hash in any folder. */
  hash: string;
  /** The cited files that have a different path in the repository, as when a subfolder was scanned. SARIF uses it. */
  repositoryPaths?: RepositoryPath[];
}

const RANKS = new Map(EDGE_STATES.map((state, rank) => [state, rank]));

export function rankOf(state: EdgeState): number {
  return RANKS.get(state)!;
}

export function isClosed(state: EdgeState): boolean {
  return state === 'blocked' || state === 'denied';
}

export function kindOf(id: string): NodeKind {
  return id.slice(0, id.indexOf(':')) as NodeKind;
}

export function showPlace(at: Place | undefined): string {
  return at ? `${at.file}:${at.line}` : '';
}

export function showDiagnostic({ at, message }: Diagnostic): string {
  return at ? `${showPlace(at)}: ${message}` : message;
}

/** The most names that one message lists. */
const MAX_SHOWN_NAMES = 10;

export function showSome(names: readonly string[]): string {
  const shown = names.slice(0, MAX_SHOWN_NAMES).join(', ');
  return names.length > MAX_SHOWN_NAMES ? `${shown} and ${names.length - MAX_SHOWN_NAMES} more` : shown;
}

export function whyIncomplete({ diagnostics }: Snapshot): string[] {
  return diagnostics.filter(({ incomplete }) => incomplete).map(showDiagnostic);
}

export const OPEN_STATES = EDGE_STATES.filter((state) => !isClosed(state));

export const EXPORT_FORMATS = ['json', 'dot', 'mermaid', 'sarif', 'html'] as const;
