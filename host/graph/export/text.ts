/**
 * Paths, findings and differences for people. Every text from a graph is kept to one line.
 * @module
 */
import { escapeLine } from '../../support/terminal-text.js';
import { showPlace, type GraphEdge } from '../model/types.js';
import type { CheckResult, Finding } from '../policy/types.js';
import type { GraphDiff } from '../search/diff.js';

/** A comment on a pull request holds 65,536 characters. */
const MAX_SECTION_LENGTH = 10_000;

function detailOf({ relation, state, at }: GraphEdge): string {
  return `(${[relation, state, showPlace(at)].filter(Boolean).join(', ')})`;
}

export function pathLines(path: GraphEdge[]): string[] {
  return [path[0]!.from, ...path.map((edge) => `  -> ${edge.to}  ${detailOf(edge)}`)].map(escapeLine);
}

export function findingLines({ severity, rule, message, paths }: Finding): string[] {
  return [
    escapeLine(`${severity} ${rule}: ${message}`),
    ...paths.flatMap(pathLines).map((line) => `  ${line}`),
  ];
}

/** One line for each selector that matches nothing and is no mistake. */
export function absenceRemarks({
  unmatched,
  mistakes,
}: Pick<CheckResult, 'unmatched' | 'mistakes'>): string[] {
  const mistaken = new Set(mistakes.map(({ rule, selector }) => `${rule} ${selector}`));
  return unmatched
    .filter(({ rule, selector }) => !mistaken.has(`${rule} ${selector}`))
    .map(({ rule, selector }) => `${rule}: the selector ${selector} matches nothing`);
}

function edgeLine(edge: GraphEdge): string {
  return `${edge.from} -> ${edge.to}  ${detailOf(edge)}`;
}

/** In a fence, where Markdown is text. Each line has a mark before it, so none can close the fence. */
function section(title: string, count: number, lines: string[]): string[] {
  if (count === 0) return [];
  let length = 0;
  const shown = lines.map(escapeLine).filter((line) => (length += line.length + 1) <= MAX_SECTION_LENGTH);
  const rest =
    shown.length < lines.length
      ? [`and ${lines.length - shown.length} more lines; use --json to see them all`, '']
      : [];
  return [`**${title}: ${count}**`, '', '```diff', ...shown, '```', '', ...rest];
}

function marked(mark: string, lines: string[]): string[] {
  return lines.map((line) => `${mark} ${line}`);
}

export function diffMarkdown(diff: GraphDiff): string {
  const { newCriticalPaths: paths, statesFell, incomplete } = diff;
  const changes = [
    ...marked('+', diff.nodesAdded),
    ...marked('-', diff.nodesRemoved),
    ...marked('+', diff.edgesAdded.map(edgeLine)),
    ...marked('-', diff.edgesRemoved.map(edgeLine)),
  ];
  const fallen = statesFell.map((edge) => `${edgeLine(edge)}, was ${edge.was}`);
  const relabelled = diff.labelsChanged.map(
    ({ id, label, was, now }) => `${id}  ${label}: ${was ?? '(none)'} -> ${now ?? '(none)'}`,
  );
  const widened = diff.widened.map(({ id, message, at }) => `${id} ${message}  ${showPlace(at)}`.trimEnd());
  return [
    '### Capability changes',
    '',
    ...(diff.passed ? ['No new path to a critical asset is known, and no grant is wider.', ''] : []),
    ...section('New paths to critical assets', paths.length, marked('+', paths.flatMap(pathLines))),
    ...section('Wider or newly opaque', widened.length, marked('+', widened)),
    ...section('Reasons why this list may be incomplete', incomplete.length, marked('!', incomplete)),
    ...section('Labels that changed', relabelled.length, marked('!', relabelled)),
    ...section('Edges whose state is now lower', fallen.length, marked('!', fallen)),
    ...section('Nodes and edges added and removed', changes.length, changes),
  ]
    .join('\n')
    .trimEnd();
}
