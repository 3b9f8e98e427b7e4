/**
 * Turns a worker's account of a failure into errors for the application.
 * A peer can shape that account, so each field is checked before it is used.
 * @module
 */
import { withAdvice } from '../../shared/absent-globals.js';
import { PeerwardError, type ErrorCode } from '../../shared/errors.js';
import { OUT_OF_TIME } from '../../shared/faults.js';
import { isRecord } from '../../shared/options.js';
import type { Redactor } from '../../shared/redaction/redactor.js';
import { locationOf, setLocation, type SourceLocation } from '../../shared/source-location.js';
import { decodeValue } from '../../shared/values/decode.js';
import { nodeBase64 } from '../../shared/values/node-base64.js';
import { isId } from '../../shared/wire/fields.js';
import { MAX_CAUSES, type Fault } from '../../shared/worker-messages.js';
import type { RunClock } from './run-clock.js';

/** Rewrites a stack's frames from the bundle to the author's files. */
export type StackMapper = (stack: string) => { stack: string; location: SourceLocation | undefined };

export interface FaultContext {
  mapStack: StackMapper;
  redactor: Redactor;
  clock: RunClock;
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

function textOr(value: unknown, fallback: string): string {
  return typeof value === 'string' ? value : fallback;
}

function hide(error: Error, field: string, value: unknown): void {
  Object.defineProperty(error, field, { value, writable: true, configurable: true });
}

function addData(error: Error, data: unknown, redactor: Redactor): void {
  for (const entry of Array.isArray(data) ? (data as unknown[]) : []) {
    const [field, text] = Array.isArray(entry) ? (entry as unknown[]) : [];
    // A field such as `toString` or `__proto__` would change how the error behaves.
    if (typeof field !== 'string' || typeof text !== 'string' || field in error || field === 'cause')
      continue;
    try {
      Object.assign(error, { [field]: redactor.redactData(decodeValue(text, field, nodeBase64), field) });
    } catch {
      // One unreadable field is no reason to lose the error.
    }
  }
}

function rebuild(detail: Record<string, unknown>, context: FaultContext, causesLeft: number): Error {
  const { redactor } = context;
  const name = redactor.redact(textOr(detail.name, 'Error'));
  const ErrorClass = ERROR_CLASSES.find((candidate) => candidate.name === name) ?? Error;
  const error = new ErrorClass(redactor.redact(textOr(detail.message, '')));
  if (error.name !== name) hide(error, 'name', name);

  const { stack, location } = context.mapStack(textOr(detail.stack, ''));
  error.stack = stack === '' ? String(error) : `${String(error)}\n${redactor.redact(stack)}`;
  if (location) setLocation(error, location);
  addData(error, detail.data, redactor);

  if (context.grantErrors?.has(detail.grant as number)) {
    hide(error, 'cause', context.grantErrors.get(detail.grant as number));
  } else if (isRecord(detail.cause) && causesLeft > 0) {
    hide(error, 'cause', rebuild(detail.cause, context, causesLeft - 1));
  }
  return error;
}

export function detailOf(fault: Fault): Record<string, unknown> | undefined {
  try {
    const detail: unknown = JSON.parse(fault.thrown ?? 'null');
    return isRecord(detail) ? detail : undefined;
  } catch {
    return undefined;
  }
}

function summarise(thrown: Error, missingGrant: unknown): string {
  const summary = withAdvice(thrown.toString());
  return isId(missingGrant)
    ? `${summary}; host.${missingGrant} was not granted, so add it to grants`
    : summary;
}

export function withLocationOf(error: PeerwardError, cause: unknown): PeerwardError {
  const location = locationOf(cause);
  if (location) setLocation(error, location);
  return error;
}

export function errorFor(fault: Fault, context: FaultContext): PeerwardError {
  const detail = detailOf(fault);
  const cause = detail && rebuild(detail, context, MAX_CAUSES);
  if (fault.message === OUT_OF_TIME.message) return withLocationOf(context.clock.timeoutError(cause), cause);

  const code = WORKER_CODES.includes(fault.code) ? fault.code : 'ERR_CRASHED';
  const summary = cause && code === 'ERR_THROWN' ? summarise(cause, detail.missingGrant) : cause?.message;
  const message =
    context.redactor.redact(textOr(fault.message, '')) || (summary ?? 'the peer threw something unreadable');
  return withLocationOf(new PeerwardError(code, message, cause ? { cause } : {}), cause);
}
