/**
 * Rules on paths, and what checking them gives.
 * @module
 */
import type { EdgeState, GraphEdge } from '../model/types.js';

export const SEVERITIES = ['critical', 'high', 'medium', 'low'] as const;

export type Severity = (typeof SEVERITIES)[number];

/** One rule of a policy. */
export interface PolicyRule {
  /** The name that findings refer to. */
  id: string;
  /** Why the rule exists. Reports show it beside each finding. */
  description?: string | undefined;
  /** How serious a finding is. A finding of any severity fails the check. */
  severity: Severity;
  /** Edges in a lower state are ignored. */
  minState: EdgeState;
  /** Selectors for the nodes that the rule restricts. */
  from: string[];
  /** Selectors for what those nodes must not reach. */
  to: string[];
  /** If set, a node breaks the rule only if it also reaches one of these. */
  andTo?: string[] | undefined;
  /** If set, a path is allowed when one of these controls is on it or guards a node on it. */
  control?: string[] | undefined;
  /** Selectors in this rule that are not typos, even if they match no node. */
  mayBeAbsent?: string[] | undefined;
}

/** Rules about what may reach what, as returned by `readPolicy`. */
export interface Policy {
  /** Whether the built-in rules apply as well. */
  builtIn: boolean;
  /** The policy's own rules. */
  rules: PolicyRule[];
}

/** A node that breaks a rule. */
export interface Finding {
  /** The id of the rule. */
  rule: string;
  /** The rule's severity. */
  severity: Severity;
  /** One line that says what reaches what. */
  message: string;
  /** The id of the node that breaks the rule. */
  from: string;
  /** The node's shortest path to the rule's `to`, and another to its `andTo` if it has one. */
  paths: GraphEdge[][];
}

/** The result of `checkGraph`. */
export interface CheckResult {
  /** True if `findings`, `mistakes` and `incomplete` are all empty. */
  passed: boolean;
  /** The violations, most severe first. */
  findings: Finding[];
  /** Selectors that match no node and look like typos. Each message says how to fix the rule. */
  mistakes: { rule: string; selector: string; message: string }[];
  /** All the selectors in the policy's own rules that match no node, whether or not they look like typos. */
  unmatched: { rule: string; selector: string }[];
  /** Reasons why findings may be missing, such as a file that the scan could not read. */
  incomplete: string[];
  /** Notes that do not fail the check, such as a config that the scan skipped or an opaque grant that could hide a finding. */
  warnings: string[];
}
