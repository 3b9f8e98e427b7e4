/**
 * The one order of each list in a snapshot. Texts compare by UTF-16 code units, as RFC 8785's keys do.
 * @module
 */
import type { Diagnostic, GraphEdge, GraphNode, Place } from './types.js';

export function compareText(first: string, second: string): number {
  if (first === second) return 0;
  return first < second ? -1 : 1;
}

/** Having none comes last. */
export function comparePlaces(first: Place | undefined, second: Place | undefined): number {
  if (!first || !second) return Number(!first) - Number(!second);
  return compareText(first.file, second.file) || first.line - second.line;
}

export function compareNodes(first: GraphNode, second: GraphNode): number {
  return compareText(first.id, second.id);
}

export function compareEdges(first: GraphEdge, second: GraphEdge): number {
  return (
    compareText(first.from, second.from) ||
    compareText(first.to, second.to) ||
    compareText(first.relation, second.relation)
  );
}

/** Those that make a snapshot incomplete come first. */
export function compareDiagnostics(first: Diagnostic, second: Diagnostic): number {
  return (
    Number(second.incomplete) - Number(first.incomplete) ||
    comparePlaces(first.at, second.at) ||
    compareText(first.message, second.message)
  );
}
