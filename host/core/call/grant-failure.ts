/**
 * Decides what a peer is shown of an error that a grant threw. The peer can return it, so it holds no
 * configured secret.
 * @module
 */
import { MAX_REASON_BYTES, REDACTED } from '../../../shared/reason.js';
import type { Redactor } from '../../support/redaction/redactor.js';
import type { GrantFailure } from '../../../shared/worker-messages.js';

/** Longest message of a grant's error that a peer is shown. */
const MAX_FAILURE_BYTES = 4096;

function fieldsOf(thrown: unknown): Record<string, unknown> {
  if (typeof thrown === 'string') return { message: thrown };
  try {
    const { name, message, code, status } = Object(thrown) as Record<string, unknown>;
    return { name, message, code, status };
  } catch {
    // A getter or a Proxy threw.
    return {};
  }
}

function isCode(value: unknown): value is string | number {
  return typeof value === 'string' || typeof value === 'number';
}

/** Never throws. */
export function failureOf(thrown: unknown, redactor: Redactor, showsStatus = false): GrantFailure {
  const { name, message, code, status } = fieldsOf(thrown);
  const shown = (text: string, maxBytes = MAX_REASON_BYTES): string =>
    redactor.removeConfiguredAndCut(text, maxBytes);
  const shownCode = (value: string | number): string | number => {
    if (typeof value === 'string') return shown(value);
    return redactor.isConfigured(value) ? REDACTED : value;
  };
  return {
    name: typeof name === 'string' ? shown(name) : 'Error',
    message: typeof message === 'string' ? shown(message, MAX_FAILURE_BYTES) : 'the grant failed',
    ...(isCode(code) && { code: shownCode(code) }),
    ...(showsStatus && isCode(status) && { status: shownCode(status) }),
  };
}
