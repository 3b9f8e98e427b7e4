/**
 * `select_context`: the passages that best answer a query, within a budget of tokens.
 * @module
 */
import type { Document, SelectContextInput, SelectContextOutput } from '../../shared/intelligence.js';
import { quote, type Rule, type Rules } from '../../shared/options.js';
import { aTokenCount, badInput, checkFields } from './fields.js';
import { Matcher } from './matcher.js';
import { pack } from './pack.js';
import { splitDocuments } from './passages.js';
import { parseQuery } from './query.js';
import { rank } from './rank.js';

/** In UTF-16 units: room for a question with a stack trace. Every word of it is sought in every passage. */
const MAX_QUERY_LENGTH = 8192;
/** In UTF-16 units: room for a path or a URL. Each passage in the output repeats its id. */
const MAX_ID_LENGTH = 2048;

function aStringUpTo(length: number): Rule {
  return {
    accepts: (value) => typeof value === 'string' && value !== '' && value.length <= length,
    expected: `a string of 1 to ${length} characters`,
  };
}

const INPUT_RULES: Rules<SelectContextInput> = {
  query: aStringUpTo(MAX_QUERY_LENGTH),
  budget_tokens: aTokenCount,
  documents: { accepts: Array.isArray, expected: 'an array of { id, text }' },
};

const DOCUMENT_RULES: Rules<Document> = {
  id: aStringUpTo(MAX_ID_LENGTH),
  text: { accepts: (value) => typeof value === 'string', expected: 'a string' },
};

function checkInput(input: SelectContextInput): void {
  checkFields(input, INPUT_RULES, 'input');
  const ids = new Set<string>();
  input.documents.forEach((document, position) => {
    const subject = `documents[${position}]`;
    checkFields(document, DOCUMENT_RULES, subject);
    if (ids.has(document.id)) {
      const message = `${subject}: id ${quote(document.id)} is used twice; give each document its own id`;
      throw badInput(message);
    }
    ids.add(document.id);
  });
}

export function selectContext(input: SelectContextInput): SelectContextOutput {
  checkInput(input);
  const matcher = new Matcher(parseQuery(input.query));
  const ranking = rank(splitDocuments(input.documents), matcher);
  const passages = pack(ranking, input.budget_tokens);
  return { passages, used_tokens: passages.reduce((sum, passage) => sum + passage.tokens, 0) };
}
