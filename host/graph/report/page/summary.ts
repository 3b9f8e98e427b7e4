/**
 * The top of the page: the verdict, what may be missing, and the findings.
 * @module
 */
import { count } from '../../../support/count.js';
import type { ReportData, ReportFinding, ReportLists } from '../data.js';
import { byId, element, pagedList, rowButton } from './dom.js';

const SHORT_HASH_LENGTH = 'sha256:'.length + 12;

function verdictOf({ passed, totals }: ReportData): [text: string, tone: string] {
  if (passed) return ['Passed', 'good'];
  if (totals.findings > 0) return [`Failed: ${count(totals.findings, 'finding')}`, 'bad'];
  if (totals.mistakes > 0) return [`Failed: ${count(totals.mistakes, 'mistake')} in the policy`, 'bad'];
  return ['Incomplete', 'warn'];
}

function notice(title: string, lines: string[]): HTMLElement {
  const list = pagedList(lines, (line) => [element('span', line)]);
  const details = element('details', [element('summary', [element('strong', title)]), list], 'card notice');
  details.open = true;
  return details;
}

function* noticesOf(data: ReportData): Generator<HTMLElement> {
  const { totals } = data;
  if (totals.mistakes > 0) yield notice('The policy seems to have a typo.', data.mistakes);
  if (!data.complete || totals.warnings > 0) {
    const subject = data.complete ? 'The check was cut short' : 'This snapshot is incomplete';
    yield notice(`${subject}, so there may be paths and findings that are not shown.`, data.warnings);
  }
  const leftOut = (Object.keys(totals) as (keyof ReportLists)[])
    .filter((name) => data[name].length < totals[name])
    .map((name) => {
      const missing = (totals[name] - data[name].length).toLocaleString('en');
      return `${missing} of ${count(totals[name], name.slice(0, -1))}`;
    });
  if (leftOut.length > 0) {
    const advice = [
      'Findings and their paths were kept first. A node may reach more than lights up here.',
      `The limit reportBytes=${data.reportBytes} was reached; raise it with --limit.`,
    ];
    yield notice(`This report leaves out ${leftOut.join(', ')}.`, advice);
  }
  if (data.remarks.length > 0) yield notice(count(data.remarks.length, 'remark'), data.remarks);
}

export function showSummary(data: ReportData): void {
  const { totals, hash } = data;
  const [verdict, tone] = verdictOf(data);
  byId('verdict').textContent = verdict;
  byId('verdict').classList.add(tone);
  const facts = [count(totals.nodes, 'node'), count(totals.edges, 'edge'), hash.slice(0, SHORT_HASH_LENGTH)];
  byId('totals').textContent = facts.join(' · ');
  byId('notices').append(...noticesOf(data));
}

export class FindingList {
  readonly #container = byId('findings');
  readonly #rows = new Map<ReportFinding, HTMLElement>();
  #marked: HTMLElement | undefined;

  constructor(
    readonly data: ReportData,
    readonly onChoose: (finding: ReportFinding) => void,
  ) {
    const none = data.passed ? 'No path breaks the policy.' : 'None in the part that could be checked.';
    if (data.totals.findings > 0) this.#list(0);
    else this.#container.append(element('p', none));
  }

  /** Marks the row of the chosen finding, and scrolls to it. */
  mark(finding: ReportFinding | undefined): void {
    if (finding && !this.#rows.has(finding)) this.#list(this.data.findings.indexOf(finding));
    const row = finding && this.#rows.get(finding);
    if (row === this.#marked) return;
    this.#marked?.removeAttribute('aria-current');
    this.#marked = row;
    row?.setAttribute('aria-current', 'true');
    row?.scrollIntoView({ block: 'nearest' });
  }

  #list(shown: number): void {
    this.#container.replaceChildren(
      pagedList(this.data.findings, (finding) => [this.#rowOf(finding)], shown),
    );
  }

  #rowOf(finding: ReportFinding): HTMLElement {
    const { severity, message, rule } = finding;
    const cells = [
      element('span', severity, `badge ${severity}`),
      element('span', message),
      element('span', rule, 'quiet'),
    ];
    const row = rowButton(cells, () => this.onChoose(finding));
    this.#rows.set(finding, row);
    return row;
  }
}
