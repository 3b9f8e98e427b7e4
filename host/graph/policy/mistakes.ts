/**
 * Decides whether a selector that matches no node is a mistake. A rule with a typo holds against nothing, but so
 * does a good rule whose forbidden target is absent, and that one must pass.
 * @module
 */
import { distance } from 'fastest-levenshtein';
import { quote, suggest } from '../../../shared/options.js';
import { BUILT_IN_GRANTS } from '../../grants/built-in.js';
import { kindOf, NODE_KINDS } from '../model/types.js';
import { COMMAND, FOLDER, HOST, LEDGER, SECRET, TOOL, UNKNOWN } from '../model/ids.js';
import type { Graph } from '../search/graph.js';
import { hostNameOf, idMatcherOf } from '../search/selector.js';

const ASSET_KINDS = [HOST, FOLDER, COMMAND];

const GRANT_NAMES = BUILT_IN_GRANTS.flatMap(({ functions }) => Object.keys(functions));

/** Ids that are spelt right in any project. Only a selector for a whole kind matches one that ends in `*`. */
const STANDARD_IDS = [
  ...NODE_KINDS.map((kind) => `${kind}:*`),
  ...ASSET_KINDS.map((kind) => `${kind}*`),
  ...['admit', 'ledger', 'digest', 'registry', 'confine'].map((control) => `control:${control}`),
  'peer:@scripts',
  'operation:@scripts.run',
  LEDGER,
  UNKNOWN,
];

/** More names than this are not listed in a message. */
const MAX_LISTED_NAMES = 20;

/** Whether a selector matches an id that the project could have, such as `grant:shop.fetch` for its peer `shop`. */
function namesStandardNode(graph: Graph, selector: string): boolean {
  const matches = idMatcherOf(selector);
  if (STANDARD_IDS.some(matches)) return true;
  const peers = ['@scripts', ...namesOf(graph, 'peer:')];
  return peers.some((peer) => GRANT_NAMES.some((grant) => matches(`grant:${peer}.${grant}`)));
}

function namesOf({ snapshot }: Graph, start: string): string[] {
  return snapshot.nodes.filter(({ id }) => id.startsWith(start)).map(({ id }) => id.slice(start.length));
}

/** Short names such as `rm` and `npm` are close by chance, so a longer name may differ by more letters. */
function isMisspelling(typed: string, known: string): boolean {
  if (typed === known || Math.abs(typed.length - known.length) > 2) return false;
  const [first, second] = [typed.toLowerCase(), known.toLowerCase()];
  const edits = distance(first, second);
  if (edits === 0 || first.length < 4 || edits > 2) return edits === 0;
  const hasSameLetters = [...first].sort().join('') === [...second].sort().join('');
  return edits === 1 || hasSameLetters || first.length >= 8;
}

function misspellingIn(graph: Graph, selector: string, start: string): string | undefined {
  const plain = (name: string): string => (start === HOST ? hostNameOf(name) : name);
  const typed = plain(selector.slice(start.length));
  const meant = namesOf(graph, start).find((name) => isMisspelling(typed, plain(name)));
  return meant && `did you mean ${quote(start + meant)}?`;
}

function adviceAmong(graph: Graph, selector: string): string {
  const kind = kindOf(selector);
  const names = namesOf(graph, `${kind}:`);
  if (names.length === 0) return 'the graph has no node of that kind';
  const advice = suggest(selector.slice(kind.length + 1), names);
  return names.length > MAX_LISTED_NAMES && !advice.endsWith('?') ? 'check its spelling' : advice;
}

/** Any host, folder or command can be forbidden, although the project does not use it. */
function mistakeInAsset(graph: Graph, selector: string, start: string): string | undefined {
  const name = selector.slice(start.length);
  if (name === '') return `write ${quote(`${start}*`)} for any`;
  if (start === COMMAND && /[/\\]/.test(name)) return 'name the program without its folder';
  return misspellingIn(graph, selector, start);
}

/**
 * Advice for a selector that matches no node, or nothing if it is in order. `reaches` is given for the target of a
 * rule, and tells whether the rule's `from` reaches any node whose id has that start.
 */
export function mistakeIn(
  graph: Graph,
  selector: string,
  reaches?: (start: string) => boolean,
): string | undefined {
  if (namesStandardNode(graph, selector)) return undefined;
  const start = [...ASSET_KINDS, SECRET, TOOL].find((each) => selector.startsWith(each));
  if (start === undefined && selector.startsWith('asset:')) {
    const [kind = ''] = selector.split('/');
    const isKnown = namesOf(graph, `${kind}/`).length > 0;
    if (!isKnown) return `its kind of asset is unknown; ${suggest(`${kind}/`, ASSET_KINDS)}`;
  }
  if (start === undefined || !reaches) {
    return kindOf(selector).includes('*') || !selector.includes(':')
      ? 'check its spelling'
      : adviceAmong(graph, selector);
  }
  if (ASSET_KINDS.includes(start)) return mistakeInAsset(graph, selector, start);
  // If no secret or tool is reached at all, the rule holds whichever one was meant.
  return misspellingIn(graph, selector, start) ?? (reaches(start) ? adviceAmong(graph, selector) : undefined);
}
