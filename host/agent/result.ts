/**
 * Turns what became of a script into plain JSON for a model. That leaves the machine, so it holds nothing that the
 * script could not see itself: no stack, and no error of the application's.
 * @module
 */
import type { PeerwardError } from '../../shared/errors.js';
import { boundReason, TRUNCATION_MARK, utf8Prefix } from '../../shared/reason.js';
import type { LogEntry, Receipt } from '../../shared/receipt.js';
import { encodeValue } from '../../shared/values/encode.js';
import { nodeBase64 } from '../../shared/values/node-base64.js';
import { SCRIPT_FILE_NAME } from '../bundle/layout.js';
import { describeDropped } from '../core/api/describe-dropped.js';
import { fitLogs } from '../core/loading/redactors.js';
import { cleanText, displayLine } from '../support/lines.js';
import { locationOf } from '../support/source-location.js';
import { listToolCalls, type ToolCallRecord } from './tool-call-list.js';
import type { CodeError, CodeResult, PendingToolCall } from './types.js';

/** What a live script and a stored one have in common. */
export interface ScriptOutcome {
  value?: unknown;
  error?: PeerwardError | undefined;
  logs?: LogEntry[] | undefined;
  receipt?: Receipt | undefined;
  suspended?: { id: string; pending: PendingToolCall[] };
}

const MAX_LOG_BYTES = 8192;
const MAX_DATA_BYTES = 4096;

/** Room for the mark and the advice at the end of a result that was cut. */
const ADVICE_BYTES = 256;

const SCRIPT_FRAME = new RegExp(`^ {4}at (?:.*[ (])?${SCRIPT_FILE_NAME}:(\\d+):\\d+\\)?$`, 'm');

/** The real message may quote an error of Node's, with a path. */
const CRASHED = "the call was lost to a fault on the server's side; the server's log has the cause";

export function toPlainJson(value: unknown): unknown {
  const json = encodeValue(value, 'the value', nodeBase64);
  return json === '' ? undefined : JSON.parse(json);
}

function cutValue(value: unknown, maxBytes: number): unknown {
  const json = encodeValue(value, 'the result', nodeBase64);
  const bytes = Buffer.byteLength(json);
  if (bytes <= maxBytes) return json === '' ? undefined : JSON.parse(json);
  const start = utf8Prefix(typeof value === 'string' ? value : json, maxBytes - ADVICE_BYTES);
  const advice = 'Return less: filter, count or pick fields in the script. Its tool calls have already run.';
  return `${start}${TRUNCATION_MARK} The result has ${bytes} bytes, and the limit is ${maxBytes}. ${advice}`;
}

function cutLogs(logs: LogEntry[], receipt: Receipt | undefined): LogEntry[] {
  const kept = fitLogs(logs, MAX_LOG_BYTES);
  if (receipt?.dropped) kept.push({ level: 'warn', message: describeDropped(receipt.dropped) });
  return kept;
}

/** The error's cause, if it comes from the sandbox or the compiler. A deeper cause may be a grant's, and is not shown. */
export function publicCauseOf(error: PeerwardError): Error | undefined {
  const { code, cause } = error;
  const isAboutSource = code === 'ERR_LOAD' && locationOf(error) !== undefined;
  const isPublic = code === 'ERR_THROWN' || code === 'ERR_CONTRACT' || isAboutSource;
  return isPublic && cause instanceof Error ? cause : undefined;
}

/** A stored error has no location, but the frames of its stack have the line. */
function lineOf(error: PeerwardError): number | undefined {
  const location = locationOf(error);
  if (location) return location.file === SCRIPT_FILE_NAME ? location.line : undefined;
  const digits = error.cause instanceof Error ? SCRIPT_FRAME.exec(error.cause.stack ?? '')?.[1] : undefined;
  return digits === undefined ? undefined : Number(digits);
}

/** The error's own message may add advice, but is cut short. */
export function wholeMessageOf(error: PeerwardError): string {
  if (error.code === 'ERR_CRASHED') return CRASHED;
  const cause = publicCauseOf(error);
  if (!cause || error.message.includes(cause.message) || !error.message.endsWith(TRUNCATION_MARK))
    return error.message;
  return error.code === 'ERR_THROWN' ? `${cause.name}: ${cause.message}` : cause.message;
}

function describeError(error: PeerwardError, script: string | undefined, maxBytes: number): CodeError {
  const line = lineOf(error);
  const source = line && script && displayLine(cleanText(script), line);
  const { status, ...data } = { ...publicCauseOf(error) } as Record<string, unknown>;
  return {
    code: error.code,
    message: boundReason(wholeMessageOf(error), maxBytes),
    ...(line !== undefined && { line }),
    ...(source && { source: boundReason(source.trim()) }),
    ...(typeof status === 'number' && { status }),
    ...(typeof status === 'string' && { status: boundReason(status) }),
    ...(Object.keys(data).length > 0 && { data: cutValue(data, MAX_DATA_BYTES) }),
  };
}

/** `script` is the model's own text, where it is at hand. */
export function resultOf(
  { value, error, logs = [], receipt, suspended }: ScriptOutcome,
  calls: ToolCallRecord[],
  script: string | undefined,
  maxBytes: number,
): CodeResult {
  const common = { logs: cutLogs(logs, receipt), toolCalls: listToolCalls(calls) };
  if (suspended) return { status: 'suspended', ...suspended, ...common };
  if (error) return { status: 'failed', error: describeError(error, script, maxBytes), ...common };
  return { status: 'succeeded', ...(value !== undefined && { value: cutValue(value, maxBytes) }), ...common };
}
