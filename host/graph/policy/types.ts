/**
 * Rules on paths, and what checking them gives.
 * @module
 */
import type { EdgeState, GraphEdge } from '../model/types.js';

export const SEVERITIES = ['critical', 'high', 'medium', 'low'] as const;

export type Severity = (typeof SEVERITIES)[number];

export interface PolicyRule {
  id: string;
  description?: string | undefined;
  severity: Severity;
  minState: EdgeState;
  from: string[];
  to: string[];
  /** Only what also reaches one of these breaks the rule. */
  andTo?: string[] | undefined;
  /** A path that has one of these controls on it is in order. */
  control?: string[] | undefined;
  /** Selectors of this rule that are spelt right, even if they match no node. */
  mayBeAbsent?: string[] | undefined;
}

export interface Policy {
  /** Whether the built-in rules apply as well. */
  builtIn: boolean;
  rules: PolicyRule[];
}

export interface Finding {
  rule: string;
  severity: Severity;
  message: string;
  /** The node that breaks the rule. */
  from: string;
  /** Its shortest path to the rule's `to`, and to its `andTo` if it has one. */
  paths: GraphEdge[][];
}

export interface CheckResult {
  /** No finding, no mistake, a complete snapshot, and no search cut short. */
  passed: boolean;
  /** The gravest first. */
  findings: Finding[];
  /** Selectors that match no node and seem mistyped. Each message names its rule, and says what to do. */
  mistakes: { rule: string; selector: string; message: string }[];
  /** Selectors of the policy's own rules that match no node, mistyped or not. */
  unmatched: { rule: string; selector: string }[];
  /** Why there may be findings that are not listed. */
  incomplete: string[];
}
