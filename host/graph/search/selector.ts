/**
 * Selectors: ids with `*` for any text.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { quote, suggest } from '../../../shared/options.js';
import { MAX_TEXT_LENGTH } from '../model/schema.js';
import { NODE_KINDS } from '../model/types.js';

/** What is wrong with a selector that could never match, if anything. */
export function flawOfSelector(selector: string): string | undefined {
  if (selector.length > MAX_TEXT_LENGTH) return `is longer than ${MAX_TEXT_LENGTH} characters`;
  const [kind = '', ...rest] = selector.split(':');
  if (kind.includes('*')) return undefined;
  if (rest.length === 0) return `has no kind; write kind:name, such as ${quote(`peer:${selector}`)}`;
  return NODE_KINDS.some((known) => known === kind)
    ? undefined
    : `has an unknown kind; ${suggest(kind, NODE_KINDS)}`;
}

export function checkSelector(selector: string): void {
  const flaw = flawOfSelector(selector);
  if (flaw) throw new PeerwardError('ERR_OPTIONS', `the selector ${quote(selector)} ${flaw}`);
}
