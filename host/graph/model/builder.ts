/**
 * Merges facts into a snapshot. Below the limits, their order makes no difference.
 * @module
 */
import { digestOf } from '../../../shared/digest.js';
import { pastLimit, type Limits } from './limits.js';
import { compareDiagnostics, compareEdges, compareNodes, comparePlaces, compareText } from './order.js';
import { MAX_DIAGNOSTICS, MAX_LABELS } from './schema.js';
import { sealSnapshot } from './snapshot.js';
import {
  MAX_TEXT_LENGTH,
  rankOf,
  type Diagnostic,
  type GraphEdge,
  type GraphNode,
  type Permit,
  type Place,
  type Snapshot,
} from './types.js';

const DIGEST_DIGITS = 16;

/** Text that a snapshot cannot hold ends in a digest of the whole, so that two never become one. */
function fit(text: string): string {
  if (text.length <= MAX_TEXT_LENGTH && text.isWellFormed()) return text;
  const start = text.slice(0, MAX_TEXT_LENGTH - DIGEST_DIGITS - 1).toWellFormed();
  return `${start}…${digestOf(JSON.stringify(text)).slice(-DIGEST_DIGITS)}`;
}

function placed(at: Place | undefined): { at?: Place } {
  return at ? { at: { file: fit(at.file), line: at.line } } : {};
}

function hasPriority(edge: GraphEdge, known: GraphEdge): boolean {
  return (rankOf(known.state) - rankOf(edge.state) || comparePlaces(edge.at, known.at)) < 0;
}

export class GraphBuilder {
  readonly #nodes = new Map<string, GraphNode>();
  readonly #edges = new Map<string, GraphEdge>();
  #diagnostics: Diagnostic[] = [];
  readonly #limitsReached = new Set<keyof Limits>();

  constructor(readonly limits: Limits) {}

  /** Whether the graph has no node, and no diagnostic that explains why. */
  get isBlank(): boolean {
    return this.#nodes.size === 0 && !this.#diagnostics.some(({ incomplete }) => incomplete);
  }

  has(id: string): boolean {
    return this.#nodes.has(fit(id));
  }

  /** Of two values for a label, or two places, the first in order stays. */
  node(id: string, labels: Readonly<Record<string, string>> = {}, at?: Place): void {
    const node = this.#nodeOf(fit(id));
    if (!node) return;
    for (const [name, value] of Object.entries(labels)) {
      const text = fit(value);
      if (!Object.hasOwn(node.labels, name) || text < node.labels[name]!) node.labels[name] = text;
    }
    const place = placed(at);
    if (comparePlaces(place.at, node.at) < 0) node.at = place.at;
  }

  /** Says what the built-in grant `id` allows. */
  permits(id: string, permits: readonly Permit[]): void {
    const node = this.#nodeOf(fit(id));
    if (!node) return;
    node.permits = permits.map(({ kind, name, scope, at }) => ({
      kind,
      name: fit(name),
      scope: scope.map(fit),
      at: { file: fit(at.file), line: at.line },
    }));
  }

  /** Adds its two ends too. The highest state stays, with the place that earned it. */
  edge({ from, to, relation, state, at }: GraphEdge): void {
    const [start, end] = [this.#nodeOf(fit(from)), this.#nodeOf(fit(to))];
    if (!start || !end) return;
    const edge: GraphEdge = { from: start.id, to: end.id, relation, state, ...placed(at) };
    const key = `${start.id.length} ${relation} ${start.id}${end.id}`;
    const known = this.#edges.get(key);
    if (!known && this.#edges.size >= this.limits.edges) this.reached('edges');
    else if (!known || hasPriority(edge, known)) this.#edges.set(key, edge);
  }

  /** Says that something is missing from the graph. */
  leftOut(message: string, at?: Place): void {
    this.#diagnose({ message: fit(message), incomplete: true, ...placed(at) });
  }

  /** Says something that leaves the graph whole. */
  remark(message: string, at?: Place): void {
    this.#diagnose({ message: fit(message), incomplete: false, ...placed(at) });
  }

  /** Says, once, that a limit has left something out. */
  reached(limit: keyof Limits): void {
    if (!this.#limitsReached.has(limit)) this.leftOut(pastLimit(limit, this.limits));
    this.#limitsReached.add(limit);
  }

  build(): Snapshot {
    const nodes = [...this.#nodes.values()].sort(compareNodes).map((node) => this.#withinLabelLimit(node));
    this.#trimDiagnostics();
    return sealSnapshot({
      diagnostics: this.#diagnostics,
      nodes,
      edges: [...this.#edges.values()].sort(compareEdges),
    });
  }

  #nodeOf(id: string): GraphNode | undefined {
    if (!this.#nodes.has(id)) {
      if (this.#nodes.size < this.limits.nodes) this.#nodes.set(id, { id, labels: {} });
      else this.reached('nodes');
    }
    return this.#nodes.get(id);
  }

  #withinLabelLimit(node: GraphNode): GraphNode {
    const labels = Object.entries(node.labels).sort(([first], [second]) => compareText(first, second));
    if (labels.length > MAX_LABELS) this.leftOut(`${node.id} has more than ${MAX_LABELS} labels`, node.at);
    return { ...node, labels: Object.fromEntries(labels.slice(0, MAX_LABELS)) };
  }

  #diagnose(diagnostic: Diagnostic): void {
    if (this.#diagnostics.push(diagnostic) >= 2 * MAX_DIAGNOSTICS) this.#trimDiagnostics();
  }

  #trimDiagnostics(): void {
    const sorted = this.#diagnostics.sort(compareDiagnostics);
    const distinct = sorted.filter((each, at) => at === 0 || compareDiagnostics(sorted[at - 1]!, each) !== 0);
    this.#diagnostics = distinct.slice(0, MAX_DIAGNOSTICS);
  }
}
