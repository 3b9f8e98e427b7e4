/**
 * What a report hands to its page. Nodes and edges are known by their places in its lists.
 * @module
 */
import type { GraphEdge, GraphNode } from '../model/types.js';
import type { Finding } from '../policy/types.js';

interface ReportEdge extends Omit<GraphEdge, 'from' | 'to'> {
  from: number;
  to: number;
}

export interface ReportFinding extends Omit<Finding, 'from' | 'paths'> {
  paths: number[][];
}

/** What the page says about the findings of one rule. */
export interface ReportRule {
  id: string;
  description?: string | undefined;
  why: string;
  fix: string;
}

export interface ReportLists {
  findings: ReportFinding[];
  /** Selectors of the policy that seem mistyped. */
  mistakes: string[];
  /** Why the snapshot or the check may lack something. */
  warnings: string[];
  remarks: string[];
  nodes: GraphNode[];
  edges: ReportEdge[];
}

export interface ReportData extends ReportLists {
  /** The rules of the findings that are listed. */
  rules: ReportRule[];
  hash: string;
  complete: boolean;
  passed: boolean;
  reportBytes: number;
  /** How long each list would be without that limit. */
  totals: Record<keyof ReportLists, number>;
}
