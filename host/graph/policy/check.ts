/**
 * Checks a snapshot against a policy, with one or two searches for each rule.
 * @module
 */
import { absenceRemarks } from '../export/text.js';
import type { Limits } from '../model/limits.js';
import { GUARDS, isClosed, kindOf, showDiagnostic, showSome, whyIncomplete } from '../model/types.js';
import type { GraphEdge, Snapshot } from '../model/types.js';
import { Graph } from '../search/graph.js';
import { isUsable, opaqueNodes } from '../search/opaque.js';
import { Search } from '../search/search.js';
import { mistakeIn } from './mistakes.js';
import { SEVERITIES, type CheckResult, type Finding, type Policy, type PolicyRule } from './types.js';

const BUILT_IN_RULES: PolicyRule[] = [
  {
    id: 'built-in/read-and-send',
    description: 'A peer that can read a secret or a folder must not also reach the network',
    severity: 'high',
    minState: 'possible',
    from: ['peer:*'],
    to: ['secret:*', 'asset:folder/*'],
    andTo: ['asset:host/*'],
  },
  {
    id: 'built-in/scripts-run-commands',
    description: "A model's scripts must not run commands",
    severity: 'critical',
    minState: 'possible',
    from: ['peer:@scripts'],
    to: ['asset:command/*'],
  },
];

export const BUILT_IN_POLICY: Policy = { builtIn: true, rules: [] };

export function rulesOf({ builtIn, rules }: Policy = BUILT_IN_POLICY): PolicyRule[] {
  return [...rules, ...(builtIn ? BUILT_IN_RULES : [])];
}

/** The controls, and what they guard. A guard that is only possible, or is closed, counts for nothing. */
function controlled(graph: Graph, controls: number[]): Set<number> {
  const nodes = new Set(controls);
  for (const control of controls) {
    for (const edge of graph.edgesOf(graph.forward, control)) {
      const { relation, state } = graph.snapshot.edges[edge]!;
      if (relation === GUARDS && state !== 'possible' && !isClosed(state))
        nodes.add(graph.forward.ends[edge]!);
    }
  }
  return nodes;
}

/** Names the last grant on each path, since removing either one fixes a finding that has two paths. */
function throughGrants(paths: GraphEdge[][]): string {
  const grants = paths.flatMap((path) => path.findLast(({ from }) => kindOf(from) === 'grant')?.from ?? []);
  return grants.length > 1 ? `, through ${[...new Set(grants)].join(' and ')}` : '';
}

function* findingsOf(rule: PolicyRule, search: Search, unmatched: Set<string>): Generator<Finding> {
  const { graph } = search;
  const select = (selectors: string[]): number[] => graph.select(selectors, unmatched);
  const starts = select(rule.from);
  const guarded = controlled(graph, select(rule.control ?? []));
  const filter = { minState: rule.minState, avoids: (node: number) => guarded.has(node) };
  const goals = [rule.to, ...(rule.andTo ? [rule.andTo] : [])].map((selectors) => {
    const ends = graph.selectEnds(selectors, unmatched);
    return { ends: new Set(ends), tree: search.toward(ends, filter) };
  });
  for (const start of starts.filter((node) => goals.every(({ tree }) => tree.has(node)))) {
    const from = graph.idOf(start);
    const paths = goals.map(({ tree, ends }) => search.pathFrom(tree, start, ends));
    const reached = paths.map((path) => path.at(-1)!.to).join(' and ');
    const lack = rule.control ? ` without ${rule.control.join(' or ')}` : '';
    yield {
      rule: rule.id,
      severity: rule.severity,
      message: `${from} reaches ${reached}${lack}${throughGrants(paths)}`,
      from,
      paths,
    };
  }
}

function* mistakesOf(
  rule: PolicyRule,
  search: Search,
  unmatched: Set<string>,
): Generator<CheckResult['mistakes'][number]> {
  const { graph } = search;
  let reached: string[] | undefined;
  const reaches = (start: string): boolean => {
    reached ??= [...search.from(graph.select(rule.from)).keys()].map((node) => graph.idOf(node));
    return reached.some((id) => id.startsWith(start));
  };
  for (const selector of unmatched) {
    if (rule.mayBeAbsent?.includes(selector)) continue;
    const isTarget = !rule.from.includes(selector) && !rule.control?.includes(selector);
    const advice = mistakeIn(graph, selector, isTarget ? reaches : undefined);
    if (advice === undefined) continue;
    const otherwise = "If it is not a typo, list it in the rule's mayBeAbsent";
    const message = `${rule.id}: the selector ${selector} matches nothing; ${advice.replace(/[^?]$/, '$&.')} ${otherwise}`;
    yield { rule: rule.id, selector, message };
  }
}

/** The opaque nodes through which a node that has no finding could still break the rule. */
function opaqueRisksOf(rule: PolicyRule, search: Search, opaque: number[], findings: Finding[]): string[] {
  const { graph } = search;
  const guarded = controlled(graph, graph.select(rule.control ?? []));
  const filter = { avoids: (node: number) => guarded.has(node) };
  const reported = new Set(findings.filter((finding) => finding.rule === rule.id).map(({ from }) => from));
  // Opaque code cannot supply a path to these, so it has to be in the graph already.
  const needed = [rule.to, ...(rule.andTo ? [rule.andTo] : [])]
    .filter((selectors) => !selectors.some(isUsable))
    .map((selectors) => search.toward(graph.selectEnds(selectors), filter));
  const starts = graph
    .select(rule.from)
    .filter((node) => !guarded.has(node) && !reported.has(graph.idOf(node)))
    .filter((node) => needed.every((tree) => tree.has(node)));
  const reached = new Set([...starts, ...search.from(starts, filter).keys()]);
  return opaque.filter((node) => reached.has(node)).map((node) => graph.idOf(node));
}

/** These searches have their own budget, so that a warning cannot make a check fail. */
function opaqueWarnings(graph: Graph, rules: PolicyRule[], findings: Finding[], limits: Limits): string[] {
  const opaque = opaqueNodes(graph);
  if (opaque.length === 0) return [];
  const search = new Search(graph, limits);
  const warnings: string[] = [];
  for (const rule of rules.filter(({ minState }) => minState === 'possible')) {
    const ids = opaqueRisksOf(rule, search, opaque, findings);
    if (ids.length === 0) continue;
    const verb = ids.length === 1 ? 'is' : 'are';
    warnings.push(`${rule.id}: ${showSome(ids)} ${verb} opaque, and could hide a finding`);
  }
  for (const reason of search.cutShort) warnings.push(`more opaque nodes could hide a finding: ${reason}`);
  return warnings;
}

export function checkSnapshot(snapshot: Snapshot, policy: Policy, limits: Limits): CheckResult {
  const search = new Search(Graph.of(snapshot), limits);
  const rank = ({ severity }: PolicyRule): number => SEVERITIES.indexOf(severity);
  const findings: Finding[] = [];
  const unmatched: CheckResult['unmatched'] = [];
  const mistakes: CheckResult['mistakes'] = [];
  for (const rule of rulesOf(policy).sort((first, second) => rank(first) - rank(second))) {
    const selectors = new Set<string>();
    search.collect(findingsOf(rule, search, selectors), findings);
    if (BUILT_IN_RULES.includes(rule)) continue;
    unmatched.push(...[...selectors].map((selector) => ({ rule: rule.id, selector })));
    mistakes.push(...mistakesOf(rule, search, selectors));
  }
  const incomplete = [...whyIncomplete(snapshot), ...search.cutShort];
  const passed = findings.length + mistakes.length + incomplete.length === 0;
  const warnings = [
    ...snapshot.diagnostics.filter((each) => !each.incomplete).map(showDiagnostic),
    ...absenceRemarks({ unmatched, mistakes }),
    ...opaqueWarnings(search.graph, rulesOf(policy), findings, limits),
  ];
  return { passed, findings, mistakes, unmatched, incomplete, warnings };
}
