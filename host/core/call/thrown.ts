/**
 * Turns a worker's account of a failure into errors for the application.
 * A peer can shape that account, so each field is checked before it is used.
 * @module
 */
import { withAdvice } from '../../support/absent-globals.js';
import { PeerwardError, type ErrorCode } from '../../../shared/errors.js';
import { OUT_OF_TIME } from '../../../shared/faults.js';
import { hasMoreValuesThan } from '../../support/json-size.js';
import { MAX_LINE_TEXT } from '../../support/lines.js';
import { isRecord, suggest } from '../../../shared/options.js';
import { MAX_REASON_BYTES, TRUNCATION_MARK } from '../../../shared/reason.js';
import type { Redactor } from '../../support/redaction/redactor.js';
import { locationOf, setLocation, type SourceLocation } from '../../support/source-location.js';
import { MAX_DATA_FIELDS, MAX_DATA_LENGTH, MAX_TEXT_BYTES } from '../../../shared/thrown-limits.js';
import { decodeValue } from '../../../shared/values/decode.js';
import { nodeBase64 } from '../../../shared/values/node-base64.js';
import { isId } from '../../../shared/wire/fields.js';
import { MAX_CAUSES, type Fault } from '../../../shared/worker-messages.js';
import type { TimeBudget } from './machine/time-budget.js';

/** Rewrites a stack's frames from the bundle to the author's files. */
export interface StackMapper {
  (stack: string): { stack: string; location: SourceLocation | undefined };
  /** Reads a large bundle's source map in short steps, so that its first error does not block the event loop. */
  prepare(): Promise<void>;
  /** Rewrites the frames that one call's log messages hold. */
  inLogs(messages: string[]): string[];
}

export interface FaultContext {
  mapStack: StackMapper;
  redactor: Redactor;
  time: TimeBudget;
  grantNames: readonly string[];
  /** What each use of a grant that failed had thrown. */
  grantErrors?: ReadonlyMap<number, unknown> | undefined;
}

const WORKER_CODES: ErrorCode[] = [
  'ERR_THROWN',
  'ERR_VALUE',
  'ERR_CONTRACT',
  'ERR_TIMEOUT',
  'ERR_MEMORY',
  'ERR_STACK',
  'ERR_LIMIT',
  'ERR_CRASHED',
];

const ERROR_CLASSES = [TypeError, RangeError, SyntaxError, ReferenceError, URIError, EvalError];

/**
 * Redaction runs on the host's main thread, so an error and its causes share one allowance of characters for
 * their messages and stacks, and one for their data. The outermost error is served first.
 */
const SHARED_TEXT_LENGTH = 2 * MAX_TEXT_BYTES;
const SHARED_DATA_LENGTH = MAX_DATA_LENGTH;

/** When an allowance is spent, each further message, stack and set of fields still gets this much. */
const MIN_SHARE = 1024;

/** A field counts as three values. Only a sandbox that was tampered with writes more than this. */
const MAX_DETAIL_VALUES = (MAX_CAUSES + 1) * (3 * MAX_DATA_FIELDS + 10);

interface Allowance {
  text: number;
  data: number;
}

function textOr(value: unknown, fallback: string): string {
  return typeof value === 'string' ? value : fallback;
}

function hide(error: Error, field: string, value: unknown): void {
  Object.defineProperty(error, field, { value, writable: true, configurable: true });
}

function shownText(text: string, redactor: Redactor, allowance: Allowance): string {
  const maxBytes = Math.min(Math.max(allowance.text, MIN_SHARE), MAX_TEXT_BYTES);
  allowance.text -= text.length;
  return redactor.redactAndCut(text, maxBytes).text;
}

/** Leaves out a field that does not fit, so that no value is shown in part. */
function readData(data: unknown, allowance: Allowance): [string, unknown][] {
  const fields: [string, unknown][] = [];
  let room = Math.max(allowance.data, MIN_SHARE);
  for (const entry of Array.isArray(data) ? (data as unknown[]).slice(0, MAX_DATA_FIELDS) : []) {
    const [field, text] = Array.isArray(entry) ? (entry as unknown[]) : [];
    if (typeof field !== 'string' || typeof text !== 'string' || field.length + text.length > room) continue;
    room -= field.length + text.length;
    allowance.data -= field.length + text.length;
    try {
      fields.push([field, decodeValue(text, field, nodeBase64)]);
    } catch {
      // One unreadable field is no reason to lose the error.
    }
  }
  return fields;
}

function rebuild(
  detail: Record<string, unknown>,
  context: FaultContext,
  allowance: Allowance,
  causesLeft: number,
): Error {
  const { redactor } = context;
  const name = redactor.redactAndCut(textOr(detail.name, 'Error'), MAX_REASON_BYTES).text;
  const ErrorClass = ERROR_CLASSES.find((candidate) => candidate.name === name) ?? Error;
  const error = new ErrorClass(shownText(textOr(detail.message, ''), redactor, allowance));
  if (error.name !== name) hide(error, 'name', name);

  const { stack, location } = context.mapStack(textOr(detail.stack, ''));
  error.stack = stack === '' ? String(error) : `${String(error)}\n${shownText(stack, redactor, allowance)}`;
  if (location) setLocation(error, location);
  for (const [field, value] of redactor.redactEntries(readData(detail.data, allowance))) {
    // A field such as `toString` or `__proto__` would change how the error behaves.
    if (!(field in error) && field !== 'cause') Object.assign(error, { [field]: value });
  }

  if (context.grantErrors?.has(detail.grant as number)) {
    hide(error, 'cause', context.grantErrors.get(detail.grant as number));
  } else if (isRecord(detail.cause) && causesLeft > 0) {
    hide(error, 'cause', rebuild(detail.cause, context, allowance, causesLeft - 1));
  }
  return error;
}

export function detailOf(fault: Fault): Record<string, unknown> | undefined {
  try {
    const json = fault.thrown ?? 'null';
    const detail: unknown = hasMoreValuesThan(json, MAX_DETAIL_VALUES) ? undefined : JSON.parse(json);
    return isRecord(detail) ? detail : undefined;
  } catch {
    return undefined;
  }
}

function summarise(thrown: Error, missingGrant: unknown, { redactor, grantNames }: FaultContext): string {
  const summary = withAdvice(thrown.toString());
  if (!isId(missingGrant)) return summary;
  // A misspelt group is compared with the groups.
  const depth = missingGrant.split('.').length;
  const nearest = suggest(
    missingGrant,
    grantNames.map((name) => name.split('.', depth).join('.')),
  );
  const advice = nearest.endsWith('?') ? `; ${nearest}` : '';
  return `${summary}; host.${redactor.redact(missingGrant)} was not granted, so add it to grants${advice}`;
}

export function withLocationOf(error: PeerwardError, cause: unknown): PeerwardError {
  const location = locationOf(cause);
  if (location) setLocation(error, location);
  return error;
}

/**
 * The command line and the MCP server show the source line of an error. A line that holds a secret is left out,
 * because the error's column would no longer fit it once it was redacted.
 */
function hideSecretSourceLine(thrown: Error, redactor: Redactor): void {
  const location = locationOf(thrown);
  if (location?.text === undefined) return;
  const { text, ...place } = location;
  // A long line was cut, perhaps in the middle of a secret.
  const wasCut = text.length >= MAX_LINE_TEXT;
  const checked = wasCut ? text.slice(0, MAX_LINE_TEXT) + TRUNCATION_MARK : text;
  if (redactor.redact(checked, wasCut) !== checked) setLocation(thrown, place);
}

export function errorFor(fault: Fault, context: FaultContext): PeerwardError {
  const detail = detailOf(fault);
  const allowance = { text: SHARED_TEXT_LENGTH, data: SHARED_DATA_LENGTH };
  const cause = detail && rebuild(detail, context, allowance, MAX_CAUSES);
  if (cause) hideSecretSourceLine(cause, context.redactor);
  if (fault.message === OUT_OF_TIME.message) return withLocationOf(context.time.timeoutError(cause), cause);

  const code = WORKER_CODES.includes(fault.code) ? fault.code : 'ERR_CRASHED';
  const { redactor } = context;
  const summary =
    cause && code === 'ERR_THROWN' ? summarise(cause, detail.missingGrant, context) : cause?.message;
  const ownMessage = redactor.redactAndCut(textOr(fault.message, ''), MAX_REASON_BYTES).text;
  const message = ownMessage || (summary ?? 'the peer threw something unreadable');
  return withLocationOf(new PeerwardError(code, message, cause ? { cause } : {}), cause);
}

/** The bundler's errors quote the peer's source, which may hold a secret. Any other error is returned as it is. */
export function redactSourceError(error: unknown, redactor: Redactor): unknown {
  if (!(error instanceof PeerwardError) || !locationOf(error)) return error;
  hideSecretSourceLine(error, redactor);
  const { code, message, cause, fault, kind } = error;
  const shown = (text: string): string => redactor.redact(text, text.endsWith(TRUNCATION_MARK));
  const detail = cause instanceof Error ? cause.message : message;
  if (shown(message) === message && shown(detail) === detail) return error;
  const options = { fault, cause: new Error(shown(detail)), ...(kind && { kind }) };
  return withLocationOf(new PeerwardError(code, shown(message), options), error);
}
