/**
 * Keeps the view in the fragment of the page's address, which no server sees. Anyone can write an address, so its
 * values only look up what the report has, and only the search text is ever shown.
 * @module
 */
import { MAX_TEXT_LENGTH } from '../../model/types.js';
import type { ReportFinding } from '../data.js';
import { isSmall } from './layout.js';
import type { Hidden, Model } from './model.js';

/** A node, a finding, or nothing. */
export type Choice = number | ReportFinding | undefined;

export interface View {
  choice: Choice;
  search: string;
  hidden: Hidden;
  /** Whether only what is lit is drawn. */
  isolated: boolean;
  /** Whether the address names a node or finding that the report does not have. */
  isStale: boolean;
}

/** A fragment may hold these unescaped, which keeps ids readable. */
const NEEDLESS_ESCAPES = /%(?:3A|2F|40|2C)/g;

function isolatesByDefault({ whole }: Model): boolean {
  return !isSmall(whole);
}

/** Ids, unlike places in a list, still mean the same in the report of a later scan. */
function choiceIn(fields: URLSearchParams, model: Model): Choice {
  if (fields.has('node')) return model.index.indexOf(fields.get('node')!);
  return model.data.findings.find(
    (finding) =>
      finding.rule === fields.get('rule') && model.idOf(model.startOf(finding)) === fields.get('from'),
  );
}

export function readAddress(model: Model): View {
  const fields = new URLSearchParams(location.hash.slice(1));
  const choice = choiceIn(fields, model);
  const hidden = fields.get('hide')?.split(',') ?? [];
  const draw = fields.get('draw');
  return {
    choice,
    search: choice === undefined ? (fields.get('search') ?? '').slice(0, MAX_TEXT_LENGTH) : '',
    hidden: new Set([...model.states.keys()].filter((state) => hidden.includes(state))),
    isolated: draw === 'lit' || (draw !== 'all' && isolatesByDefault(model)),
    isStale: choice === undefined && (fields.has('node') || fields.has('rule')),
  };
}

function fragmentOf({ choice, search, hidden, isolated }: View, model: Model): string {
  const fields = new URLSearchParams();
  if (typeof choice === 'number') fields.set('node', model.idOf(choice));
  if (typeof choice === 'object') {
    fields.set('rule', choice.rule);
    fields.set('from', model.idOf(model.startOf(choice)));
  }
  if (search) fields.set('search', search);
  if (hidden.size > 0) fields.set('hide', [...hidden].sort().join());
  if (isolated !== isolatesByDefault(model)) fields.set('draw', isolated ? 'lit' : 'all');
  return fields.toString().replace(NEEDLESS_ESCAPES, decodeURIComponent);
}

export function writeAddress(view: View, model: Model, method: 'pushState' | 'replaceState'): void {
  const address = new URL(location.href);
  address.hash = fragmentOf(view, model);
  if (address.hash === location.hash) return;
  try {
    history[method](null, '', address);
  } catch {
    // A browser may refuse in an embedded preview, or after many quick changes. The page works without it.
  }
}
