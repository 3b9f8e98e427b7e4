/**
 * `pro.runtime.adaptive_context`: scores candidates that the caller has already measured.
 * The protocol fixes the input and the output; the formula is ours.
 * @module
 */
import type { AdaptiveContextInput, AdaptiveContextOutput, Candidate } from '../../shared/intelligence.js';
import { anInteger, type Rules } from '../../shared/options.js';
import { aTokenCount, badInput, checkFields } from './fields.js';

const MIN_CANDIDATES = 2;
const MAX_CANDIDATES = 256;

const INPUT_RULES: Rules<AdaptiveContextInput> = {
  schema_version: { accepts: (value) => value === 1, expected: 'the number 1' },
  budget_tokens: aTokenCount,
  candidates: {
    accepts: (value) =>
      Array.isArray(value) && value.length >= MIN_CANDIDATES && value.length <= MAX_CANDIDATES,
    expected: `an array of ${MIN_CANDIDATES} to ${MAX_CANDIDATES} candidates`,
  },
};

const CANDIDATE_RULES: Rules<Candidate> = {
  candidate_id: { accepts: Number.isInteger, expected: 'its position in the array, from 0' },
  relevance_milli: anInteger(0, 1000),
  confidence_milli: anInteger(0, 1000),
  tokens: aTokenCount,
  stale: { accepts: (value) => typeof value === 'boolean', expected: 'true or false' },
};

function checkInput(input: AdaptiveContextInput): void {
  checkFields(input, INPUT_RULES, 'input');
  input.candidates.forEach((candidate, position) => {
    const subject = `candidates[${position}]`;
    checkFields(candidate, CANDIDATE_RULES, subject);
    if (candidate.candidate_id !== position) {
      throw badInput(`${subject}: candidate_id must be its position, ${position}`);
    }
  });
}

/** Size counts only as far as the candidates compete for room. One that cannot fit keeps under a quarter. */
function fit(tokens: number, budget: number, pressure: number): number {
  const share = tokens / budget;
  return share > 1 ? 0.25 / share : 1 - 0.5 * pressure * share;
}

/** Gives each candidate a score from 1 to 1000, in the order given. */
export function adaptiveContext(input: AdaptiveContextInput): AdaptiveContextOutput {
  checkInput(input);
  const { budget_tokens: budget, candidates } = input;
  const demand = candidates.reduce((sum, candidate) => sum + candidate.tokens, 0);
  const pressure = Math.max(0, 1 - budget / demand);
  const scores = candidates.map((candidate) => {
    const trust = 0.5 + candidate.confidence_milli / 2000;
    const freshness = candidate.stale ? 0.5 : 1;
    const score = candidate.relevance_milli * trust * freshness * fit(candidate.tokens, budget, pressure);
    return Math.max(1, Math.round(score));
  });
  return { schema_version: 1, strategy: 'budget_relevance_v1', scores_milli: scores };
}
