/**
 * What can be asked of a snapshot, with its options checked.
 * @module
 */
import { PeerwardError } from '../../shared/errors.js';
import {
  aListOf,
  aRecord,
  aString,
  checkOptions,
  isRecord,
  oneOf,
  type Rule,
  type Rules,
} from '../../shared/options.js';
import { checkRequired } from '../../shared/wire/arguments.js';
import { toDot, toMermaid } from './export/diagrams.js';
import { toSarif } from './export/sarif.js';
import { LEDGER } from './model/ids.js';
import { readLimits, type LimitOptions } from './model/limits.js';
import { snapshotText } from './model/snapshot.js';
import { EXPORT_FORMATS, isClosed, kindOf, OPEN_STATES, rankOf } from './model/types.js';
import type { EdgeState, GraphNode, Snapshot } from './model/types.js';
import { checkSnapshot, rulesOf } from './policy/check.js';
import type { CheckResult, Policy } from './policy/types.js';
import { renderPage } from './report/render.js';
import { diffSnapshots, type GraphDiff } from './search/diff.js';
import { shortestPaths, type PathsAnswer } from './search/paths.js';

export interface PathsOptions extends LimitOptions {
  /** An id with `*` wildcards, or several. */
  from: string | readonly string[];
  to: string | readonly string[];
  /** Edges below this state are not followed. */
  minState?: EdgeState | undefined;
}

export interface CheckOptions extends LimitOptions {
  /** From `readPolicy`. Default: the built-in one. */
  policy?: Policy | undefined;
}

export interface DiffOptions extends LimitOptions {
  /** Selectors of more critical assets, beside secrets and commands. */
  critical?: readonly string[] | undefined;
}

export interface ExportOptions extends CheckOptions {
  format: (typeof EXPORT_FORMATS)[number];
}

const BUILT_IN_POLICY: Policy = { builtIn: true, rules: [] };

const aList = aListOf(aString, 64);

const someSelectors: Rule = {
  accepts: (value) => aString.accepts(value) || aList.accepts(value),
  expected: 'a selector such as "peer:*", or a list of up to 64',
};

const aSnapshot: Rule = {
  accepts: (value) => isRecord(value) && Array.isArray(value.nodes) && Array.isArray(value.edges),
  expected: 'what scanGraph or readSnapshot resolved to',
};

const PATHS_RULES: Rules<PathsOptions> = {
  from: someSelectors,
  to: someSelectors,
  minState: oneOf(OPEN_STATES),
  limits: aRecord,
};

const CHECK_RULES: Rules<CheckOptions> = {
  policy: {
    accepts: (value) => isRecord(value) && Array.isArray(value.rules),
    expected: 'what readPolicy resolved to',
  },
  limits: aRecord,
};

function checkArguments<Options extends object>(
  snapshot: Snapshot,
  options: Options,
  rules: Rules<Options>,
  subject: string,
): void {
  checkRequired(snapshot, aSnapshot, 'the snapshot', subject);
  checkOptions(options, rules, subject);
}

export function findPaths(snapshot: Snapshot, options: PathsOptions): PathsAnswer {
  checkArguments(snapshot, options, PATHS_RULES, 'findPaths');
  const { from, to, minState, limits } = options;
  for (const [name, value] of Object.entries({ from, to }))
    checkRequired(value, someSelectors, name, 'findPaths');
  return shortestPaths(snapshot, { from: [from].flat(), to: [to].flat(), minState }, readLimits(limits));
}

export function checkGraph(snapshot: Snapshot, options: CheckOptions = {}): CheckResult {
  checkArguments(snapshot, options, CHECK_RULES, 'checkGraph');
  return checkSnapshot(snapshot, options.policy ?? BUILT_IN_POLICY, readLimits(options.limits));
}

export function diffGraphs(before: Snapshot, after: Snapshot, options: DiffOptions = {}): GraphDiff {
  checkRequired(before, aSnapshot, 'the snapshot', 'diffGraphs');
  checkArguments(after, options, { critical: aList, limits: aRecord }, 'diffGraphs');
  return diffSnapshots(before, after, options.critical ?? [], readLimits(options.limits));
}

/** `sarif` and `html` hold the findings of the policy. */
export async function exportGraph(snapshot: Snapshot, options: ExportOptions): Promise<string> {
  checkArguments(snapshot, options, { ...CHECK_RULES, format: oneOf(EXPORT_FORMATS) }, 'exportGraph');
  const { format, policy = BUILT_IN_POLICY, limits } = options;
  checkRequired(format, oneOf(EXPORT_FORMATS), 'format', 'exportGraph');
  if (format === 'json') return snapshotText(snapshot);
  if (format === 'dot') return toDot(snapshot);
  if (format === 'mermaid') return toMermaid(snapshot);
  const check = checkGraph(snapshot, { policy, limits });
  if (format === 'sarif') return toSarif(snapshot, check, rulesOf(policy));
  return (await renderPage(snapshot, check, readLimits(limits))).html;
}

/** The grants that are allowed, and that no receipt shows in use. The snapshot must have been made with a ledger. */
export function unusedGrants({ nodes, edges }: Snapshot): GraphNode[] {
  const uses = edges.filter(
    ({ to, relation, state }) => relation === 'uses' && kindOf(to) === 'grant' && !isClosed(state),
  );
  const used = new Set(uses.filter(({ state }) => rankOf(state) >= rankOf('observed')).map(({ to }) => to));
  if (used.size === 0 && !nodes.some(({ id }) => id === LEDGER)) {
    throw new PeerwardError(
      'ERR_OPTIONS',
      'the snapshot has no receipts to judge by; scan with --ledger <dir>, of a ledger that verifies',
    );
  }
  const allowed = new Set(uses.filter(({ state }) => state === 'allowed').map(({ to }) => to));
  return nodes.filter(({ id }) => allowed.has(id) && !used.has(id));
}
