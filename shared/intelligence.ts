/**
 * What the built-in peer, `peerward:intelligence`, takes and returns.
 * @module
 */

export interface Document {
  id: string;
  text: string;
}

export interface SelectedPassage {
  /** The document's id. */
  id: string;
  /** Counted from 1; `end_line` is the last line that `text` touches. */
  start_line: number;
  end_line: number;
  /** Above 0 and at most 1. Compare scores within one answer only. */
  score: number;
  tokens: number;
  text: string;
}

export interface SelectContextInput {
  query: string;
  budget_tokens: number;
  documents: Document[];
}

export interface SelectContextOutput {
  /** Best first. */
  passages: SelectedPassage[];
  /** The sum of the passages' `tokens`; never more than `budget_tokens`. */
  used_tokens: number;
}

export interface Candidate {
  candidate_id: number;
  relevance_milli: number;
  confidence_milli: number;
  tokens: number;
  stale: boolean;
}

export interface AdaptiveContextInput {
  schema_version: 1;
  budget_tokens: number;
  candidates: Candidate[];
}

export interface AdaptiveContextOutput {
  schema_version: 1;
  strategy: 'budget_relevance_v1';
  scores_milli: number[];
}

export interface IntelligenceModule {
  select_context(input: SelectContextInput): SelectContextOutput;
  'pro.runtime.adaptive_context'(input: AdaptiveContextInput): AdaptiveContextOutput;
}
