/**
 * Fills a budget with the best passages that do not repeat each other.
 * @module
 */
import type { SelectedPassage } from '../../shared/intelligence.js';
import { DuplicateFilter } from './duplicates.js';
import { excerpt } from './excerpt.js';
import { countLineBreaks, type Passage } from './passages.js';
import type { Ranking } from './rank.js';
import { estimateTokens, fewestTokens } from './tokens.js';

/** These two keep the output within the 1 MiB of the `ordinary` profile, whatever the budget. */
const MAX_PASSAGES = 1000;
const MAX_OUTPUT_BYTES = 1_000_000;
/** Less room than this is not worth an excerpt, unless the answer would be empty. */
const MIN_EXCERPT_TOKENS = 24;
/** An excerpt uses up most of the room, so few are ever of use, and each is costly to find. */
const MAX_EXCERPTS = 3;
const SCORE_STEPS = 10_000;

function describe({ id, line, text }: Passage, score: number, tokens: number): SelectedPassage {
  return {
    id,
    start_line: line,
    end_line: line + countLineBreaks(text),
    score: Math.max(1, Math.round(score * SCORE_STEPS)) / SCORE_STEPS,
    tokens,
    text,
  };
}

/** At least the UTF-8 size of a passage in the response, which escapes the output's JSON once more. */
function outputBytes(passage: SelectedPassage): number {
  const json = JSON.stringify(JSON.stringify(passage));
  return json.length + 1 + 2 * json.replace(/[ -~]+/g, '').length;
}

export function pack({ candidates, weigh }: Ranking, budget: number): SelectedPassage[] {
  const selected: SelectedPassage[] = [];
  const duplicates = new DuplicateFilter();
  let room = budget;
  let bytes = 0;
  let excerpts = 0;
  for (const candidate of candidates) {
    const { passage, score } = candidate;
    const mayShorten = excerpts < MAX_EXCERPTS && (room >= MIN_EXCERPT_TOKENS || selected.length === 0);
    const mayFit = fewestTokens(passage.text) <= room;
    if (!mayShorten && !(mayFit && estimateTokens(passage.text) <= room)) continue;
    if (!duplicates.admit(candidate)) continue;

    let entry = describe(passage, score, estimateTokens(passage.text));
    if (entry.tokens > room) {
      excerpts++;
      const part = excerpt(passage, room, weigh);
      if (part === undefined) continue;
      entry = describe(part, score, estimateTokens(part.text));
    }
    bytes += outputBytes(entry);
    if (bytes > MAX_OUTPUT_BYTES) break;
    selected.push(entry);
    room -= entry.tokens;
    if (room === 0 || selected.length === MAX_PASSAGES) break;
  }
  return selected;
}
