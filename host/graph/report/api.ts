/**
 * The questions that `graph serve` answers in JSON. A bad query throws `ERR_OPTIONS`.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { aListOf, anInteger, aText, checkOptions, oneOf, type Rule } from '../../../shared/options.js';
import type { Limits } from '../model/limits.js';
import { EDGE_STATES, MAX_TEXT_LENGTH, type EdgeState, type Snapshot } from '../model/types.js';
import type { CheckResult } from '../policy/types.js';
import { Graph } from '../search/graph.js';
import { shortestPaths } from '../search/paths.js';

/** For one parameter. Each selector costs a pass over all nodes. */
const MAX_SELECTORS = 16;

const SELECTORS = aListOf(aText(MAX_TEXT_LENGTH), MAX_SELECTORS);

interface Query {
  select?: string[];
  from?: string[];
  to?: string[];
  minState?: EdgeState;
  offset?: number;
  limit?: number;
}

type Route = (parameters: URLSearchParams) => object;

function readQuery(parameters: URLSearchParams, rules: Record<string, Rule>): Query {
  const valueOf = (name: string): unknown => {
    const values = parameters.getAll(name);
    if (rules[name] === SELECTORS || values.length > 1) return values;
    return /^\d+$/.test(values[0]!) ? Number(values[0]) : values[0];
  };
  const query = Object.fromEntries([...new Set(parameters.keys())].map((name) => [name, valueOf(name)]));
  checkOptions(query, rules, 'the query');
  return query;
}

export function apiRoutes(snapshot: Snapshot, check: CheckResult, limits: Limits): Map<string, Route> {
  const limit = anInteger(1, limits.results);
  const paging = { limit, offset: anInteger(0, Number.MAX_SAFE_INTEGER) };
  const pageOf = <Item>(items: Item[], { offset = 0, limit = limits.results }: Query): Item[] =>
    items.slice(offset, offset + limit);

  const summary: Route = (parameters) => {
    readQuery(parameters, {});
    return {
      hash: snapshot.hash,
      complete: snapshot.complete,
      passed: check.passed,
      nodes: snapshot.nodes.length,
      edges: snapshot.edges.length,
      findings: check.findings.length,
      incomplete: pageOf(check.incomplete, {}),
      mistakes: pageOf(check.mistakes, {}),
      unmatched: pageOf(check.unmatched, {}),
    };
  };

  const nodes: Route = (parameters) => {
    const query = readQuery(parameters, { select: SELECTORS, ...paging });
    const chosen = Graph.of(snapshot).select(query.select ?? ['*']);
    return { total: chosen.length, nodes: pageOf(chosen, query).map((node) => snapshot.nodes[node]) };
  };

  const findings: Route = (parameters) => ({
    total: check.findings.length,
    findings: pageOf(check.findings, readQuery(parameters, paging)),
  });

  const paths: Route = (parameters) => {
    const rules = { from: SELECTORS, to: SELECTORS, minState: oneOf(EDGE_STATES), limit };
    const { from, to, minState, limit: results = limits.results } = readQuery(parameters, rules);
    if (!from || !to) {
      throw new PeerwardError('ERR_OPTIONS', 'the query needs from and to, such as from=peer:*&to=secret:*');
    }
    return shortestPaths(snapshot, { from, to, minState }, { ...limits, results });
  };

  const routes = Object.entries({ summary, nodes, findings, paths });
  return new Map(routes.map(([name, route]) => [`/api/${name}`, route]));
}
