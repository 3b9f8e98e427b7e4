/**
 * Selectors: ids with `*` for any text.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { quote, suggest } from '../../../shared/options.js';
import { MAX_TEXT_LENGTH } from '../model/schema.js';
import { NODE_KINDS } from '../model/types.js';

const FOLDER = 'asset:folder/';
const ANY_OF_A_KIND = ['asset:host/*', 'asset:command/*', 'secret:*', 'tool:*'];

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

/** Whether the node `id` covers what `selector` names. */
export function takesIn(id: string, selector: string): boolean {
  if (ANY_OF_A_KIND.includes(id)) return selector.startsWith(id.slice(0, -1));
  if (!id.startsWith(FOLDER) || !selector.startsWith(FOLDER)) return false;
  const [folder, path] = [id.slice(FOLDER.length), selector.slice(FOLDER.length)];
  if (folder === '.') return !path.startsWith('/') && !path.startsWith('..');
  return folder === '/' || path.startsWith(`${folder}/`);
}
