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
import { BUILT_IN_POLICY, checkSnapshot, rulesOf } from './policy/check.js';
import type { CheckResult, Policy } from './policy/types.js';
import { renderPage } from './report/render.js';
import { diffSnapshots, type GraphDiff } from './search/diff.js';
import { shortestPaths, type PathsAnswer } from './search/paths.js';

/** Options for `findPaths`. */
export interface PathsOptions extends LimitOptions {
  /** Where paths start: one or more selectors, which are node ids with `*` wildcards, such as `'peer:*'`. */
  from: string | readonly string[];
  /** Where paths end: one or more selectors. */
  to: string | readonly string[];
  /** Ignores edges in a lower state. Default: `possible`, which ignores none. */
  minState?: EdgeState | undefined;
}

/** Options for `checkGraph`. */
export interface CheckOptions extends LimitOptions {
  /** A policy from `readPolicy`. Default: the built-in rules. */
  policy?: Policy | undefined;
}

/** Options for `diffGraphs`. */
export interface DiffOptions extends LimitOptions {
  /** Selectors for assets to treat as critical, in addition to secrets and commands. */
  critical?: readonly string[] | undefined;
}

/** Options for `exportGraph`. */
export interface ExportOptions extends CheckOptions {
  /** The output format. `sarif` is for GitHub code scanning, and `html` is a self-contained report. */
  format: (typeof EXPORT_FORMATS)[number];
}

const aList = aListOf(aString, 64);

const someSelectors: Rule = {
  accepts: (value) => aString.accepts(value) || aList.accepts(value),
  expected: 'a selector such as "peer:*", or a list of up to 64',
};

const aSnapshot: Rule = {
  accepts: (value) => isRecord(value) && Array.isArray(value.nodes) && Array.isArray(value.edges),
  expected: 'a snapshot from scanGraph or readSnapshot (did you await it?)',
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
    expected: 'a policy from readPolicy (did you await it?)',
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

/**
 * Returns a shortest path from each `from` node to each `to` node that it can reach.
 *
 * @example
 * ```js
 * const { paths } = findPaths(snapshot, { from: 'client:*', to: 'secret:*' });
 * ```
 */
export function findPaths(snapshot: Snapshot, options: PathsOptions): PathsAnswer {
  checkArguments(snapshot, options, PATHS_RULES, 'findPaths');
  const { from, to, minState, limits } = options;
  for (const [name, value] of Object.entries({ from, to }))
    checkRequired(value, someSelectors, name, 'findPaths');
  return shortestPaths(snapshot, { from: [from].flat(), to: [to].flat(), minState }, readLimits(limits));
}

/**
 * Checks a snapshot against a policy. It reports violations in its result and does not throw for them.
 *
 * @example
 * ```js
 * const { passed, findings } = checkGraph(snapshot, { policy: await readPolicy('policy.yaml') });
 * ```
 */
export function checkGraph(snapshot: Snapshot, options: CheckOptions = {}): CheckResult {
  checkArguments(snapshot, options, CHECK_RULES, 'checkGraph');
  return checkSnapshot(snapshot, options.policy ?? BUILT_IN_POLICY, readLimits(options.limits));
}

/**
 * Compares two snapshots, and reports new paths to critical assets and grants that allow more than before.
 *
 * @example
 * ```js
 * const { passed, widened } = diffGraphs(await readSnapshot('main.json'), await scanGraph('.'));
 * ```
 */
export function diffGraphs(before: Snapshot, after: Snapshot, options: DiffOptions = {}): GraphDiff {
  checkRequired(before, aSnapshot, 'the snapshot', 'diffGraphs');
  checkArguments(after, options, { critical: aList, limits: aRecord }, 'diffGraphs');
  return diffSnapshots(before, after, options.critical ?? [], readLimits(options.limits));
}

/** Converts a snapshot to text in another format. `sarif` and `html` include the policy's findings. */
export async function exportGraph(snapshot: Snapshot, options: ExportOptions): Promise<string> {
  checkArguments(snapshot, options, { ...CHECK_RULES, format: oneOf(EXPORT_FORMATS) }, 'exportGraph');
  const { format, policy = BUILT_IN_POLICY, limits } = options;
  checkRequired(format, oneOf(EXPORT_FORMATS), 'format', 'exportGraph');
  if (format === 'json') return snapshotText(snapshot);
  if (format === 'dot') return toDot(snapshot);
  if (format === 'mermaid') return toMermaid(snapshot);
  const check = checkGraph(snapshot, { policy, limits });
  if (format === 'sarif') return toSarif(snapshot, check, rulesOf(policy));
  return (await renderPage(snapshot, check, readLimits(limits), rulesOf(policy))).html;
}

/** Returns the allowed grants that no receipt shows in use. Throws unless the snapshot was scanned with a ledger. */
export function unusedGrants({ nodes, edges }: Snapshot): GraphNode[] {
  const uses = edges.filter(
    ({ to, relation, state }) => relation === 'uses' && kindOf(to) === 'grant' && !isClosed(state),
  );
  const used = new Set(uses.filter(({ state }) => rankOf(state) >= rankOf('observed')).map(({ to }) => to));
  if (used.size === 0 && !nodes.some(({ id }) => id === LEDGER)) {
    throw new PeerwardError(
      'ERR_OPTIONS',
      'the snapshot has no receipts; scan again with --ledger <dir>, and check that the ledger verifies',
    );
  }
  const allowed = new Set(uses.filter(({ state }) => state === 'allowed').map(({ to }) => to));
  return nodes.filter(({ id }) => allowed.has(id) && !used.has(id));
}
