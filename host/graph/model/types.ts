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

/** From the least sure to the most. The last two outrank all others, and close an edge. */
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

export type EdgeState = (typeof EDGE_STATES)[number];

/** From a control to the node that it protects. No path follows such an edge. */
export const GUARDS = 'guards';

/** Longest id, label, path or message, in characters. */
export const MAX_TEXT_LENGTH = 1024;

/** The file and line behind a fact. The path is from the scanned folder, with `/`. */
export interface Place {
  file: string;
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

/** One thing that a built-in grant allows, such as a method on a path. `docs/reference/capability-graph.md` describes each kind. */
export interface Permit {
  kind: (typeof PERMIT_KINDS)[number];
  name: string;
  scope: string[];
  at: Place;
}

export interface GraphNode {
  /** `kind:name`. */
  id: string;
  labels: Record<string, string>;
  /** Of a built-in grant, from version 2 of the snapshot on. */
  permits?: Permit[];
  at?: Place;
}

/** Two facts are of one edge if `from`, `to` and `relation` agree. */
export interface GraphEdge {
  from: string;
  to: string;
  relation: string;
  state: EdgeState;
  at?: Place;
}

export interface Diagnostic {
  message: string;
  /** Whether something is missing from the graph because of it. */
  incomplete: boolean;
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

export interface Snapshot {
  version: 1 | typeof SNAPSHOT_VERSION;
  complete: boolean;
  diagnostics: Diagnostic[];
  nodes: GraphNode[];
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

export function whyIncomplete({ diagnostics }: Snapshot): string[] {
  return diagnostics.filter(({ incomplete }) => incomplete).map(showDiagnostic);
}

export const OPEN_STATES = EDGE_STATES.filter((state) => !isClosed(state));

export const EXPORT_FORMATS = ['json', 'dot', 'mermaid', 'sarif', 'html'] as const;
