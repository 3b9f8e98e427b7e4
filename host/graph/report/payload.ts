/**
 * Chooses what fits in a report: findings with their rules and paths, then mistakes, warnings and remarks, then the
 * other edges and nodes.
 * @module
 */
import { absenceRemarks } from '../export/text.js';
import type { Limits } from '../model/limits.js';
import { showDiagnostic, type GraphEdge, type Snapshot } from '../model/types.js';
import type { CheckResult, Finding, PolicyRule } from '../policy/types.js';
import { Graph } from '../search/graph.js';
import type { ReportData, ReportLists } from './data.js';
import { explainRule } from '../policy/explain.js';

class Packer {
  readonly #nodes = new Map<string, number>();
  readonly #edges = new Map<string, number>();
  readonly #rules = new Map<string, number>();

  constructor(
    readonly graph: Graph,
    readonly lists: ReportLists & Pick<ReportData, 'rules'>,
    public bytesLeft: number,
  ) {}

  /** The item's place in `list`, if there is room for it and a comma. */
  add<Item>(list: Item[], item: Item): number | undefined {
    const bytes = Buffer.byteLength(JSON.stringify(item)) + 1;
    if (bytes > this.bytesLeft) return undefined;
    this.bytesLeft -= bytes;
    return list.push(item) - 1;
  }

  node(id: string): number | undefined {
    const { graph, lists } = this;
    const place = this.#nodes.get(id) ?? this.add(lists.nodes, graph.snapshot.nodes[graph.indexOf(id)!]!);
    if (place !== undefined) this.#nodes.set(id, place);
    return place;
  }

  edge(edge: GraphEdge): number | undefined {
    const [from, to] = [this.node(edge.from), this.node(edge.to)];
    if (from === undefined || to === undefined) return undefined;
    const key = `${from} ${to} ${edge.relation}`;
    const place = this.#edges.get(key) ?? this.add(this.lists.edges, { ...edge, from, to });
    if (place !== undefined) this.#edges.set(key, place);
    return place;
  }

  rule(rule: PolicyRule): number | undefined {
    const { id, description } = rule;
    const place =
      this.#rules.get(id) ?? this.add(this.lists.rules, { id, description, ...explainRule(rule) });
    if (place !== undefined) this.#rules.set(id, place);
    return place;
  }

  finding({ rule, severity, message, paths: whole }: Finding, broken: PolicyRule): number | undefined {
    if (this.rule(broken) === undefined) return undefined;
    const paths = whole.map((path) => path.map((edge) => this.edge(edge)));
    if (paths.flat().includes(undefined)) return undefined;
    return this.add(this.lists.findings, { rule, severity, message, paths: paths as number[][] });
  }
}

function untilFull<Item>(items: readonly Item[], pack: (item: Item) => number | undefined): void {
  for (const item of items) if (pack(item) === undefined) return;
}

/** The Base64 of the data's JSON. Only the verdict and the counts are there whatever the limit. */
export function payloadOf(
  snapshot: Snapshot,
  check: CheckResult,
  { reportBytes }: Limits,
  rules: PolicyRule[],
): string {
  const { hash, complete, nodes, edges, diagnostics } = snapshot;
  const { passed, findings, mistakes, incomplete: warnings } = check;
  const remarks = [
    ...absenceRemarks(check),
    ...diagnostics.filter(({ incomplete }) => !incomplete).map(showDiagnostic),
  ];
  const totals = {
    findings: findings.length,
    mistakes: mistakes.length,
    warnings: warnings.length,
    remarks: remarks.length,
    nodes: nodes.length,
    edges: edges.length,
  };
  const lists: ReportLists = { findings: [], mistakes: [], warnings: [], remarks: [], nodes: [], edges: [] };
  const data: ReportData = { hash, complete, passed, reportBytes, totals, rules: [], ...lists };

  const jsonBytes = Math.floor(reportBytes / 4) * 3;
  const packer = new Packer(Graph.of(snapshot), data, jsonBytes - JSON.stringify(data).length);
  const rulesById = new Map(rules.map((rule) => [rule.id, rule]));
  untilFull(findings, (finding) => packer.finding(finding, rulesById.get(finding.rule)!));
  untilFull(mistakes, ({ message }) => packer.add(lists.mistakes, message));
  untilFull(warnings, (warning) => packer.add(lists.warnings, warning));
  untilFull(remarks, (remark) => packer.add(lists.remarks, remark));
  untilFull(edges, (edge) => packer.edge(edge));
  untilFull(nodes, ({ id }) => packer.node(id));
  return Buffer.from(JSON.stringify(data)).toString('base64');
}
