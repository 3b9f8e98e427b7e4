/**
 * Says where two runs first differ in their grant calls, their logs and their result.
 * @module
 */
import { readUseName } from '../../../shared/use-names.js';
import { isInternal } from '../../../shared/internal-requests.js';
import { isRecord } from '../../../shared/options.js';
import { boundReason } from '../../../shared/reason.js';
import type { LogEntry } from '../../../shared/receipt.js';
import { isSlowTask, SLOW_TASK_MARK } from '../../../shared/slow-tasks.js';
import type { GrantRequest } from '../../../shared/worker-messages.js';
import type { RunReport } from '../../core/call/offline-peer.js';
import { Redactor } from '../../support/redaction/redactor.js';
import { detailOf } from '../../core/call/thrown.js';

/** A place where a replay differs from the recording. */
export interface Difference {
  /** Whether a grant call, a log entry or the result differs. */
  in: 'grants' | 'logs' | 'output';
  /** Which grant call or log entry, from 0. */
  index?: number;
  /** An excerpt of the recording around the difference, or `null` if it has no such entry. */
  recorded: string | null;
  /** The same excerpt of the replay, or `null` if it has no such entry. */
  replayed: string | null;
}

const LEAD_LENGTH = 60;
const EXCERPT_BYTES = 240;

const redactor = new Redactor();

export function showGrantCall({ name, input }: GrantRequest): string {
  if (isInternal(name)) return `${name.replace(/^\W+/, '')} ${input}`;
  // The input of a slow task may be a password.
  if (isSlowTask(name)) return `${name.slice(SLOW_TASK_MARK.length)}(…)`;
  return `host.${readUseName(name).name}(${input})`;
}

function showLog({ level, message }: LogEntry): string {
  return `[${level}] ${message}`;
}

/** Without its stack, which new code changes by moving a line. */
function showThrown(detail: unknown, causesLeft = 8): string {
  if (!isRecord(detail) || causesLeft < 0) return '';
  const data = Array.isArray(detail.data) && detail.data.length > 0 ? ` ${JSON.stringify(detail.data)}` : '';
  const cause = showThrown(detail.cause, causesLeft - 1);
  const said = [detail.name, detail.message].filter((part) => typeof part === 'string').join(': ');
  return `${said}${data}${cause && `, caused by ${cause}`}`;
}

/** Nothing, for a run that did not end. */
export function showResult({ output, errorCode, fault }: RunReport): string | undefined {
  if (errorCode === undefined) return output === '' ? 'undefined' : output;
  if (!fault) return errorCode;
  return `${fault.code}: ${fault.message || showThrown(detailOf(fault))}`;
}

export function excerpt(text: string): string {
  return redactor.redactAndCut(text, EXCERPT_BYTES).text;
}

/** Texts are compared whole, and shown with their secrets taken out. */
function excerpts(
  recorded: string | undefined,
  replayed: string | undefined,
): Pick<Difference, 'recorded' | 'replayed'> {
  const [first, second] = [recorded, replayed].map((text) => text && redactor.redact(text));
  let common = 0;
  while (first && common < first.length && first[common] === second?.[common]) common++;
  const start = common > EXCERPT_BYTES - LEAD_LENGTH ? common - LEAD_LENGTH : 0;
  const cut = (text: string | undefined): string | null =>
    text === undefined ? null : boundReason(`${start > 0 ? '…' : ''}${text.slice(start)}`, EXCERPT_BYTES);
  return { recorded: cut(first), replayed: cut(second) };
}

function firstDifference(place: 'grants' | 'logs', recorded: string[], replayed: string[]): Difference[] {
  const longer = recorded.length > replayed.length ? recorded : replayed;
  const index = longer.findIndex((_, at) => recorded[at] !== replayed[at]);
  return index === -1 ? [] : [{ in: place, index, ...excerpts(recorded[index], replayed[index]) }];
}

export function compare(recorded: RunReport, replayed: RunReport): Difference[] {
  const [before, after] = [showResult(recorded), showResult(replayed)];
  return [
    ...firstDifference(
      'grants',
      recorded.grantCalls.map(showGrantCall),
      replayed.grantCalls.map(showGrantCall),
    ),
    ...firstDifference('logs', recorded.logs.map(showLog), replayed.logs.map(showLog)),
    ...(before === after ? [] : [{ in: 'output' as const, ...excerpts(before, after) }]),
  ];
}
