/**
 * Reports how a call ended: as plain output for people, or as one JSON record for programs.
 * @module
 */
import { PeerwardError } from '../../shared/errors.js';
import type { LogEntry } from '../../shared/receipt.js';
import { encodeValue } from '../../shared/values/encode.js';
import { nodeBase64 } from '../../shared/values/node-base64.js';
import { describeDropped } from '../core/api/describe-dropped.js';
import type { CallResult } from '../core/api/types.js';
import { describeFailure, indentRest } from './describe-failure.js';
import { messageWithFlags } from './flag-advice.js';
import { print, printNote } from './output.js';

interface ReportStyle {
  json: boolean;
  /** The input's line, when there is one result for each. */
  line?: number;
}

function labelOf(line: number | undefined): string {
  return line === undefined ? '' : `line ${line}: `;
}

function printLogs(logs: LogEntry[], line: number | undefined): void {
  for (const { level, message } of logs) printNote(`${labelOf(line)}[${level}] ${indentRest(message)}`);
}

/** The value is inserted as text, because wrapping it in an object could exceed the depth limit. */
function resultRecord(valueText: string, { logs, receipt }: CallResult, line: number | undefined): string {
  const members = [
    ...(line === undefined ? [] : [`"line":${line}`]),
    ...(valueText === '' ? [] : [`"value":${valueText}`]),
    `"logs":${JSON.stringify(logs)}`,
    `"receipt":${JSON.stringify(receipt)}`,
  ];
  return `{${members.join(',')}}`;
}

function summaryOf(error: PeerwardError): { code: string; message: string } {
  return { code: error.code, message: messageWithFlags(error) };
}

export function failureRecord(error: PeerwardError, line?: number): string {
  const { logs = [], receipt } = error;
  return JSON.stringify({ line, error: summaryOf(error), logs, receipt });
}

/** A failure without a `kind` is a usage error, which is R0001. */
export function registryFailureRecord(error: PeerwardError): string {
  return JSON.stringify({ ok: false, code: error.kind ?? 'R0001', message: messageWithFlags(error) });
}

export function reportOutcome(outcome: CallResult | PeerwardError, { json, line }: ReportStyle): void {
  if (outcome instanceof PeerwardError) return reportFailure(outcome, { json, line });
  const valueText = encodeValue(outcome.value, 'result', nodeBase64);
  const { dropped } = outcome.receipt;
  if (!json) printLogs(outcome.logs, line);
  if (dropped) printNote(`${labelOf(line)}warning: ${describeDropped(dropped)}`);
  if (json) return print(resultRecord(valueText, outcome, line));
  if (valueText !== '') print(valueText);
  else if (line !== undefined) print('null');
}

export function reportFailure(
  error: PeerwardError,
  { json, line }: ReportStyle,
  recordOf = failureRecord,
): void {
  if (!json) printLogs(error.logs ?? [], line);
  printNote(labelOf(line) + describeFailure(error));
  if (json) print(recordOf(error, line));
  else if (line !== undefined) print(JSON.stringify({ line, error: summaryOf(error) }));
}
