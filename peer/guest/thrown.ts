/**
 * Describes whatever a peer threw, within bounds. Reading it may run the peer's getters, so it is done
 * in the sandbox, under the call's limits.
 * @module
 */
import { PeerwardError, type ErrorCode } from '../../shared/errors.js';
import { boundReason } from '../../shared/reason.js';
import { encodeValue } from '../../shared/values/encode.js';
import type { Base64 } from '../../shared/values/format.js';
import { MAX_DATA_FIELDS, MAX_DATA_LENGTH, MAX_TEXT_BYTES } from '../../shared/thrown-limits.js';
import { MAX_CAUSES, type ThrownDetail } from '../../shared/worker-messages.js';

const STANDARD_FIELDS = ['name', 'message', 'stack', 'cause'];

/** How each engine words a limit that it reports with an ordinary error. */
const ENGINE_LIMITS: [RegExp, ErrorCode][] = [
  [/^(RangeError: Maximum call stack size exceeded|(Internal|Syntax)Error: stack overflow)$/, 'ERR_STACK'],
  [/^(InternalError: string too long|RangeError: [Ii]nvalid string length)$/, 'ERR_MEMORY'],
];

/** The errors that stand for a grant's failure, and which use of a grant each came from. */
export type GrantErrors = Map<unknown, number>;

/** A getter or a Proxy that throws hides one field, not the whole error. */
function attempt<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function textField(error: Record<string, unknown>, field: string): string | undefined {
  const value = attempt(() => error[field]);
  if (typeof value !== 'string') return undefined;
  return value.length * 3 > MAX_TEXT_BYTES ? boundReason(value, MAX_TEXT_BYTES) : value;
}

/** A stack starts with the message, which may be so long that cutting the whole would leave no frame. */
function framesOf(error: Record<string, unknown>): string | undefined {
  const stack = attempt(() => error.stack);
  if (typeof stack !== 'string') return undefined;
  const frames = attempt(() => {
    const heading = `${String(error.name)}: ${String(error.message)}`;
    return stack.startsWith(heading) ? stack.slice(heading.length) : stack;
  });
  return textField({ frames: frames ?? stack }, 'frames');
}

function ownData(error: Record<string, unknown>, base64: Base64): [string, string][] {
  const data: [string, string][] = [];
  let room = MAX_DATA_LENGTH;
  for (const field of attempt(() => Object.getOwnPropertyNames(error)) ?? []) {
    if (data.length === MAX_DATA_FIELDS) break;
    if (STANDARD_FIELDS.includes(field)) continue;
    const text = attempt(() => encodeValue(error[field], field, base64));
    if (!text || field.length + text.length > room) continue;
    room -= field.length + text.length;
    data.push([field, text]);
  }
  return data;
}

/** Errors are not values that can cross, so the first of an `AggregateError`'s stands as its cause. */
function causeOf(error: Record<string, unknown>): unknown {
  return error.cause ?? (error instanceof AggregateError ? (error.errors as unknown[])[0] : undefined);
}

export function describeThrown(
  thrown: unknown,
  base64: Base64,
  grantErrors: GrantErrors | undefined,
  causesLeft: number = MAX_CAUSES,
): ThrownDetail {
  if (typeof thrown !== 'object' || thrown === null) {
    return { name: 'Error', message: textField({ text: attempt(() => String(thrown)) }, 'text') ?? '' };
  }
  const error = thrown as Record<string, unknown>;
  const cause = causesLeft > 0 ? attempt(() => causeOf(error)) : undefined;
  return {
    name: textField(error, 'name') ?? 'Error',
    message: textField(error, 'message') ?? 'an object that is not an Error was thrown',
    stack: framesOf(error),
    data: ownData(error, base64),
    grant: grantErrors?.get(thrown),
    cause: cause === undefined ? undefined : describeThrown(cause, base64, grantErrors, causesLeft - 1),
  };
}

export function codeFor(thrown: unknown, detail: ThrownDetail): ErrorCode {
  if (detail.grant !== undefined) return 'ERR_THROWN';
  const refusal = attempt(() => (thrown instanceof PeerwardError ? thrown.code : undefined));
  if (refusal === 'ERR_VALUE' || refusal === 'ERR_CONTRACT' || refusal === 'ERR_LIMIT') return refusal;
  const summary = `${detail.name}: ${detail.message}`;
  return ENGINE_LIMITS.find(([wording]) => wording.test(summary))?.[1] ?? 'ERR_THROWN';
}
